// The editor's keyboard shortcuts. The dialog #shortcuts lists them for people.

import { closestNode, directions } from "../graph/node.js";
import { commands, currentNodeSelectors } from "./commands.js";
import { isControl, isTyping } from "./fields.js";
import { closest, focusFirst, graph } from "./page.js";
import { nudgeSelected } from "./pointer.js";
import { markSelected, select, selectedNodes, toggleSelected } from "./selection.js";

/** @typedef {(() => unknown) | undefined} Action */

/** @param {string} name */
const command = (name) => () => commands[name](null);

/**
 * Returns the action of a shortcut that also works in a field. A field that is being typed in keeps its own undo.
 * @param {KeyboardEvent} event
 * @returns {Action}
 */
function globalAction(event) {
  if (!event.ctrlKey && !event.metaKey) return undefined;
  const key = event.key.toLowerCase();
  if (key === "s") return command("save");
  if (key === "enter" && graph()) return command("open-test");
  if (isTyping() || (isControl(event.target) && !event.target.dataset.op)) return undefined;
  if (key === "z") return command(event.shiftKey ? "redo" : "undo");
  if (key === "y") return command("redo");
  return undefined;
}

/**
 * Returns the action of a shortcut that works on the canvas.
 * @param {KeyboardEvent} event
 * @returns {Action}
 */
function canvasAction(event) {
  const view = graph();
  const node = closestNode(event.target);
  if (!view || event.altKey || closest(event.target, "#type-ahead")) return undefined;
  if (closest(event.target, ".panel, .drawer")) {
    return event.key === "Escape" ? () => focusFirst(...currentNodeSelectors) : undefined;
  }
  /**
   * Makes an action apply to the focused node. If that is one of several selected, it applies to all of them.
   * @param {() => unknown} action
   */
  const onFocusedNode = (action) => () => {
    if (node && !selectedNodes().includes(node)) markSelected([node.step]);
    action();
  };
  if (event.ctrlKey || event.metaKey) {
    /** @type {Record<string, Action>} */
    const controlKeys = {
      a: () => select(view.nodes.slice(1).map((each) => each.step)), // The first node is the start.
      c: getSelection()?.isCollapsed ? onFocusedNode(command("copy")) : undefined, // Selected text is copied as usual.
      v: command("paste"),
      d: onFocusedNode(command("duplicate")),
    };
    return controlKeys[event.key.toLowerCase()];
  }
  if (event.shiftKey && directions[event.key]) return onFocusedNode(() => nudgeSelected(directions[event.key]));
  if (node && event.target === node.card && event.key === " ") return () => toggleSelected(node.step);
  if (node && event.target === node.card && event.key === "Enter") {
    return () => select([node.step]).then(() => focusFirst("#panel-body :is(input, select, button)", "#panel"));
  }
  /** @type {Record<string, Action>} */
  const keys = {
    a: onFocusedNode(command("add")),
    delete: onFocusedNode(command("delete")),
    backspace: onFocusedNode(command("delete")),
    escape: () => select([]),
    l: command("arrange"),
    "?": command("shortcuts"),
    "+": () => view.command("zoom-in"),
    "=": () => view.command("zoom-in"),
    "-": () => view.command("zoom-out"),
    f: () => view.command("fit"),
  };
  return keys[event.key.toLowerCase()];
}

document.addEventListener("keydown", (event) => {
  if (event.defaultPrevented || event.isComposing || closest(event.target, "dialog, .menu")) return;
  const action = globalAction(event) ?? canvasAction(event);
  if (!action) return;
  event.preventDefault();
  action();
});
