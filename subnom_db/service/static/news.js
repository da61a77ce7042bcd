// A thing stays marked as new until its own link is opened. data-seen says what the link shows.

import { post } from "./http.js";

for (const event of ["click", "auxclick"]) {
  document.addEventListener(event, ({ target }) => {
    const seen = target.closest("a[data-seen]")?.dataset.seen;
    // If this is lost, the mark only stays a while longer.
    if (seen) post("/api/me/seen", JSON.parse(seen), { keepalive: true }).catch(() => {});
  });
}
