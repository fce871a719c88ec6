// A control with data-op sends that edit: a field as it is typed in, a button when it is pressed.

import { controlLabel } from "./labels.js";
import { changedElsewhere, pendingEdits, send } from "./outbox.js";
import { closest, editor, editorState, focusFirst, moveCaretToEnd } from "./page.js";

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Control */

/**
 * A typing session lasts from the first keystroke in a field until that loses the focus. Its edits share one id in
 * "typing", so that they can be merged, and the field's text is not overwritten by the server's answers.
 * @type {{control: Control, typing: string, as: string} | undefined}
 */
let typingSession;

/** @param {unknown} element */
export const isControl = (element) =>
  element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement || element instanceof HTMLSelectElement;

export const isTyping = () => typingSession?.control === document.activeElement;

/**
 * Returns the edit that an element's attributes describe, without its value.
 * @param {HTMLElement | SVGElement} element
 */
export function editOf(element) {
  return {
    op: element.dataset.op ?? "",
    address: element.dataset.address ?? "",
    marks: marksOf(element),
    steps: closest(element, "[data-step]")?.dataset.step ?? "",
    label: controlLabel(element),
  };
}

/**
 * Returns the marks by which the server identifies the row, of a list or a map, that an element is in.
 * @param {EventTarget | null} element
 */
const marksOf = (element) => closest(element, "[data-marks]")?.dataset.marks ?? "";

/**
 * @param {Control} control
 * @returns {control is HTMLInputElement & {type: "checkbox" | "radio"}}
 */
const isCheckable = (control) => control.type === "checkbox" || control.type === "radio";

/** @param {HTMLSelectElement} select */
const defaultOption = (select) => [...select.options].find((option) => option.defaultSelected) ?? select.options[0];

/**
 * @param {Control} control
 * @returns {import("./outbox.js").Edit}
 */
function changeOf(control) {
  const edit = { ...editOf(control), text: control.value, as: control.dataset.as ?? "" };
  if (control.type === "radio") return { ...edit, label: "Choose a side" };
  if (isCheckable(control)) return { ...edit, text: String(control.checked), control: control.id };
  if (control instanceof HTMLSelectElement) return { ...edit, was: defaultOption(control).value, control: control.id };
  // The value keeps the type that it had when the session began: "-" is no number, but "-1" is.
  if (typingSession?.control !== control) typingSession = { control, typing: `${Date.now()}`, as: edit.as };
  return {
    ...edit,
    typing: typingSession.typing,
    as: typingSession.as,
    was: control.defaultValue,
    control: control.id,
  };
}

editor.addEventListener("input", ({ target: control }) => {
  if (isControl(control) && control.dataset.op) send(changeOf(control));
});

/** @param {Control} control */
function differsFromDefault(control) {
  if (isCheckable(control)) return control.checked !== control.defaultChecked;
  if (control instanceof HTMLSelectElement) return control.value !== defaultOption(control)?.value;
  return control.value !== control.defaultValue;
}

// On a slow connection, fields can be changed before this script has loaded, so those changes are sent now.
// After a reload the browser may have filled fields by itself, so then only the focused one counts.
const reloaded = performance.getEntriesByType("navigation").some((entry) => Reflect.get(entry, "type") !== "navigate");
for (const control of editor.querySelectorAll("[data-op]")) {
  const mayBeTouched = !reloaded || control === document.activeElement;
  if (isControl(control) && mayBeTouched && differsFromDefault(control)) send(changeOf(control));
}

editor.addEventListener("focusout", () => {
  if (document.hasFocus()) typingSession = undefined;
});

editor.addEventListener("keydown", (event) => {
  const isOneLineField = closest(event.target, "textarea.growing:not(.long)");
  if (event.key === "Enter" && !event.shiftKey && isOneLineField) event.preventDefault();
});

editor.addEventListener("click", async (event) => {
  const button = closest(event.target, "button[data-op]");
  if (!button) return;
  if (button.dataset.op === "remove") closest(button, ".member")?.classList.add("removed");
  await send({ ...editOf(button), text: button.dataset.text ?? "" });
  const address = CSS.escape(editorState().focus);
  if (button.dataset.op === "remove") focusFirst(`#append-${address}`);
  else if (address) focusFirst(`#member-${address} :is(input, textarea, select.control)`);
});

// When a button removes something, the next such button slides into its place. data-settling keeps the second click
// of a double click from pressing it.
const doubleClickMs = 700;
let settlingTimer = 0;

editor.addEventListener("click", (event) => {
  if (event.detail === 0 || !closest(event.target, "[data-op=remove], [data-op=promote], [data-command=cut]")) return;
  editor.toggleAttribute("data-settling", true);
  clearTimeout(settlingTimer);
  settlingTimer = setTimeout(() => editor.removeAttribute("data-settling"), doubleClickMs);
});

/** The layout, and the marks of the focused row, before the page's latest morph. */
let beforeMorph = { layout: editorState().layout, marks: "" };

editor.addEventListener("focusin", (event) => {
  beforeMorph.marks = marksOf(event.target);
});

/** Moves the focus back to its row. When rows are renumbered, a morph may reuse the focused element for another row. */
function keepFocusOnRow() {
  const before = beforeMorph;
  const focused = document.activeElement;
  beforeMorph = { layout: editorState().layout, marks: marksOf(focused) };
  const hasChangedRow =
    before.layout !== beforeMorph.layout && before.marks !== "" && before.marks !== beforeMorph.marks;
  if (!hasChangedRow || !isControl(focused) || isOwnTextChange(focused)) return;
  typingSession = undefined;
  focusFirst(`[data-marks="${before.marks}"] [data-op=${focused.dataset.op}]`, "#panel", "[data-part]");
  const found = document.activeElement;
  if (found instanceof HTMLInputElement || found instanceof HTMLTextAreaElement) moveCaretToEnd(found);
}

/**
 * Reports whether a control shows exactly what is being typed in it. The marks of a row change with its key or its
 * item, so new marks then don't mean that it is another row.
 * @param {Control} control
 */
function isOwnTextChange(control) {
  if (control instanceof HTMLSelectElement) return false;
  return control === typingSession?.control && control.value === control.defaultValue;
}

// A morph changes a control's attributes, but what it shows is a property, which is brought into line here.
editor.addEventListener("morphed", () => {
  const { step, within, layout } = editorState();
  if (changedElsewhere() && pendingEdits.length === 0) typingSession = undefined;
  keepFocusOnRow();
  const unsent = pendingEdits
    .filter((edit) => edit.within === within && [step, ""].includes(edit.steps))
    .filter((edit) => !edit.marks || edit.layout === layout);
  for (const control of editor.querySelectorAll("[data-op]")) {
    if (!isControl(control) || control === typingSession?.control) continue;
    if (control instanceof HTMLSelectElement) control.selectedIndex = defaultOption(control)?.index ?? 0;
    else if (isCheckable(control)) control.checked = control.defaultChecked;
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
  const line = Number(closest(event.target, "[data-line]")?.dataset.line);
  const source = editor.querySelector(".source-text > textarea");
  if (!line || !(source instanceof HTMLTextAreaElement)) return;
  const lines = source.value.split("\n").slice(0, line);
  const end = lines.join("\n").length;
  source.focus();
  source.setSelectionRange(end - (lines.at(-1)?.length ?? 0), end);
  const lineHeight = Number.parseFloat(getComputedStyle(source).lineHeight);
  source.parentElement?.scrollTo({ top: (line - 5) * lineHeight });
});
