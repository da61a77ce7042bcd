// A note is kept in this browser, under what it is about, from its first letter until the service has it.

import { onEveryPart } from "./page.js";
import { element } from "./status.js";

const PREFIX = `subnom note\n${document.body.dataset.reviewer}\n`;
// What is typed while an answer is saved is about a question that is not shown yet.
const NEXT = "the next question";

const keyOf = (group, subject) => `${PREFIX}${group}\n${subject}`;
const keyOfField = (field) => keyOf(field.closest("[data-notes]").dataset.notes, field.dataset.about);

function keep(field) {
  if (field.value) localStorage.setItem(keyOfField(field), field.value);
  else localStorage.removeItem(keyOfField(field));
}

/** Call when a form is sent, and then call `saved` or `failed` on the result. */
export function sendNote(form) {
  const field = form.querySelector("[data-about]") ?? document.querySelector("[data-moves-on]");
  if (!field) return { saved() {}, failed() {} };
  const [key, about, sent] = [keyOfField(field), field.dataset.about, field.value];
  if ("movesOn" in field.dataset) Object.assign(field, { value: "" }).dataset.about = NEXT;
  return {
    saved() {
      if (form.contains(field) && localStorage.getItem(key) === sent) localStorage.removeItem(key);
    },
    failed() {
      if (field.dataset.about !== NEXT) return;
      localStorage.removeItem(keyOfField(field));
      field.dataset.about = about;
      field.value = [sent, field.value].filter(Boolean).join(" ");
      keep(field);
    },
  };
}

function restore(holder) {
  const group = holder.dataset.notes;
  const fields = [...holder.querySelectorAll("[data-about]")];
  for (const field of fields) {
    const keys = [keyOfField(field), ...("movesOn" in field.dataset ? [keyOf(group, NEXT)] : [])];
    field.value = [...keys.map((key) => localStorage.getItem(key)), field.value].filter(Boolean).join(" ");
    keys.forEach((key) => localStorage.removeItem(key));
    keep(field);
  }
  const shown = new Set(fields.map(keyOfField));
  // A note can have arrived although its reply did not.
  const arrived = new Set([...document.querySelectorAll(".note")].map((note) => note.textContent));
  for (const key of Object.keys(localStorage).filter((key) => key.startsWith(keyOf(group, "")) && !shown.has(key))) {
    if (!arrived.has(localStorage.getItem(key).trim())) holder.append(unsent(key, key.slice(keyOf(group, "").length)));
  }
}

function unsent(key, subject) {
  const discard = element("button", { type: "button", className: "quiet" }, "Discard");
  const text = element("p", {}, `Your unsent note on ${subject}: `, element("q", {}, localStorage.getItem(key)));
  const row = element("div", { className: "notice lede unsent" }, text, discard);
  discard.addEventListener("click", () => {
    localStorage.removeItem(key);
    row.remove();
  });
  return row;
}

onEveryPart((part) => [part, ...part.querySelectorAll("[data-notes]")].filter((each) => each.dataset.notes).forEach(restore));
document.addEventListener("input", ({ target }) => target.matches("[data-about]") && keep(target));
