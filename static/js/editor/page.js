// What the editor's modules read from the page.

import { GraphView } from "../graph/view.js";

export const editor = /** @type {HTMLElement} */ (document.getElementById("editor"));

export const startID = "(start)";

/**
 * What the server said of the draft: with the answer that the page shows, or with another.
 * @param {ParentNode} [answer]
 */
export function state(answer = document) {
  const element = answer.querySelector("#editor-state");
  const said = element instanceof HTMLElement ? element.dataset : {};
  const { url = "", stamp = "", version = "", metadata = "", layout = "", step = "", within = "" } = said;
  const { select = "", focus = "", topics = "", refused = "" } = said;
  return { url, stamp, version, metadata, layout, step, within, select, focus, topics, refused, stale: "stale" in said };
}

/** A phone has room for the test or for a panel, so the test has to close when a panel opens. */
export const isCramped = () => matchMedia("(width < 48rem)").matches;

export function graph() {
  const view = document.getElementById("graph");
  return view instanceof GraphView && view.matches(".editable") ? view : null;
}

/**
 * @param {EventTarget | null} target
 * @param {string} selector
 */
export function around(target, selector) {
  const found = target instanceof Element ? target.closest(selector) : null;
  return found instanceof HTMLElement || found instanceof SVGElement ? found : null;
}

/**
 * Focuses the first element that any of the selectors finds, trying them in turn.
 * @param {string[]} selectors
 */
export function focus(...selectors) {
  const found = selectors.map((selector) => editor.querySelector(selector)).find((element) => element instanceof HTMLElement);
  found?.closest("details")?.setAttribute("open", "");
  found?.focus({ preventScroll: found.matches(".node-card") });
  if (found instanceof HTMLInputElement) found.select();
}

/**
 * The link that an element stands for, as the fields of an edit.
 * @param {EventTarget | null} target
 */
export function linkAt(target) {
  const { from = "", exit = "", to = "" } = around(target, "[data-exit]")?.dataset ?? {};
  return { from: from || (around(target, "graph-node")?.getAttribute("step") ?? ""), exit, to };
}
