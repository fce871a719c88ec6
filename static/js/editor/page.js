// Helpers with which the editor's modules read the page and move the focus.

import { GraphView } from "../graph/view.js";

export const editor = /** @type {HTMLElement} */ (document.getElementById("editor"));

export const startID = "(start)";

/**
 * Returns what the server says about the draft in #editor-state, either on the page or in an answer not yet shown.
 * @param {ParentNode} [root]
 */
export function editorState(root = document) {
  const element = root.querySelector("#editor-state");
  const data = element instanceof HTMLElement ? element.dataset : {};
  return {
    url: data.url ?? "",
    stamp: data.stamp ?? "",
    version: data.version ?? "",
    metadata: data.metadata ?? "",
    layout: data.layout ?? "",
    step: data.step ?? "",
    within: data.within ?? "",
    select: data.select ?? "",
    focus: data.focus ?? "",
    topics: data.topics ?? "",
    refused: data.refused ?? "",
    stale: "stale" in data,
  };
}

/** A phone has room for the test or for a panel, so the test has to close when a panel opens. */
export const isNarrowScreen = () => matchMedia("(width < 48rem)").matches;

/** Returns the canvas, or null if the page has none that can be edited. */
export function graph() {
  const view = document.getElementById("graph");
  return view instanceof GraphView && view.matches(".editable") ? view : null;
}

/**
 * Calls Element.closest on an event's target, which may be no element.
 * @param {EventTarget | null} target
 * @param {string} selector
 */
export function closest(target, selector) {
  const found = target instanceof Element ? target.closest(selector) : null;
  return found instanceof HTMLElement || found instanceof SVGElement ? found : null;
}

/**
 * Focuses the first element that any of the selectors finds, trying them in turn.
 * @param {string[]} selectors
 */
export function focusFirst(...selectors) {
  const matches = selectors.map((selector) => editor.querySelector(selector));
  const found = matches.find((element) => element instanceof HTMLElement);
  found?.closest("details")?.setAttribute("open", "");
  found?.focus({ preventScroll: found.matches(".node-card") });
  if (found instanceof HTMLInputElement) found.select();
}

/**
 * Returns the link between steps that an element stands for, as the fields of an edit.
 * @param {EventTarget | null} target
 */
export function linkAt(target) {
  const { from = "", exit = "", to = "" } = closest(target, "[data-exit]")?.dataset ?? {};
  return { from: from || (closest(target, "graph-node")?.getAttribute("step") ?? ""), exit, to };
}

/** @param {HTMLInputElement | HTMLTextAreaElement} field */
export function moveCaretToEnd(field) {
  field.setSelectionRange(field.value.length, field.value.length);
}
