// Names edits for people, in the notices of pending and of failed edits.

import { closest, editor } from "./page.js";

/** @type {Record<string, string>} */
const actions = {
  add: "Add",
  delete: "Delete",
  duplicate: "Duplicate",
  connect: "Connect",
  disconnect: "Disconnect",
  move: "Move",
  arrange: "Lay out automatically",
  undo: "Undo",
  redo: "Redo",
  save: "Save",
  discard: "Discard the draft",
  test: "Test",
  generate: "Describe",
  listen: "Listen for a test delivery",
  "stop-listening": "Stop listening",
  "drop-delivery": "Drop the sample",
  "release-delivery": "Start the test delivery's run",
};

/** @param {Record<string, string>} edit One that comes from the canvas or the bar. */
export function actionLabel({ op, text, steps, from, to }) {
  const added = op === "add" ? document.querySelector(`#choice-${CSS.escape(text)} strong`)?.textContent : "";
  const link = from && to && op !== "add" ? `${from} → ${to}` : "";
  return [actions[op] ?? op, added, steps, link].filter(Boolean).join(" ");
}

/** @param {HTMLElement | SVGElement} control A field or a button of a form. */
export function controlLabel(control) {
  const own = control.ariaLabel ?? control.textContent?.trim() ?? "";
  const key = closest(control, ".member")?.querySelector(":scope > .member-key");
  const step =
    closest(control, "[data-step]") && editor.querySelector(".node-card[aria-current=true] strong")?.textContent;
  const label = key instanceof HTMLInputElement && key !== control ? `${own} (${key.value})` : own;
  return step ? `${label} of ${step}` : label;
}
