// Draws edges while a pointer moves. The server routes them properly once the drag has ended.

import { graph } from "./page.js";

/** @typedef {import("../graph/node.js").GraphNode} GraphNode */
/** @typedef {{x: number, y: number}} Point */

/**
 * Returns the SVG path of a curved arrow.
 * @param {Point} from
 * @param {Point} to
 */
export function curve(from, to) {
  const reach = Math.max(Math.abs(to.x - from.x) / 2, 48);
  const line = `M${from.x} ${from.y}C${from.x + reach} ${from.y} ${to.x - reach} ${to.y} ${to.x} ${to.y}`;
  const arrowhead = "m-7-4.5l7 4.5l-7 4.5";
  return line + arrowhead;
}

/**
 * Returns how far a port's middle is below the top of its node.
 * @param {Element | null} port
 */
function portOffset(port) {
  if (!(port instanceof HTMLElement)) return 0;
  return (port.parentElement?.offsetTop ?? 0) + port.offsetTop + port.offsetHeight / 2;
}

/**
 * Returns a function that says where an edge leaves a node. It measures once, so following the node needs no layout.
 * @param {GraphNode} node
 * @param {string} exit
 * @returns {() => Point}
 */
export function exitPoint(node, exit) {
  const offset = portOffset(node.querySelector(`[data-exit="${CSS.escape(exit)}"]`));
  return () => ({ x: node.box.x + node.box.width, y: node.box.y + offset });
}

/**
 * Returns a function that says where edges enter a node, which is level with its first port.
 * @param {GraphNode} node
 * @returns {() => Point}
 */
export function entryPoint(node) {
  const offset = portOffset(node.querySelector(".port"));
  return () => ({ x: node.box.x, y: node.box.y + offset });
}

/**
 * @param {GraphNode[]} moving
 * @returns {() => void} Redraws the edges that touch them.
 */
export function edgeRedrawer(moving) {
  const nodes = new Map(graph()?.nodes.map((node) => [node.step, node]));
  /** @type {(() => void)[]} */
  const redraws = [];
  for (const edge of graph()?.querySelectorAll(".edge") ?? []) {
    const from = nodes.get(edge.getAttribute("data-from") ?? "");
    const to = nodes.get(edge.getAttribute("data-to") ?? "");
    if (!from || !to || !(moving.includes(from) || moving.includes(to))) continue;
    const start = exitPoint(from, edge.getAttribute("data-exit") ?? "");
    const end = entryPoint(to);
    redraws.push(() => edge.lastElementChild?.setAttribute("d", curve(start(), end())));
  }
  return () => {
    for (const redraw of redraws) redraw();
  };
}
