// The pages are drawn on the server. This script sends their forms to the JSON API, and swaps in the new page.

const TYPING_PAUSE_MS = 120;
const MESSAGE_MS = 3000;

const status = document.getElementById("status");
let clearing;
let busy = false;

function say(text, { problem = false, lasting = problem } = {}) {
  clearTimeout(clearing);
  status.textContent = text;
  status.classList.toggle("problem", problem);
  if (text && !lasting) clearing = setTimeout(() => say(""), MESSAGE_MS);
}

async function reach(url, options) {
  try {
    return await fetch(url, options);
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw new Error("The service does not answer. Check that it is running, and try again.");
  }
}

async function call(url, options) {
  const response = await reach(url, options);
  const answer = await response.json().catch(() => ({ detail: `The service answered ${response.status}.` }));
  if (response.status === 401) throw new Error("You are no longer signed in. Reload the page to sign in.");
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}

async function fetchPart(url, id, options) {
  const page = new DOMParser().parseFromString(await (await reach(url, options)).text(), "text/html");
  const part = page.getElementById(id);
  if (!part) throw new Error(page.getElementById("failure")?.textContent ?? "Reload the page to sign in.");
  showLocalTimes(part);
  return part;
}

function showLocalTimes(root) {
  for (const time of root.querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  }
}

// Forms

function fieldsOf(form, button) {
  const fields = { ...JSON.parse(form.dataset.fields ?? "{}"), ...JSON.parse(button?.dataset.fields ?? "{}") };
  for (const input of form.querySelectorAll("[name]")) {
    if (input.type === "checkbox") fields[input.name] = input.checked;
    else if ("list" in input.dataset) fields[input.name] = input.value.split(/[\s,]+/).filter(Boolean);
    else if (input.value.trim()) fields[input.name] = input.tagName === "SELECT" ? input.value : input.value.trim();
  }
  return fields;
}

const PAGE_OF = {
  query: (result) => `/queries/${result.query.id}`,
  cleaning: (result) => `/cleaning/runs/${result.run.id}`,
};

async function submit(form, button) {
  const { api, doing, open, done } = { ...form.dataset, ...button?.dataset };
  say(doing ? `${doing}…` : "", { lasting: true });
  const sentNote = form.elements.note?.value ?? "";
  let answer = await call(api, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(fieldsOf(form, button)),
  });
  while (answer.status === "queued" || answer.status === "running") {
    const stage = answer.status === "queued" ? "Waiting for other work" : (answer.stage ?? doing);
    say(`${stage}… You can leave this page; the result is kept.`, { lasting: true });
    answer = await call(`/api/runs/${answer.id}?wait=2`);
  }
  if (answer.failure) throw new Error(answer.failure.detail);
  if (answer.status === "cancelled") throw new Error("The run was cancelled.");
  if (open) {
    say("");
    location.assign(PAGE_OF[open](answer.result));
  } else {
    await refresh(sentNote);
    say(done ?? "");
  }
}

async function refresh(sentNote) {
  const fresh = document.adoptNode(await fetchPart(location.href, "main"));
  // A question must not be answerable before its picture is there to see.
  await Promise.allSettled([...fresh.querySelectorAll("#question img")].map((image) => image.decode()));
  const focused = document.activeElement?.id;
  // Someone who has begun the next note keeps it and the focus, or their letters would turn into answers.
  const [note, freshNote] = [document, fresh].map((root) => root.querySelector("#note"));
  if (note && freshNote) freshNote.value = note.value.slice(sentNote.length);
  const before = new Map([...document.querySelectorAll("[data-moves]")].map((row) => [row.dataset.moves, row.offsetTop]));
  document.getElementById("main").replaceWith(fresh);
  (document.getElementById(focused) ?? fresh).focus({ preventScroll: true });
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  for (const row of fresh.querySelectorAll("[data-moves]")) {
    const top = before.get(row.dataset.moves);
    const from = top === undefined ? { opacity: 0 } : { translate: `0 ${top - row.offsetTop}px` };
    row.animate([from, {}], { duration: 450, easing: "ease-in-out" });
  }
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.dataset.api) return;
  event.preventDefault();
  // A key that is pressed meanwhile would answer a question that nobody has seen.
  if (busy) return;
  busy = true;
  form.setAttribute("aria-busy", "true");
  try {
    await submit(form, event.submitter);
  } catch (error) {
    say(error.message, { problem: true });
  } finally {
    busy = false;
    form.removeAttribute("aria-busy");
  }
});

// Search as you type

const search = document.querySelector("[data-as-you-type]");
let searching = new AbortController();

search?.addEventListener("input", async () => {
  searching.abort();
  const { signal } = (searching = new AbortController());
  await new Promise((resume) => setTimeout(resume, TYPING_PAUSE_MS));
  const url = `${search.action}?${new URLSearchParams(new FormData(search))}`;
  try {
    const found = await fetchPart(url, search.dataset.asYouType, { signal });
    document.getElementById(found.id).replaceChildren(...found.childNodes);
    history.replaceState(null, "", url);
    say("");
  } catch (error) {
    if (!signal.aborted) say(error.message, { problem: true });
  }
});

// Keys

function stepThroughResults(event) {
  const stops = [search.elements.text, ...document.querySelectorAll("#results li a")];
  const place = stops.indexOf(event.target);
  const next = place >= 0 && stops[place + (event.key === "ArrowDown" ? 1 : -1)];
  if (!next) return;
  event.preventDefault();
  next.focus();
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || !event.key) return;
  if (search && ["ArrowDown", "ArrowUp"].includes(event.key)) return stepThroughResults(event);
  if (event.key === "Escape") say("");
  if (event.target.matches("input, select, textarea")) {
    // Enter in a note would otherwise press the first button, which is Yes.
    if ("enterLeaves" in event.target.dataset && ["Enter", "Escape"].includes(event.key)) {
      event.preventDefault();
      event.target.blur();
    }
    return;
  }
  // Going by Shift, not by the letter's case, keeps Caps Lock from judging whole blocks.
  const key = event.shiftKey ? event.key.toUpperCase() : event.key.toLowerCase();
  const control = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (!control || event.repeat) return;
  event.preventDefault();
  if (control.matches("input")) control.focus();
  else control.click();
});

status.addEventListener("click", () => say(""));
showLocalTimes(document);
