// Which steps are selected. With exactly one, its panel is open.

import { lockPanel, view } from "./outbox.js";
import { editor, graph, isCramped, startID, state } from "./page.js";

let chosen = new Set([state().step]);

export const selectedNodes = () => graph()?.nodes.filter((node) => chosen.has(node.step)) ?? [];

/** The selected steps, as an edit names them. */
export const selectedSteps = () =>
  selectedNodes()
    .map((node) => node.step)
    .filter((step) => step !== startID)
    .join(" ");

/** @param {string[]} steps Shown as selected at once, without opening or closing a panel. */
export function mark(steps) {
  chosen = new Set(steps);
  for (const node of graph()?.nodes ?? []) node.toggleAttribute("data-selected", chosen.has(node.step));
}

/** @param {string[]} steps */
export async function select(steps) {
  mark(steps);
  const step = steps.length === 1 ? steps[0] : "";
  if (step !== state().step) lockPanel();
  if (step) await view({ step, source: "", ...(isCramped() && { test: "" }) });
  else if (state().step) await view({ step });
}

/** @param {string} step */
export function toggle(step) {
  const steps = selectedNodes().map((node) => node.step);
  return select(chosen.has(step) ? steps.filter((other) => other !== step) : [...steps, step]);
}

let open = state().step;

editor.addEventListener("morphed", (event) => {
  if (event.target !== editor) return;
  const { select, step } = state();
  if (select) mark(select.split(" "));
  else if (step !== open && (step || chosen.size === 1)) mark([step]);
  else mark([...chosen]);
  const panel = document.getElementById("panel-body");
  if (step !== open && !panel?.contains(document.activeElement)) panel?.scrollTo(0, 0);
  open = step;
});

mark([...chosen]);
