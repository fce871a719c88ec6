// <graph-view key="…"> pans and zooms a graph. Until the reader does so themselves, it keeps the graph in view.

import { drag } from "./drag.js";
import { directions, GraphNode, nodeAround, nodeTowards } from "./node.js";

const [minZoom, maxZoom, readableZoom] = [0.02, 2, 0.68];
// Room around a graph for the tools, and on its right for the ports' labels.
const [margin, portRoom, dotGap] = [32, 72, 20];

/** @typedef {{x: number, y: number, zoom: number}} Camera */

export class GraphView extends HTMLElement {
  /** @type {Camera} */
  #camera = { x: 0, y: 0, zoom: 1 };
  #steered = false;
  #shown = { key: "", layout: "", current: "" };
  /** @type {Map<number, PointerEvent>} */
  #pointers = new Map();
  /** @type {AbortController | undefined} */
  #connection;

  connectedCallback() {
    this.#connection = new AbortController();
    const options = { signal: this.#connection.signal };
    this.addEventListener("pointerdown", (event) => this.#pan(event), options);
    this.addEventListener("wheel", (event) => this.#wheel(event), { ...options, passive: false });
    this.addEventListener("keydown", (event) => this.#key(event), options);
    this.addEventListener(
      "click",
      (event) => event.target instanceof Element && this.command(event.target.closest("button")?.dataset.command),
      options,
    );
    this.addEventListener(
      "focusin",
      (event) => event.target instanceof Element && event.target.matches(":focus-visible") && this.reveal(nodeAround(event.target)),
      options,
    );
    document.addEventListener("morphed", () => this.#update(false), options);
    addEventListener("pagehide", () => this.#remember(), options);
    new ResizeObserver(() => this.#update(true)).observe(this);
  }

  disconnectedCallback() {
    this.#remember();
    this.#connection?.abort();
  }

  get nodes() {
    return [...this.querySelectorAll("graph-node")].filter((node) => node instanceof GraphNode);
  }

  get zoom() {
    return this.#camera.zoom;
  }

  /** @param {{clientX: number, clientY: number}} event */
  pointAt({ clientX, clientY }) {
    const { left, top } = this.getBoundingClientRect();
    return { x: (clientX - left - this.#camera.x) / this.zoom, y: (clientY - top - this.#camera.y) / this.zoom };
  }

  /** Keeps the view as it is from now on. */
  hold() {
    this.#steered = true;
  }

  /** @param {string | undefined} name */
  command(name) {
    const middle = { x: this.clientWidth / 2, y: this.clientHeight / 2 };
    if (name === "zoom-in") this.#zoomAt(middle, 1.25);
    if (name === "zoom-out") this.#zoomAt(middle, 0.8);
    if (name === "fit") this.#fit(minZoom);
    if (name === "arrange") this.#steered = false;
  }

  /** @param {GraphNode | null | undefined} node */
  reveal(node) {
    if (!node) return;
    const [{ x, y, zoom }, box] = [this.#camera, node.box];
    /** @type {(at: number, from: number, length: number, room: number) => number} */
    const within = (at, from, length, room) => Math.max(Math.min(at, room - margin - (from + length) * zoom), margin - from * zoom);
    this.#look({
      zoom,
      x: within(x, box.x, box.width + portRoom, this.clientWidth),
      y: within(y, box.y - margin, box.height + 2 * margin, this.clientHeight),
    });
  }

  /** @param {boolean} resized */
  #update(resized) {
    if (!this.isConnected || this.clientWidth === 0) return;
    const [before, nodes] = [this.#shown, this.nodes];
    const current = nodes.find((node) => node.card.getAttribute("aria-current") === "true");
    const layout = nodes.map((node) => `${node.box.x} ${node.box.y}`).join();
    this.#shown = { key: `view ${this.getAttribute("key")}`, layout, current: current?.step ?? "" };
    if (before.key !== this.#shown.key) this.#recall(before.key);
    const changed = resized || before.key !== this.#shown.key || before.layout !== layout;
    if (changed && !this.#steered) this.#fit(readableZoom);
    const busiest = nodes.find((node) => /failed|waiting|running/.test(node.dataset.tone ?? ""));
    if (resized || before.current !== this.#shown.current || (changed && !this.#steered))
      this.reveal(current ?? (this.#steered ? null : busiest));
  }

  /** @param {string} earlierKey */
  #recall(earlierKey) {
    if (earlierKey) this.#remember(earlierKey);
    const camera = sessionStorage.getItem(this.#shown.key);
    this.#steered = camera !== null;
    if (camera) this.#look(JSON.parse(camera));
  }

  #remember(key = this.#shown.key) {
    if (this.#steered) sessionStorage.setItem(key, JSON.stringify(this.#camera));
    else sessionStorage.removeItem(key);
  }

  /** @param {number} smallest A graph that needs a smaller zoom is shown from its start. */
  #fit(smallest) {
    const boxes = this.nodes.map((node) => node.box);
    const [left, top] = [Math.min(...boxes.map((b) => b.x)), Math.min(...boxes.map((b) => b.y))];
    const width = Math.max(...boxes.map((b) => b.x + b.width)) + (boxes.length > 1 ? portRoom : 0) - left;
    const height = Math.max(...boxes.map((b) => b.y + b.height)) - top;
    const [wide, high] = [this.clientWidth - 2 * margin, this.clientHeight - 3 * margin];
    const zoom = Math.max(Math.min(wide / width, high / height, 1), smallest);
    const middle = height * zoom > high ? boxes[0].y + boxes[0].height / 2 : top + height / 2;
    this.#steered = smallest === minZoom && zoom < readableZoom;
    this.#look({ zoom, x: margin + Math.max((wide - width * zoom) / 2, 0) - left * zoom, y: this.clientHeight / 2 - middle * zoom });
  }

  /** @param {Camera} camera */
  #look(camera) {
    this.#camera = camera;
    const [dots, world] = this.querySelectorAll(":scope > div");
    if (!(dots instanceof HTMLElement && world instanceof HTMLElement)) return;
    const [x, y, gap] = [Math.round(camera.x), Math.round(camera.y), Math.round(dotGap * Math.max(camera.zoom, 0.7))];
    Object.assign(world.style, { transform: `translate(${x}px, ${y}px) scale(${camera.zoom})`, visibility: "visible" });
    Object.assign(dots.style, { translate: `${x % gap}px ${y % gap}px`, backgroundSize: `${gap}px ${gap}px` });
  }

  /**
   * @param {{x: number, y: number}} at The point of the view that stays where it is.
   * @param {number} factor
   */
  #zoomAt(at, factor) {
    const { x, y, zoom } = this.#camera;
    const by = Math.min(Math.max(zoom * factor, minZoom), maxZoom) / zoom;
    this.hold();
    this.#look({ zoom: zoom * by, x: at.x - (at.x - x) * by, y: at.y - (at.y - y) * by });
  }

  /**
   * @param {number} dx
   * @param {number} dy
   */
  shift(dx, dy) {
    this.hold();
    this.#look({ ...this.#camera, x: this.#camera.x + dx, y: this.#camera.y + dy });
  }

  /** @param {{clientX: number, clientY: number}} event */
  #local({ clientX, clientY }) {
    const { left, top } = this.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  }

  /** @param {PointerEvent} press With a second finger, it is a pinch. */
  async #pan(press) {
    if (press.button > 1 || (press.target instanceof Element && press.target.closest("button"))) return;
    this.#pointers.set(press.pointerId, press);
    await drag(press, (event) => {
      const last = this.#pointers.get(event.pointerId) ?? event;
      const other = [...this.#pointers.values()].find((pointer) => pointer !== last);
      /** @param {PointerEvent} finger */
      const spread = (finger) => Math.hypot(finger.clientX - (other?.clientX ?? 0), finger.clientY - (other?.clientY ?? 0)) || 1;
      if (other) this.#zoomAt(this.#local(other), spread(event) / spread(last));
      else this.shift(event.clientX - last.clientX, event.clientY - last.clientY);
      this.#pointers.set(event.pointerId, event);
      this.classList.add("panning");
    });
    this.#pointers.delete(press.pointerId);
    this.classList.remove("panning");
  }

  /** @param {WheelEvent} event A pinch on a trackpad comes as one with ctrlKey. */
  #wheel(event) {
    const zooms = event.ctrlKey || event.metaKey;
    if (!zooms && !this.matches(".editable") && Math.abs(event.deltaY) >= Math.abs(event.deltaX)) return;
    event.preventDefault();
    if (zooms) this.#zoomAt(this.#local(event), Math.exp(Math.min(Math.max(-event.deltaY, -30), 30) / 120));
    else this.shift(-event.deltaX, -event.deltaY);
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    const from = nodeAround(event.target);
    if (!from || !directions[event.key] || event.shiftKey || event.altKey || event.metaKey) return;
    event.preventDefault();
    nodeTowards(from, this.nodes, directions[event.key])?.card.focus({ preventScroll: true });
  }
}

customElements.define("graph-view", GraphView);
