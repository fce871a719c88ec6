// What a pointer does on the canvas: move, connect and select. Nothing here waits for the server.

import { drag } from "../graph/drag.js";
import { nodeAround } from "../graph/node.js";
import { addStep } from "./commands.js";
import { holding, send } from "./outbox.js";
import { around, editor, graph, linkAt, startID } from "./page.js";
import { mark, select, selectedNodes, selectedSteps, toggle } from "./selection.js";
import { curve, entryOf, exitOf, followers } from "./wires.js";

/** @typedef {import("../graph/node.js").GraphNode} GraphNode */
/** @typedef {import("../graph/view.js").GraphView} GraphView */

// A node lines up with another that it comes this near to.
const snap = 7;

/**
 * @param {number} at
 * @param {number[]} lines
 */
const snapped = (at, lines) => lines.find((line) => Math.abs(line - at) < snap) ?? Math.round(at);

/**
 * @param {GraphView} view
 * @param {PointerEvent} press
 * @param {GraphNode} held
 */
async function moveNodes(view, press, held) {
  const moving = selectedNodes().includes(held) ? selectedNodes().filter((node) => node.step !== startID) : [held];
  const others = view.nodes.filter((node) => !moving.includes(node)).map((node) => node.box);
  const [columns, rows] = [others.map((box) => box.x), others.map((box) => box.y)];
  const [origins, origin, grip, redraw] = [moving.map((node) => node.box), held.box, view.pointAt(press), followers(moving)];
  /** @type {(dx: number, dy: number, dragged: boolean) => void} */
  const place = (dx, dy, dragged) => {
    for (const [i, node] of moving.entries()) {
      node.moveTo(origins[i].x + dx, origins[i].y + dy);
      node.classList.toggle("dragged", dragged);
    }
    redraw();
  };
  const release = await holding(
    drag(press, (event) => {
      const at = view.pointAt(event);
      place(snapped(origin.x + at.x - grip.x, columns) - origin.x, snapped(origin.y + at.y - grip.y, rows) - origin.y, true);
    }),
  );
  if (release === "clicked") return;
  const [x, y] = release === "cancelled" ? [0, 0] : [held.box.x - origin.x, held.box.y - origin.y];
  place(x, y, false);
  view.hold();
  if (x || y) send({ op: "move", steps: moving.map((node) => node.step).join(" "), x: `${x}`, y: `${y}` });
}

/** @param {[number, number]} direction */
export function nudge([dx, dy]) {
  const [moving, distance] = [selectedNodes().filter((node) => node.step !== startID), 16];
  for (const node of moving) node.moveTo(node.box.x + dx * distance, node.box.y + dy * distance);
  followers(moving)();
  graph()?.hold();
  if (moving.length > 0) send({ op: "move", steps: selectedSteps(), x: `${dx * distance}`, y: `${dy * distance}` });
}

/**
 * @param {GraphView} view
 * @param {PointerEvent} press
 * @param {GraphNode} source
 */
async function drawWire(view, press, source) {
  const [link, wire] = [linkAt(press.target), view.querySelector("#wire")];
  const start = exitOf(source, link.exit)();
  /** @param {PointerEvent} event A finger's events stay with what it first touched, so look at the place instead. */
  const targetAt = (event) => {
    const node = nodeAround(around(document.elementFromPoint(event.clientX, event.clientY), ".node-card"));
    return node?.step === startID || node === source ? null : node;
  };
  /** @param {GraphNode | null} node */
  const offer = (node) => {
    view.querySelector("[data-drop]")?.removeAttribute("data-drop");
    node?.toggleAttribute("data-drop", true);
  };
  const release = await holding(
    drag(press, (event) => {
      const target = targetAt(event);
      offer(target);
      wire?.setAttribute("d", curve(start, target ? entryOf(target)() : view.pointAt(event)));
    }),
  );
  offer(null);
  if (release instanceof PointerEvent) {
    const [target, at] = [targetAt(release), view.pointAt(release)];
    const under = document.elementFromPoint(release.clientX, release.clientY);
    if (target) await send({ op: "connect", ...link, to: target.step });
    else if (view.contains(under) && !nodeAround(under)) {
      await addStep({ ...link, at: "1", x: `${Math.round(at.x)}`, y: `${Math.round(at.y - entryOf(source)().y + source.box.y)}` });
    }
  }
  wire?.removeAttribute("d");
}

/**
 * @param {GraphView} view
 * @param {PointerEvent} press
 */
async function lasso(view, press) {
  const [from, marquee] = [view.pointAt(press), /** @type {HTMLElement} */ (view.querySelector("#marquee"))];
  const release = await holding(
    drag(press, (event) => {
      const to = view.pointAt(event);
      const [x, y, width, height] = [Math.min(from.x, to.x), Math.min(from.y, to.y), Math.abs(to.x - from.x), Math.abs(to.y - from.y)];
      marquee.hidden = false;
      Object.assign(marquee.style, { translate: `${x}px ${y}px`, width: `${width}px`, height: `${height}px` });
      mark(
        view.nodes
          .filter(({ box }) => box.x < x + width && x < box.x + box.width && box.y < y + height && y < box.y + box.height)
          .map((node) => node.step),
      );
    }),
  );
  marquee.hidden = true;
  if (release !== "clicked") select(selectedNodes().map((node) => node.step));
}

// This comes before the view's own listener, which pans with whatever is left.
editor.addEventListener(
  "pointerdown",
  (press) => {
    const [view, node] = [graph(), nodeAround(press.target)];
    if (!view || press.button !== 0 || !press.isPrimary || !around(press.target, "graph-view") || around(press.target, "[data-command]"))
      return;
    if (node && around(press.target, ".port")) drawWire(view, press, node);
    else if (node && node.step !== startID) moveNodes(view, press, node);
    else if (press.shiftKey) lasso(view, press);
    else return;
    press.stopPropagation();
    offerTools(null);
  },
  { capture: true },
);

/** @param {SVGElement | HTMLElement | null} edge */
function offerTools(edge) {
  const tools = document.getElementById("edge-tools");
  editor.querySelector(".edge[data-selected]")?.removeAttribute("data-selected");
  tools?.toggleAttribute("hidden", !edge);
  if (!tools || !edge) return;
  edge.toggleAttribute("data-selected", true);
  Object.assign(tools.dataset, linkAt(edge));
  tools.style.translate = `${edge.dataset.x}px ${edge.dataset.y}px`;
}

let leaving = 0;

editor.addEventListener("pointerover", (event) => {
  clearTimeout(leaving);
  const edge = around(event.target, ".edge");
  if (edge && event.buttons === 0) offerTools(edge);
  // The way from an edge to its buttons may cross empty canvas.
  else if (!around(event.target, "#edge-tools")) leaving = setTimeout(offerTools, 300, null);
});

editor.addEventListener("click", async (event) => {
  const node = nodeAround(event.target);
  if (!graph() || !around(event.target, "graph-view") || around(event.target, ".graph-tools")) return;
  event.preventDefault();
  if (around(event.target, ".port")) addStep(linkAt(event.target));
  else if (around(event.target, ".edge, #edge-tools")) offerTools(around(event.target, ".edge"));
  else if (node && (event.shiftKey || event.ctrlKey || event.metaKey)) toggle(node.step);
  else if (event.detail < 2) select(node ? [node.step] : []);
});
