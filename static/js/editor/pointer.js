// Handles the pointer on the canvas, where it moves, connects and selects nodes. Nothing here waits for the server.

import { drag } from "../graph/drag.js";
import { closestNode } from "../graph/node.js";
import { addStep } from "./commands.js";
import { curve, edgeRedrawer, entryPoint, exitPoint } from "./edges.js";
import { send, withoutRedraw } from "./outbox.js";
import { closest, editor, graph, linkAt, startID } from "./page.js";
import { markSelected, select, selectedNodes, selectedSteps, toggleSelected } from "./selection.js";

/** @typedef {import("../graph/node.js").GraphNode} GraphNode */
/** @typedef {import("../graph/view.js").GraphView} GraphView */

/** A dragged node lines up with another that it comes this near to. */
const snapDistance = 7;
const nudgeDistance = 16;

/**
 * @param {number} at
 * @param {number[]} lines
 */
const snap = (at, lines) => lines.find((line) => Math.abs(line - at) < snapDistance) ?? Math.round(at);

const movableSelectedNodes = () => selectedNodes().filter((node) => node.step !== startID);

/**
 * @param {GraphView} view
 * @param {PointerEvent} press
 * @param {GraphNode} pressed
 */
async function moveNodes(view, press, pressed) {
  const moving = selectedNodes().includes(pressed) ? movableSelectedNodes() : [pressed];
  const others = view.nodes.filter((node) => !moving.includes(node));
  const columns = others.map((node) => node.box.x);
  const rows = others.map((node) => node.box.y);
  const origins = moving.map((node) => node.box);
  const origin = pressed.box;
  const grip = view.pointAt(press);
  const redrawEdges = edgeRedrawer(moving);
  /** @type {(dx: number, dy: number, dragged: boolean) => void} */
  const place = (dx, dy, dragged) => {
    for (const [i, node] of moving.entries()) {
      node.moveTo(origins[i].x + dx, origins[i].y + dy);
      node.classList.toggle("dragged", dragged);
    }
    redrawEdges();
  };
  const release = await withoutRedraw(
    drag(press, (event) => {
      const at = view.pointAt(event);
      const x = snap(origin.x + at.x - grip.x, columns);
      const y = snap(origin.y + at.y - grip.y, rows);
      place(x - origin.x, y - origin.y, true);
    }),
  );
  if (release === "clicked") return;
  const dx = release === "cancelled" ? 0 : pressed.box.x - origin.x;
  const dy = release === "cancelled" ? 0 : pressed.box.y - origin.y;
  place(dx, dy, false);
  view.keepCamera();
  if (dx || dy) send({ op: "move", steps: moving.map((node) => node.step).join(" "), x: `${dx}`, y: `${dy}` });
}

/** @param {[number, number]} direction */
export function nudgeSelected(direction) {
  const [dx, dy] = direction.map((sign) => sign * nudgeDistance);
  const moving = movableSelectedNodes();
  for (const node of moving) node.moveTo(node.box.x + dx, node.box.y + dy);
  const redrawEdges = edgeRedrawer(moving);
  redrawEdges();
  graph()?.keepCamera();
  if (moving.length > 0) send({ op: "move", steps: selectedSteps(), x: `${dx}`, y: `${dy}` });
}

/**
 * Follows a drag from a port. Dropping on a node connects to it, and dropping on the empty canvas adds a step there.
 * @param {GraphView} view
 * @param {PointerEvent} press
 * @param {GraphNode} source
 */
async function drawLink(view, press, source) {
  const link = linkAt(press.target);
  const wire = view.querySelector("#wire");
  const start = exitPoint(source, link.exit)();
  /** @param {PointerEvent} event A finger's events stay with what it first touched, so look at the place instead. */
  const targetAt = (event) => {
    const node = closestNode(closest(document.elementFromPoint(event.clientX, event.clientY), ".node-card"));
    return node?.step === startID || node === source ? null : node;
  };
  /** @param {GraphNode | null} node */
  const markDropTarget = (node) => {
    view.querySelector("[data-drop]")?.removeAttribute("data-drop");
    node?.toggleAttribute("data-drop", true);
  };
  const release = await withoutRedraw(
    drag(press, (event) => {
      const target = targetAt(event);
      markDropTarget(target);
      wire?.setAttribute("d", curve(start, target ? entryPoint(target)() : view.pointAt(event)));
    }),
  );
  markDropTarget(null);
  if (release instanceof PointerEvent) {
    const target = targetAt(release);
    const under = document.elementFromPoint(release.clientX, release.clientY);
    if (target) {
      await send({ op: "connect", ...link, to: target.step });
    } else if (view.contains(under) && !closestNode(under)) {
      // The new node is placed so that its entry, not its top, is under the pointer.
      const at = view.pointAt(release);
      const entryOffset = entryPoint(source)().y - source.box.y;
      await addStep({ ...link, at: "1", x: `${Math.round(at.x)}`, y: `${Math.round(at.y - entryOffset)}` });
    }
  }
  wire?.removeAttribute("d");
}

/**
 * @param {GraphView} view
 * @param {PointerEvent} press
 */
async function selectArea(view, press) {
  const from = view.pointAt(press);
  const marquee = /** @type {HTMLElement} */ (view.querySelector("#marquee"));
  const release = await withoutRedraw(
    drag(press, (event) => {
      const to = view.pointAt(event);
      const x = Math.min(from.x, to.x);
      const y = Math.min(from.y, to.y);
      const width = Math.abs(to.x - from.x);
      const height = Math.abs(to.y - from.y);
      marquee.hidden = false;
      Object.assign(marquee.style, { translate: `${x}px ${y}px`, width: `${width}px`, height: `${height}px` });
      const touched = view.nodes
        .filter(({ box }) => box.x < x + width && x < box.x + box.width)
        .filter(({ box }) => box.y < y + height && y < box.y + box.height);
      markSelected(touched.map((node) => node.step));
    }),
  );
  marquee.hidden = true;
  if (release !== "clicked") select(selectedNodes().map((node) => node.step));
}

/** @param {PointerEvent} press */
function onPointerDown(press) {
  const view = graph();
  if (!view || press.button !== 0 || !press.isPrimary) return;
  if (!closest(press.target, "graph-view") || closest(press.target, "[data-command]")) return;
  const node = closestNode(press.target);
  if (node && closest(press.target, ".port")) drawLink(view, press, node);
  else if (node && node.step !== startID) moveNodes(view, press, node);
  else if (press.shiftKey) selectArea(view, press);
  else return;
  press.stopPropagation();
  showEdgeTools(null);
}

// Capturing puts this before the view's own listener, which pans with any press that is left.
editor.addEventListener("pointerdown", onPointerDown, { capture: true });

/** @param {SVGElement | HTMLElement | null} edge The edge to show the buttons on, or null to hide them. */
function showEdgeTools(edge) {
  const tools = document.getElementById("edge-tools");
  editor.querySelector(".edge[data-selected]")?.removeAttribute("data-selected");
  tools?.toggleAttribute("hidden", !edge);
  if (!tools || !edge) return;
  edge.toggleAttribute("data-selected", true);
  Object.assign(tools.dataset, linkAt(edge));
  tools.style.translate = `${edge.dataset.x}px ${edge.dataset.y}px`;
}

let hideToolsTimer = 0;

editor.addEventListener("pointerover", (event) => {
  clearTimeout(hideToolsTimer);
  const edge = closest(event.target, ".edge");
  if (edge && event.buttons === 0) showEdgeTools(edge);
  // The way from an edge to its buttons may cross empty canvas.
  else if (!closest(event.target, "#edge-tools")) hideToolsTimer = setTimeout(showEdgeTools, 300, null);
});

editor.addEventListener("click", async (event) => {
  const node = closestNode(event.target);
  if (!graph() || !closest(event.target, "graph-view") || closest(event.target, ".graph-tools")) return;
  event.preventDefault();
  if (closest(event.target, ".port")) addStep(linkAt(event.target));
  else if (closest(event.target, ".edge, #edge-tools")) showEdgeTools(closest(event.target, ".edge"));
  else if (node && (event.shiftKey || event.ctrlKey || event.metaKey)) toggleSelected(node.step);
  else if (event.detail < 2) select(node ? [node.step] : []);
});
