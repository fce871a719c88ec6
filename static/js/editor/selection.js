// Tracks which steps are selected. If exactly one is, its panel is open.

import { changeView, lockPanel } from "./outbox.js";
import { editor, editorState, graph, isNarrowScreen, startID } from "./page.js";

let selection = new Set([editorState().step]);

export const selectedNodes = () => graph()?.nodes.filter((node) => selection.has(node.step)) ?? [];

/** Returns the selected steps as an edit names them: their ids, with spaces between. */
export const selectedSteps = () =>
  selectedNodes()
    .map((node) => node.step)
    .filter((step) => step !== startID)
    .join(" ");

/**
 * Shows steps as selected at once, without opening or closing a panel.
 * @param {string[]} steps
 */
export function markSelected(steps) {
  selection = new Set(steps);
  for (const node of graph()?.nodes ?? []) node.toggleAttribute("data-selected", selection.has(node.step));
}

/**
 * Selects steps, and opens or closes the panel to match.
 * @param {string[]} steps
 */
export async function select(steps) {
  markSelected(steps);
  const step = steps.length === 1 ? steps[0] : "";
  if (step !== editorState().step) lockPanel();
  if (step) await changeView({ step, source: "", ...(isNarrowScreen() && { test: "" }) });
  else if (editorState().step) await changeView({ step });
}

/** @param {string} step */
export function toggleSelected(step) {
  const steps = selectedNodes().map((node) => node.step);
  return select(selection.has(step) ? steps.filter((other) => other !== step) : [...steps, step]);
}

let openStep = editorState().step;

editor.addEventListener("morphed", (event) => {
  if (event.target !== editor) return;
  const { select: selectedByServer, step } = editorState();
  if (selectedByServer) markSelected(selectedByServer.split(" "));
  else if (step !== openStep && (step || selection.size === 1)) markSelected([step]);
  else markSelected([...selection]);
  const panel = document.getElementById("panel-body");
  if (step !== openStep && !panel?.contains(document.activeElement)) panel?.scrollTo(0, 0);
  openStep = step;
});

markSelected([...selection]);
