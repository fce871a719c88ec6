// <graph-view key="…"> pans and zooms a graph. Until the reader does so themselves, it keeps the graph in view.

import { drag } from "./drag.js";
import { closestNode, directions, GraphNode, nodeTowards } from "./node.js";

const minZoom = 0.02;
const maxZoom = 2;
const readableZoom = 0.68;
/** The margin leaves room for the tools around a graph. */
const margin = 32;
/** The labels of a node's ports need this much room on its right. */
const portRoom = 72;
/** The dots of the background are this far apart. */
const dotGap = 20;

/** @typedef {{x: number, y: number, zoom: number}} Camera */

/**
 * Returns the distance between two pointers. It is never 0, so that it can be a divisor.
 * @param {PointerEvent} a
 * @param {PointerEvent} b
 */
const distance = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) || 1;

/** @type {(value: number, min: number, max: number) => number} */
const clamp = (value, min, max) => Math.min(Math.max(value, min), max);

export class GraphView extends HTMLElement {
  /** @type {Camera} */
  #camera = { x: 0, y: 0, zoom: 1 };
  /** It is true once the reader has panned or zoomed. The camera then no longer follows the graph. */
  #isManual = false;
  #shown = { key: "", layout: "", current: "" };
  /** @type {Map<number, PointerEvent>} */
  #pointers = new Map();
  /** @type {AbortController | undefined} */
  #listeners;

  connectedCallback() {
    this.#listeners = new AbortController();
    const options = { signal: this.#listeners.signal };
    this.addEventListener("pointerdown", (event) => this.#onPointerDown(event), options);
    this.addEventListener("wheel", (event) => this.#onWheel(event), { ...options, passive: false });
    this.addEventListener("keydown", (event) => this.#onKeyDown(event), options);
    this.addEventListener("click", (event) => this.#onClick(event), options);
    this.addEventListener("focusin", (event) => this.#onFocusIn(event), options);
    document.addEventListener("morphed", () => this.#update(false), options);
    addEventListener("pagehide", () => this.#saveCamera(), options);
    new ResizeObserver(() => this.#update(true)).observe(this);
  }

  disconnectedCallback() {
    this.#saveCamera();
    this.#listeners?.abort();
  }

  get nodes() {
    return [...this.querySelectorAll("graph-node")].filter((node) => node instanceof GraphNode);
  }

  get zoom() {
    return this.#camera.zoom;
  }

  /**
   * Returns a pointer's position in the graph's coordinates.
   * @param {{clientX: number, clientY: number}} event
   */
  pointAt(event) {
    const { x, y } = this.#viewPoint(event);
    return { x: (x - this.#camera.x) / this.zoom, y: (y - this.#camera.y) / this.zoom };
  }

  /** Stops the camera from following the graph. */
  keepCamera() {
    this.#isManual = true;
  }

  /** @param {string | undefined} name */
  command(name) {
    const middle = { x: this.clientWidth / 2, y: this.clientHeight / 2 };
    if (name === "zoom-in") this.#zoomAt(middle, 1.25);
    if (name === "zoom-out") this.#zoomAt(middle, 0.8);
    if (name === "fit") this.#fit(minZoom);
    if (name === "arrange") this.#isManual = false;
  }

  /**
   * Pans as little as is needed to bring a node into view.
   * @param {GraphNode | null | undefined} node
   */
  reveal(node) {
    if (!node) return;
    const { x, y, zoom } = this.#camera;
    const { box } = node;
    /** @type {(offset: number, start: number, length: number, viewLength: number) => number} */
    const clampOffset = (offset, start, length, viewLength) => {
      const lowest = margin - start * zoom;
      const highest = viewLength - margin - (start + length) * zoom;
      return Math.max(Math.min(offset, highest), lowest);
    };
    this.#setCamera({
      zoom,
      x: clampOffset(x, box.x, box.width + portRoom, this.clientWidth),
      y: clampOffset(y, box.y - margin, box.height + 2 * margin, this.clientHeight),
    });
  }

  /** @param {boolean} resized */
  #update(resized) {
    if (!this.isConnected || this.clientWidth === 0) return;
    const before = this.#shown;
    const nodes = this.nodes;
    const current = nodes.find((node) => node.card.getAttribute("aria-current") === "true");
    const layout = nodes.map((node) => `${node.box.x} ${node.box.y}`).join();
    this.#shown = { key: `view ${this.getAttribute("key")}`, layout, current: current?.step ?? "" };
    if (before.key !== this.#shown.key) this.#restoreCamera(before.key);
    const changed = resized || before.key !== this.#shown.key || before.layout !== layout;
    const refits = changed && !this.#isManual;
    if (refits) this.#fit(readableZoom);
    const active = nodes.find((node) => /failed|waiting|running/.test(node.dataset.tone ?? ""));
    if (resized || refits || before.current !== this.#shown.current) {
      this.reveal(current ?? (this.#isManual ? null : active));
    }
  }

  /** @param {string} previousKey */
  #restoreCamera(previousKey) {
    if (previousKey) this.#saveCamera(previousKey);
    const camera = sessionStorage.getItem(this.#shown.key);
    this.#isManual = camera !== null;
    if (camera) this.#setCamera(JSON.parse(camera));
  }

  #saveCamera(key = this.#shown.key) {
    if (this.#isManual) sessionStorage.setItem(key, JSON.stringify(this.#camera));
    else sessionStorage.removeItem(key);
  }

  /**
   * Zooms and centres to show the whole graph. One that needs less than lowestZoom is shown from its start.
   * @param {number} lowestZoom
   */
  #fit(lowestZoom) {
    const boxes = this.nodes.map((node) => node.box);
    const left = Math.min(...boxes.map((box) => box.x));
    const top = Math.min(...boxes.map((box) => box.y));
    const right = Math.max(...boxes.map((box) => box.x + box.width)) + (boxes.length > 1 ? portRoom : 0);
    const bottom = Math.max(...boxes.map((box) => box.y + box.height));
    const width = right - left;
    const height = bottom - top;
    const viewWidth = this.clientWidth - 2 * margin;
    const viewHeight = this.clientHeight - 3 * margin;
    const zoom = Math.max(Math.min(viewWidth / width, viewHeight / height, 1), lowestZoom);
    const spareWidth = Math.max(viewWidth - width * zoom, 0);
    const middleY = height * zoom > viewHeight ? boxes[0].y + boxes[0].height / 2 : top + height / 2;
    // If the reader asked to see all of a large graph, the next update must not zoom back in.
    this.#isManual = lowestZoom === minZoom && zoom < readableZoom;
    this.#setCamera({ zoom, x: margin + spareWidth / 2 - left * zoom, y: this.clientHeight / 2 - middleY * zoom });
  }

  /** @param {Camera} camera */
  #setCamera(camera) {
    this.#camera = camera;
    const [dots, world] = this.querySelectorAll(":scope > div");
    if (!(dots instanceof HTMLElement && world instanceof HTMLElement)) return;
    const x = Math.round(camera.x);
    const y = Math.round(camera.y);
    const gap = Math.round(dotGap * Math.max(camera.zoom, 0.7));
    world.style.transform = `translate(${x}px, ${y}px) scale(${camera.zoom})`;
    world.style.visibility = "visible";
    dots.style.translate = `${x % gap}px ${y % gap}px`;
    dots.style.backgroundSize = `${gap}px ${gap}px`;
  }

  /**
   * @param {{x: number, y: number}} at The point of the view that stays where it is.
   * @param {number} factor
   */
  #zoomAt(at, factor) {
    const { x, y, zoom } = this.#camera;
    const ratio = clamp(zoom * factor, minZoom, maxZoom) / zoom;
    this.keepCamera();
    this.#setCamera({ zoom: zoom * ratio, x: at.x - (at.x - x) * ratio, y: at.y - (at.y - y) * ratio });
  }

  /**
   * @param {number} dx
   * @param {number} dy
   */
  panBy(dx, dy) {
    this.keepCamera();
    this.#setCamera({ ...this.#camera, x: this.#camera.x + dx, y: this.#camera.y + dy });
  }

  /**
   * Returns a pointer's position from the top left corner of this element.
   * @param {{clientX: number, clientY: number}} event
   */
  #viewPoint({ clientX, clientY }) {
    const { left, top } = this.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  }

  /** @param {MouseEvent} event */
  #onClick({ target }) {
    if (target instanceof Element) this.command(target.closest("button")?.dataset.command);
  }

  /** @param {FocusEvent} event */
  #onFocusIn({ target }) {
    if (target instanceof Element && target.matches(":focus-visible")) this.reveal(closestNode(target));
  }

  /**
   * Pans with one pointer, and zooms with two.
   * @param {PointerEvent} press
   */
  async #onPointerDown(press) {
    if (press.button > 1 || (press.target instanceof Element && press.target.closest("button"))) return;
    this.#pointers.set(press.pointerId, press);
    await drag(press, (event) => {
      const last = this.#pointers.get(event.pointerId) ?? event;
      const other = [...this.#pointers.values()].find((pointer) => pointer !== last);
      if (other) this.#zoomAt(this.#viewPoint(other), distance(event, other) / distance(last, other));
      else this.panBy(event.clientX - last.clientX, event.clientY - last.clientY);
      this.#pointers.set(event.pointerId, event);
      this.classList.add("panning");
    });
    this.#pointers.delete(press.pointerId);
    this.classList.remove("panning");
  }

  /** @param {WheelEvent} event A pinch on a trackpad comes as one with ctrlKey. */
  #onWheel(event) {
    const zooms = event.ctrlKey || event.metaKey;
    const scrollsPage = !this.matches(".editable") && Math.abs(event.deltaY) >= Math.abs(event.deltaX);
    if (!zooms && scrollsPage) return;
    event.preventDefault();
    if (zooms) this.#zoomAt(this.#viewPoint(event), Math.exp(clamp(-event.deltaY, -30, 30) / 120));
    else this.panBy(-event.deltaX, -event.deltaY);
  }

  /** @param {KeyboardEvent} event */
  #onKeyDown(event) {
    const from = closestNode(event.target);
    if (!from || !directions[event.key] || event.shiftKey || event.altKey || event.metaKey) return;
    event.preventDefault();
    nodeTowards(from, this.nodes, directions[event.key])?.card.focus({ preventScroll: true });
  }
}

customElements.define("graph-view", GraphView);
