// A form's controls as the fields of a JSON request, and the service's names for them as the form's labels.

import { onEveryPart } from "./page.js";
import { inPageWords } from "./words.js";

/** The form, its chosen radio buttons and the button that was pressed can each carry data, in rising order. */
export const carriers = (form, button) => [form, ...form.querySelectorAll("[type=radio]:checked:enabled"), button ?? form];

export function fieldsOf(form, button) {
  const fields = Object.assign({}, ...carriers(form, button).map((each) => JSON.parse(each.dataset.fields ?? "{}")));
  for (const control of form.querySelectorAll("[name]:enabled:not([name^=_])")) {
    const { name, type, checked, dataset } = control;
    const only = control.closest("[data-only-for]")?.dataset.onlyFor;
    if (only && only !== button?.id) continue;
    const value = control.matches("select, [type=checkbox], [type=radio]") ? control.value : control.value.trim();
    if ("list" in dataset) {
      const items = type === "checkbox" ? (checked ? [value] : []) : dataset.list ? value.split(new RegExp(dataset.list)) : [value];
      if (items.some(Boolean) || "clears" in dataset) fields[name] = [...(fields[name] ?? []), ...items.filter(Boolean)];
    } else if ("pairs" in dataset) fields[name] = value.split(/\s*\n\s*/).filter(Boolean).map((line) => line.split(/\s*[,\t]\s*/));
    else if (type === "checkbox") fields[name] = checked;
    else if (!value && "clears" in dataset) fields[name] = null;
    else if (value && (type !== "radio" || checked)) fields[name] = "percent" in dataset ? value / 100 : value;
  }
  return fields;
}

const SETTING = /`(\w+)(?:=([^`]+))?`/g;
const controlOf = (form, name) => form?.querySelector(`[name="${name}"]:enabled:not([type=hidden])`);

/** Advice that names only settings which the form lacks is of no use. The first sentence is the cause, and stays. */
function withoutIdleAdvice(form, message) {
  const usable = (sentence) => !sentence.match(SETTING) || [...sentence.matchAll(SETTING)].some(([, name]) => controlOf(form, name));
  return message.trim().split(/(?<=[.?])\s+(?=[A-Z`])/).filter((sentence, place) => !place || usable(sentence)).join(" ");
}

/** Messages name a setting as `name` or `name=value`. A control that is to `blame` is also marked and shown. */
export function inFormWords(form, message, { blame = true } = {}) {
  return inPageWords(withoutIdleAdvice(form, message)).replace(SETTING, (_, name, value) => {
    const control = controlOf(form, name);
    if (!control) return `“${name.replaceAll("_", " ")}${value ? `: ${value}` : ""}”`;
    if (blame) control.setAttribute("aria-invalid", "true");
    if (blame) control.closest("details")?.setAttribute("open", "");
    const group = control.matches("[type=radio], [type=checkbox][data-list]") && control.closest("fieldset:has(> legend)");
    const label = group ? group.querySelector("legend") : control.labels?.[0];
    const words = [...(label?.childNodes ?? [])].find((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());
    const option = [...(control.options ?? [])].find((each) => each.value.toLowerCase() === value?.toLowerCase());
    const setting = value && control.type !== "checkbox" ? `: ${option?.text ?? value}` : "";
    return `“${words?.data.trim() ?? control.ariaLabel ?? name}${setting}”`;
  }).replaceAll("`", "");
}

/** A fieldset with data-when="NAME=A B" counts only while the control NAME has one of those values. */
function showWhatApplies(root) {
  for (const fieldset of root.querySelectorAll("[data-when]")) {
    const [name, values] = fieldset.dataset.when.split("=");
    fieldset.hidden = fieldset.disabled = !values.split(" ").includes(fieldset.form.elements[name].value);
  }
}

onEveryPart((part) => {
  showWhatApplies(part);
  for (const message of part.querySelectorAll("[data-message]")) {
    message.textContent = inFormWords(message.closest("form"), message.textContent, { blame: false });
  }
});
addEventListener("pageshow", () => showWhatApplies(document));
document.addEventListener("change", ({ target }) => target.form && showWhatApplies(target.form));
document.addEventListener("input", ({ target }) => {
  target.removeAttribute("aria-invalid");
  document.getElementById(target.closest("[data-outdates]")?.dataset.outdates)?.replaceChildren();
});
