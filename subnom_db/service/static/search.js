// Search as you type, and step through the results with the arrow keys.

import { fetchPart, pause } from "./http.js";
import { say } from "./status.js";

const TYPING_PAUSE_MS = 120;

const search = document.querySelector("[role=search]");
let searching = new AbortController();

async function show(url, wait) {
  searching.abort();
  const { signal } = (searching = new AbortController());
  await pause(wait);
  try {
    const found = await fetchPart(url, "results", { signal });
    document.getElementById("results").replaceChildren(...found.childNodes);
    history.replaceState(history.state, "", url);
    search.dispatchEvent(new Event("found"));
    say("");
  } catch (error) {
    if (!signal.aborted) say(error.message, { problem: true });
  }
}

function lookUp(event) {
  event.preventDefault();
  show(`${search.action}?${new URLSearchParams(new FormData(search))}`, TYPING_PAUSE_MS);
}

function turnPage(event) {
  const link = event.target.closest("#results .pager a");
  if (!link) return;
  event.preventDefault();
  show(link.href, 0).then(() => document.querySelector("#results li > *")?.focus());
}

function step(event) {
  const stops = [search.elements.text, ...document.querySelectorAll("#results li > :is(a, button)")];
  const place = stops.indexOf(event.target);
  const next = place >= 0 && stops[place + { ArrowDown: 1, ArrowUp: -1 }[event.key]];
  if (!next) return;
  event.preventDefault();
  next.focus();
}

if (search) {
  search.addEventListener("input", lookUp);
  search.addEventListener("submit", lookUp);
  document.addEventListener("click", turnPage);
  document.addEventListener("keydown", step);
  // People start to type before this script has arrived.
  if (search.elements.text.value !== search.elements.text.defaultValue) lookUp(new Event("input"));
}
