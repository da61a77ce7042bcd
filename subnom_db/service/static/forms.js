// Sends a form with data-api to that address. It, a chosen radio button or the pressed button can also have:
//   data-fields  more fields, as JSON          data-ask    a question to confirm first
//   data-once    safe to send again            data-doing  what to say meanwhile
//   data-open    the page to go to then        data-swaps  or the part of this page to renew
//   data-done    what to say then              data-says   or the part of the new page that says it
//   data-quiet   do not show the work's notes  data-tells  or where on the unchanged page to say it
//   data-consults  an address to GET before data-ask      data-rehearses  or first send it with dry_run
// In data-open, data-done and such a data-ask, {a.b} stands for that field of the result.

import { carriers, fieldsOf, inFormWords } from "./fields.js";
import { get, outcome, post } from "./http.js";
import { sendNote } from "./notes.js";
import { refresh } from "./page.js";
import { openWithNotes, say, showNotes } from "./status.js";
import { inPageWords } from "./words.js";

const MISSED = "What you pressed meanwhile was not counted.";

// The same request has the same id however often it is sent, so the service counts it once.
const ids = new WeakMap();
let busy = false;
let missed = false;

function idOf(form, fields) {
  const known = ids.get(form) ?? ids.set(form, {}).get(form);
  return (known[JSON.stringify(fields)] ??= `v${crypto.getRandomValues(new Uint32Array(3)).join("")}`);
}

const filled = (text, result, escape = String) =>
  text.replace(/\{([\w.]+)\}/g, (_, path) => escape(path.split(".").reduce((part, name) => part[name], result)));

function complain(form, message) {
  const place = form.isConnected && form.querySelector("[data-problem]");
  say(place ? "" : message, { problem: !place });
  if (place) Object.assign(place, { textContent: message }).scrollIntoView({ block: "nearest" });
}

async function send(form, button, { api, once, doing, swaps }) {
  const fields = fieldsOf(form, button);
  if (once !== undefined) fields.id = idOf(form, fields);
  const note = sendNote(form);
  say(`${doing ?? "Saving"}…`, { lasting: true });
  try {
    const answer = await outcome(await post(api, fields, { repeat: once !== undefined }), doing);
    note.saved();
    return answer;
  } catch (error) {
    note.failed();
    const message = inFormWords(form, error.message);
    // This page is behind what someone did, so show what holds now.
    if (error.status === 409 && once !== undefined) await refresh(swaps).catch(() => {});
    complain(form, message);
  }
}

async function agreed(form, button, { api, ask, consults, rehearses }) {
  if (consults === undefined && rehearses === undefined) return confirm(ask);
  try {
    const asked = consults ? get(consults) : post(api, { ...fieldsOf(form, button), dry_run: true });
    const { result } = await outcome(await asked, "Checking");
    say("");
    return confirm(inPageWords(filled(ask, result)));
  } catch (error) {
    complain(form, inFormWords(form, error.message));
  }
}

async function submit(form, button) {
  const settings = Object.assign({}, ...carriers(form, button).map((each) => each.dataset));
  form.querySelector("[data-problem]")?.replaceChildren();
  form.querySelectorAll("[aria-invalid]").forEach((control) => control.removeAttribute("aria-invalid"));
  if (settings.ask && !(await agreed(form, button, settings))) return;
  const answer = await send(form, button, settings);
  if (!answer) return;
  const done = inPageWords(filled(settings.done ?? "", answer.result));
  if (settings.open) {
    say("");
    const notes = "quiet" in settings ? [] : answer.notes.map((note) => inFormWords(form, note, { blame: false }));
    return openWithNotes(filled(settings.open, answer.result, encodeURIComponent), [done, ...notes].filter(Boolean));
  }
  if (settings.tells) {
    document.getElementById(settings.tells).textContent = done;
    return say("");
  }
  try {
    await refresh(settings.swaps);
  } catch (error) {
    form.inert = true;
    return say(`That went through, but this page is out of date, so reload it. ${error.message}`, { problem: true });
  }
  form.dispatchEvent(new CustomEvent("done", { detail: answer.result }));
  if (!settings.swaps && !settings.says) showNotes(answer.notes);
  const teller = document.getElementById(settings.says);
  const words = [teller?.textContent.trim() ?? done, missed && MISSED].filter(Boolean).join(" ");
  say(words, { problem: teller?.matches(".failed") ?? false });
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.dataset.api || event.submitter?.hasAttribute("formaction")) return;
  event.preventDefault();
  // A key that is pressed meanwhile would answer a question that nobody has seen.
  if (busy) {
    missed = true;
    return say(`Still working. ${MISSED}`, { lasting: true });
  }
  [busy, missed] = [true, false];
  form.setAttribute("aria-busy", "true");
  try {
    await submit(form, event.submitter);
  } finally {
    busy = false;
    form.removeAttribute("aria-busy");
  }
});

// The second click of a double click can land on the next question's button.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("[data-api] button")) event.preventDefault();
});

document.querySelector("[data-at-once]")?.click();
