// A control with data-op sends that edit: a field as it is typed in, a button when it is pressed.

import { changedElsewhere, send, waiting } from "./outbox.js";
import { around, editor, focus, state } from "./page.js";
import { controlLabel } from "./words.js";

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
    marks: marksOf(element),
    steps: around(element, "[data-step]")?.dataset.step ?? "",
    label: controlLabel(element),
  };
}

/** @param {EventTarget | null} element */
const marksOf = (element) => around(element, "[data-marks]")?.dataset.marks ?? "";

/**
 * @param {Control} control
 * @returns {control is HTMLInputElement & {type: "checkbox" | "radio"}}
 */
const isTicked = (control) => control.type === "checkbox" || control.type === "radio";

/** @param {HTMLSelectElement} select */
const drawnOption = (select) => [...select.options].find((option) => option.defaultSelected) ?? select.options[0];

/**
 * @param {Control} control
 * @returns {import("./outbox.js").Edit}
 */
function changeOf(control) {
  const edit = { ...editOf(control), text: control.value, as: control.dataset.as ?? "" };
  if (control.type === "radio") return { ...edit, label: "Choose a side" };
  if (isTicked(control)) return { ...edit, text: String(control.checked), control: control.id };
  if (control instanceof HTMLSelectElement) return { ...edit, was: drawnOption(control).value, control: control.id };
  // The type is the one that the stay began with: "-" is no number, but "-1" is.
  if (stay?.control !== control) stay = { control, typing: `${Date.now()}`, as: edit.as };
  return { ...edit, typing: stay.typing, as: stay.as, was: control.defaultValue, control: control.id };
}

editor.addEventListener("input", ({ target: control }) => {
  if (isControl(control) && control.dataset.op) send(changeOf(control));
});

/** @param {Control} control */
function differsFromDrawn(control) {
  if (isTicked(control)) return control.checked !== control.defaultChecked;
  return control.value !== (control instanceof HTMLSelectElement ? drawnOption(control)?.value : control.defaultValue);
}

// On a slow line, the page can be used before this script has come. After a reload, a browser may fill fields by itself.
const reloaded = performance.getEntriesByType("navigation").some((entry) => Reflect.get(entry, "type") !== "navigate");
for (const control of editor.querySelectorAll("[data-op]")) {
  const touched = !reloaded || control === document.activeElement;
  if (isControl(control) && touched && differsFromDrawn(control)) send(changeOf(control));
}

editor.addEventListener("focusout", () => {
  if (document.hasFocus()) stay = undefined;
});

editor.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.shiftKey && around(event.target, "textarea.growing:not(.long)")) event.preventDefault();
});

editor.addEventListener("click", async (event) => {
  const button = around(event.target, "button[data-op]");
  if (!button) return;
  if (button.dataset.op === "remove") around(button, ".member")?.classList.add("removed");
  await send({ ...editOf(button), text: button.dataset.text ?? "" });
  const at = CSS.escape(state().focus);
  if (button.dataset.op === "remove") focus(`#append-${at}`);
  else if (at) focus(`#member-${at} :is(input, textarea, select.control)`);
});

// A button that takes something away lets the next one slide into its place. The second click of a double click must miss that.
const doubleClick = 700;
let settling = 0;

editor.addEventListener("click", (event) => {
  if (event.detail === 0 || !around(event.target, "[data-op=remove], [data-op=promote], [data-command=cut]")) return;
  editor.toggleAttribute("data-settling", true);
  clearTimeout(settling);
  settling = setTimeout(() => editor.removeAttribute("data-settling"), doubleClick);
});

/** What the page showed before its latest morph. */
let shown = { layout: state().layout, marks: "" };

editor.addEventListener("focusin", (event) => {
  shown.marks = marksOf(event.target);
});

/** Rows that were numbered afresh may have traded elements, and the focus has to stay with its row. */
function followRow() {
  const [before, focused] = [shown, document.activeElement];
  shown = { layout: state().layout, marks: marksOf(focused) };
  const movedOn = before.layout !== shown.layout && before.marks !== "" && before.marks !== shown.marks;
  if (!movedOn || !isControl(focused) || unmoved(focused)) return;
  stay = undefined;
  focus(`[data-marks="${before.marks}"] [data-op=${focused.dataset.op}]`, "#panel", "[data-part]");
  const found = document.activeElement;
  if (found instanceof HTMLInputElement || found instanceof HTMLTextAreaElement)
    found.setSelectionRange(found.value.length, found.value.length);
}

/** @param {Control} control Its mark changes with its own text, if that is a key or an item of a list. */
const unmoved = (control) => !(control instanceof HTMLSelectElement) && control.value === control.defaultValue && control === stay?.control;

// A morph changes attributes. What a control shows is its property, which has to be brought into line with them.
editor.addEventListener("morphed", () => {
  const { step, within, layout } = state();
  if (changedElsewhere() && waiting.length === 0) stay = undefined;
  followRow();
  const unsent = waiting.filter(
    (edit) => edit.within === within && [step, ""].includes(edit.steps) && (!edit.marks || edit.layout === layout),
  );
  for (const control of editor.querySelectorAll("[data-op]")) {
    if (!isControl(control) || control === stay?.control) continue;
    if (control instanceof HTMLSelectElement) control.selectedIndex = drawnOption(control)?.index ?? 0;
    else if (isTicked(control)) control.checked = control.defaultChecked;
    else showText(control, unsent.findLast((edit) => edit.control === control.id)?.text ?? control.defaultValue);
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
