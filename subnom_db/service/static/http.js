// Talks to the service.

import { say } from "./status.js";

const RETRY_PAUSES_MS = [300, 1500];

/** All tabs share one session, so each request says whose name this page shows. */
export const WHO = { "Subnom-Reviewer": encodeURIComponent(document.body.dataset.reviewer) };

export class Refused extends Error {
  constructor(status, detail) {
    super(status === 401 ? "You are no longer signed in. Reload the page to sign in." : detail);
    this.status = status;
  }
}

export const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));

/** `read` is given the response. A request that is safe to `repeat` is sent again if no reply comes. */
async function reach(url, read, { repeat = true, headers, ...options } = {}) {
  for (const wait of [...(repeat ? RETRY_PAUSES_MS : []), null]) {
    try {
      return await read(await fetch(url, { ...options, headers: { ...headers, ...WHO } }));
    } catch (error) {
      if (!(error instanceof TypeError)) throw error;
      if (wait === null) throw new Error("The service does not answer, so this may not have been done. Try again.");
      await pause(wait);
    }
  }
}

async function readJson(response) {
  const text = await response.text();
  const answer = text && response.headers.get("Content-Type")?.includes("json") ? JSON.parse(text) : {};
  if (!response.ok) throw new Refused(response.status, answer.detail ?? `The service answered ${response.status}.`);
  return answer;
}

export const get = (url) => reach(url, readJson);

export const post = (url, body, { repeat = false, ...options } = {}) =>
  reach(url, readJson, { ...options, repeat, method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

/** Follows a run to its end. Any other answer is its own result. */
export async function outcome(answer, doing) {
  if (!("stage" in answer)) return { result: answer, notes: [] };
  while (answer.status === "queued" || answer.status === "running") {
    const stage = answer.status === "queued" ? "Waiting for other work" : (answer.stage ?? doing);
    say(`${stage}… You can leave this page; the work goes on.`, { lasting: true, progress: answer.progress });
    answer = await get(`/api/runs/${answer.id}?wait=0.5`);
  }
  if (answer.failure) throw new Refused(answer.failure.status, answer.failure.detail);
  if (answer.status === "cancelled") throw new Error("The work was cancelled.");
  return answer;
}

export async function fetchPart(url, id, options = {}) {
  const text = await reach(url, (response) => response.text(), options);
  const page = new DOMParser().parseFromString(text, "text/html");
  const failure = page.getElementById("failure")?.textContent;
  if (failure || page.getElementById("sign-in")) throw new Error(failure ?? "Reload the page to sign in.");
  return document.adoptNode(page.getElementById(id));
}
