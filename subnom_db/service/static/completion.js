// Completes labels after "(:", relationship types after "[:" and properties after "name." in a pattern box.

import { onEveryPart } from "./page.js";
import { element } from "./status.js";

const OFFERED = 8;
const PLACES = { labels: /\([^()[\]{}]*[:|&]\s*(\w*)$/, types: /\[[^()[\]{}]*[:|]\s*(\w*)$/, properties: /(?:[A-Za-z_]\w*\.|\{\s*)(\w*)$/ };

export const quoted = (name) => (/^[A-Za-z_]\w*$/.test(name) ? name : `\`${name.replaceAll("`", "``")}\``);

function attach(box) {
  const names = JSON.parse(box.dataset.completes);
  const list = document.getElementById(box.getAttribute("aria-controls"));
  let typed = "";

  function offer(found) {
    list.replaceChildren(...found.map((name, place) => element("li", { id: `${list.id}-${place}`, role: "option" }, name)));
    list.hidden = !found.length;
    choose(0);
  }

  function choose(place) {
    const options = [...list.children];
    const chosen = options.at(place % options.length);
    for (const option of options) option.ariaSelected = option === chosen;
    if (chosen) box.setAttribute("aria-activedescendant", chosen.id);
    else box.removeAttribute("aria-activedescendant");
  }

  function take(option) {
    box.setRangeText(quoted(option.textContent), box.selectionStart - typed.length, box.selectionStart, "end");
    offer([]);
  }

  box.addEventListener("input", () => {
    const before = box.value.slice(0, box.selectionStart);
    const kind = Object.keys(PLACES).find((each) => PLACES[each].test(before));
    typed = kind ? before.match(PLACES[kind])[1] : "";
    const at = (name) => name.toLowerCase().indexOf(typed.toLowerCase());
    offer((names[kind] ?? []).filter((name) => at(name) >= 0).toSorted((a, b) => at(a) - at(b)).slice(0, OFFERED));
  });
  box.addEventListener("keydown", (event) => {
    const place = [...list.children].findIndex((option) => option.ariaSelected === "true");
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) box.form.requestSubmit();
    else if (list.hidden) return;
    else if (event.key === "ArrowDown" || event.key === "ArrowUp") choose(place + (event.key === "ArrowDown" ? 1 : -1));
    else if (event.key === "Enter" || event.key === "Tab") take(list.children[place]);
    else if (event.key === "Escape") offer([]);
    else return;
    event.preventDefault();
  });
  box.addEventListener("blur", () => offer([]));
  // Before the box loses the focus.
  list.addEventListener("mousedown", (event) => {
    event.preventDefault();
    if (event.target.matches("li")) take(event.target);
  });
}

onEveryPart((part) => part.querySelectorAll("[data-completes]").forEach(attach));
