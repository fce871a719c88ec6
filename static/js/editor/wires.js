// Draws edges while a pointer moves. The server routes them properly once it has let go.

import { graph } from "./page.js";

/** @typedef {import("../graph/node.js").GraphNode} GraphNode */
/** @typedef {{x: number, y: number}} Point */

/**
 * @param {Point} from
 * @param {Point} to
 */
export function curve(from, to) {
  const reach = Math.max(Math.abs(to.x - from.x) / 2, 48);
  return `M${from.x} ${from.y}C${from.x + reach} ${from.y} ${to.x - reach} ${to.y} ${to.x} ${to.y}m-7-4.5l7 4.5l-7 4.5`;
}

/**
 * How far below its node's top a port is. A node's way in is level with its first.
 * @param {Element | null} port
 */
function depth(port) {
  return port instanceof HTMLElement ? (port.parentElement?.offsetTop ?? 0) + port.offsetTop + port.offsetHeight / 2 : 0;
}

/**
 * Measures now, so that following the node later needs no layout.
 * @param {GraphNode} node
 * @param {string} exit
 * @returns {() => Point}
 */
export function exitOf(node, exit) {
  const down = depth(node.querySelector(`[data-exit="${CSS.escape(exit)}"]`));
  return () => ({ x: node.box.x + node.box.width, y: node.box.y + down });
}

/**
 * @param {GraphNode} node
 * @returns {() => Point}
 */
export function entryOf(node) {
  const down = depth(node.querySelector(".port"));
  return () => ({ x: node.box.x, y: node.box.y + down });
}

/**
 * @param {GraphNode[]} moving
 * @returns {() => void} Redraws the edges that touch them.
 */
export function followers(moving) {
  const nodes = new Map(graph()?.nodes.map((node) => [node.step, node]));
  const redraws = [...(graph()?.querySelectorAll(".edge") ?? [])].flatMap((edge) => {
    const [from, to] = [nodes.get(edge.getAttribute("data-from") ?? ""), nodes.get(edge.getAttribute("data-to") ?? "")];
    if (!from || !to || !(moving.includes(from) || moving.includes(to))) return [];
    const [start, end] = [exitOf(from, edge.getAttribute("data-exit") ?? ""), entryOf(to)];
    return () => edge.lastElementChild?.setAttribute("d", curve(start(), end()));
  });
  return () => {
    for (const redraw of redraws) redraw();
  };
}
