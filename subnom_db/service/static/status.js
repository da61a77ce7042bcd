// The one line that says what is going on.

import { inPageWords } from "./words.js";

const MESSAGE_MS = 4000;
const NOTES_KEY = "subnom notes for the next page";

const status = document.getElementById("status");
let clearing;

export function say(text, { problem = false, lasting = problem, progress = null } = {}) {
  clearTimeout(clearing);
  status.replaceChildren(...(text ? [text] : []));
  if (progress !== null) status.append(element("progress", { value: progress, ariaLabel: text }));
  status.classList.toggle("problem", problem);
  if (text && !lasting) clearing = setTimeout(() => say(""), MESSAGE_MS);
}

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function openWithNotes(url, notes) {
  sessionStorage.setItem(NOTES_KEY, JSON.stringify(notes));
  location.assign(url);
}

export function showNotes(notes) {
  const items = notes.map((note) => element("p", {}, inPageWords(note).replaceAll("`", "")));
  if (items.length) document.getElementById("main").prepend(element("div", { id: "notes", className: "notice" }, ...items));
}

showNotes(JSON.parse(sessionStorage.getItem(NOTES_KEY) ?? "[]"));
sessionStorage.removeItem(NOTES_KEY);
document.addEventListener("pointerdown", () => status.matches(".problem") && say(""));
