// The editor's keyboard shortcuts. views/panel.go lists them for people.

import { directions, nodeAround } from "../graph/node.js";
import { commands, currentNode } from "./commands.js";
import { isControl, isTyping } from "./fields.js";
import { around, focus, graph } from "./page.js";
import { nudge } from "./pointer.js";
import { mark, select, selectedNodes, toggle } from "./selection.js";

/** @typedef {(() => unknown) | undefined} Action */

/** @param {string} name */
const run = (name) => () => commands[name](null);

/**
 * What works in a field too. While it is being typed in, undo is the field's own.
 * @param {KeyboardEvent} event
 * @returns {Action}
 */
function anywhere(event) {
  if (!event.ctrlKey && !event.metaKey) return undefined;
  const key = event.key.toLowerCase();
  if (key === "s") return run("save");
  if (key === "enter" && graph()) return run("open-test");
  if (isTyping() || (isControl(event.target) && !event.target.dataset.op)) return undefined;
  return { z: run(event.shiftKey ? "redo" : "undo"), y: run("redo") }[key];
}

/**
 * @param {KeyboardEvent} event
 * @returns {Action}
 */
function onCanvas(event) {
  const [view, node] = [graph(), nodeAround(event.target)];
  if (!view || event.altKey || around(event.target, "#type-ahead")) return undefined;
  if (around(event.target, ".panel, .drawer")) return event.key === "Escape" ? () => focus(...currentNode) : undefined;
  /** @param {() => unknown} action It is about the node that has the focus, unless that is one of several selected. */
  const here = (action) => () => {
    if (node && !selectedNodes().includes(node)) mark([node.step]);
    action();
  };
  if (event.ctrlKey || event.metaKey) {
    const all = () => select(view.nodes.slice(1).map((each) => each.step));
    const copy = getSelection()?.isCollapsed ? here(run("copy")) : undefined;
    return { a: all, c: copy, v: run("paste"), d: here(run("duplicate")) }[event.key.toLowerCase()];
  }
  if (event.shiftKey && directions[event.key]) return here(() => nudge(directions[event.key]));
  if (node && event.target === node.card && event.key === " ") return () => toggle(node.step);
  if (node && event.target === node.card && event.key === "Enter") {
    return () => select([node.step]).then(() => focus("#panel-body :is(input, select, button)", "#panel"));
  }
  /** @type {Record<string, Action>} */
  const keys = {
    a: here(run("add")),
    delete: here(run("delete")),
    backspace: here(run("delete")),
    escape: () => select([]),
    l: run("arrange"),
    "?": run("shortcuts"),
    "+": () => view.command("zoom-in"),
    "=": () => view.command("zoom-in"),
    "-": () => view.command("zoom-out"),
    f: () => view.command("fit"),
  };
  return keys[event.key.toLowerCase()];
}

document.addEventListener("keydown", (event) => {
  if (event.defaultPrevented || event.isComposing || around(event.target, "dialog, .menu")) return;
  const action = anywhere(event) ?? onCanvas(event);
  if (!action) return;
  event.preventDefault();
  action();
});
