// A control with data-key is pressed, or focused, by that key.

import { say } from "./status.js";

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || !event.key) return;
  if (event.key === "Escape") say("");
  if (event.target.matches("input, select, textarea")) {
    const leaves = event.key === "Escape" || (event.key === "Enter" && !event.shiftKey);
    if (leaves && "about" in event.target.dataset) {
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
  if (control.matches("textarea, input")) control.focus();
  else control.click();
});
