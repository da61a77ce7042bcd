// Swaps in a part of the page as the server now has it.

import { fetchPart, get, outcome } from "./http.js";
import { say } from "./status.js";

const RENEWAL_MS = 1500;
const preparations = [];

/** Runs `prepare` on the page now, and on every part that is swapped in later. */
export function onEveryPart(prepare) {
  preparations.push(prepare);
  prepare(document.getElementById("main"));
}

export async function refresh(id = "main") {
  const fresh = await fetchPart(location.href, id);
  // A question must not be answerable before its picture is there to see.
  await Promise.allSettled([...fresh.querySelectorAll("#question img")].map((image) => image.decode()));
  const focused = document.activeElement;
  const tops = new Map([...document.querySelectorAll("[data-moves]")].map((row) => [row.dataset.moves, row.offsetTop]));
  document.getElementById(id).replaceWith(fresh);
  for (const prepare of preparations) prepare(fresh);
  // Someone who is typing keeps the focus, or their letters would turn into answers.
  if (!focused.isConnected) (document.getElementById(focused.id) ?? fresh).focus({ preventScroll: true });
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  for (const row of fresh.querySelectorAll("[data-moves]")) {
    const top = tops.get(row.dataset.moves);
    const from = top === undefined ? { opacity: 0 } : { translate: `0 ${top - row.offsetTop}px` };
    row.animate([from, {}], { duration: 450, easing: "ease-in-out" });
  }
}

onEveryPart((part) => {
  for (const time of part.querySelectorAll("time:not([data-zoned])")) {
    time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  }
  for (const field of part.querySelectorAll("[data-own-zone]")) field.value = Intl.DateTimeFormat().resolvedOptions().timeZone;
});

// While a search runs behind a review, the part beside the question follows it. The question itself stays.
onEveryPart((part) => {
  const waiting = part.querySelector("[data-renews]");
  if (waiting) setTimeout(() => waiting.isConnected && refresh("progress").catch(() => {}), RENEWAL_MS);
});

// Counting every occurrence can take a while, so the page does not wait for it. Until then it gives a lower bound.
onEveryPart(async (part) => {
  const place = part.querySelector("[data-counts]");
  if (!place) return;
  const count = await get(place.dataset.counts).then((run) => outcome(run, "Counting")).catch(() => null);
  say("");
  if (count) place.textContent = `${count.result.complete ? "" : "At least "}${count.result.occurrences.toLocaleString("en")} occurrences.`;
});
