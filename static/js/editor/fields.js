// A control with data-op sends that edit: a field as it is typed in, a button when it is pressed.

import { changedElsewhere, send, waiting } from "./outbox.js";
import { around, editor, focus, state } from "./page.js";

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Control */

/** @type {{control: Control, typing: string, as: string} | undefined} The field that has been typed in since it got the focus. */
let stay;

/** @param {unknown} element */
export const isControl = (element) =>
  element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement || element instanceof HTMLSelectElement;

export const isTyping = () => stay?.control === document.activeElement;

/** @param {HTMLElement | SVGElement} element */
export function editOf(element) {
  return {
    op: element.dataset.op ?? "",
    address: element.dataset.address ?? "",
    steps: around(element, "[data-step]")?.dataset.step ?? "",
  };
}

editor.addEventListener("input", ({ target: control }) => {
  if (!isControl(control) || !control.dataset.op) return;
  if (control instanceof HTMLSelectElement || (control instanceof HTMLInputElement && control.type === "checkbox")) {
    send({
      ...editOf(control),
      text: control instanceof HTMLInputElement ? String(control.checked) : control.value,
      as: control.dataset.as ?? "",
    });
    return;
  }
  // The type is the one that the stay began with: "-" is no number, but "-1" is.
  if (stay?.control !== control) stay = { control, typing: `${Date.now()}`, as: control.dataset.as ?? "" };
  const was = control.defaultValue;
  send({ ...editOf(control), text: control.value, typing: stay.typing, as: stay.as, was, control: control.id });
});

// On a slow line, the page can be used before this script has come.
const early = document.activeElement;
if (
  early instanceof HTMLInputElement &&
  (early.type === "checkbox" ? early.checked !== early.defaultChecked : early.value !== early.defaultValue)
)
  early.dispatchEvent(new Event("input", { bubbles: true }));

editor.addEventListener("focusout", () => {
  if (document.hasFocus()) stay = undefined;
});

editor.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.shiftKey && around(event.target, "textarea.growing:not(.long)")) event.preventDefault();
});

editor.addEventListener("click", async (event) => {
  const button = around(event.target, "button[data-op]");
  if (!button) return;
  await send({ ...editOf(button), text: button.dataset.text ?? "" });
  const at = CSS.escape(state().focus);
  if (button.dataset.op === "remove") focus(`#append-${at}`);
  else if (at) focus(`#member-${at} :is(input, textarea, select.control)`);
});

// A morph changes attributes. What a control shows is its property, which has to be brought into line with them.
editor.addEventListener("morphed", () => {
  const { step, within } = state();
  if (changedElsewhere() && waiting.length === 0) stay = undefined;
  for (const control of editor.querySelectorAll("[data-op]")) {
    if (!isControl(control) || control === stay?.control) continue;
    const unsent = waiting.findLast((edit) => edit.control === control.id && edit.within === within && [step, ""].includes(edit.steps));
    if (control instanceof HTMLSelectElement)
      control.selectedIndex = Math.max(
        [...control.options].findIndex((option) => option.defaultSelected),
        0,
      );
    else if (control instanceof HTMLInputElement && control.type === "checkbox") control.checked = control.defaultChecked;
    else showText(control, unsent?.text ?? control.defaultValue);
  }
});

/**
 * @param {HTMLInputElement | HTMLTextAreaElement} control
 * @param {string} text
 */
function showText(control, text) {
  if (control.value === text) return;
  control.value = text;
  // Whoever tabbed into a field that then fills itself means to type over it.
  if (control === document.activeElement && control instanceof HTMLInputElement) control.select();
}

// A problem in the source view leads to its line.
editor.addEventListener("click", (event) => {
  const [line, source] = [Number(around(event.target, "[data-line]")?.dataset.line), editor.querySelector(".source-text > textarea")];
  if (!line || !(source instanceof HTMLTextAreaElement)) return;
  const lines = source.value.split("\n").slice(0, line);
  const end = lines.join("\n").length;
  source.focus();
  source.setSelectionRange(end - (lines.at(-1)?.length ?? 0), end);
  source.parentElement?.scrollTo({ top: (line - 5) * Number.parseFloat(getComputedStyle(source).lineHeight) });
});
