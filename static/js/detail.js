// <row-detail src="…" stamp="…"> holds what an opened row shows. It loads src once the row is open, and again
// whenever stamp changes. Each answer is morphed in, so the page that the reader is on and the rows they opened stay.
// Updates of the page never open or close a row, so the attribute reveal is how the server opens one.
// Inside it, a button with data-page="…" turns to that address, and one with data-back turns back.

import { htmx } from "./htmx.js";

class RowDetail extends HTMLElement {
  static observedAttributes = ["src", "stamp", "reveal"];
  /** @type {string[]} */
  #pages = [];
  #shown = "";
  #loading = false;

  /**
   * @param {string} name
   * @param {string | null} _before
   * @param {string | null} now
   */
  attributeChangedCallback(name, _before, now) {
    // A morph sets the attributes one by one, and may not have placed the element yet.
    queueMicrotask(() => {
      if (name === "reveal" && now !== null) this.closest("details")?.setAttribute("open", "");
      this.refresh();
    });
  }

  /** @param {string | null} page An address, or null for the one before. */
  turn(page) {
    if (page) this.#pages.push(page);
    else this.#pages.pop();
    this.refresh();
  }

  async refresh() {
    const url = this.#pages.at(-1) ?? this.getAttribute("src") ?? "";
    const wanted = `${url} ${this.getAttribute("stamp")}`;
    if (this.#loading || wanted === this.#shown || !this.closest("details")?.open) return;
    this.#loading = true;
    this.#shown = wanted;
    try {
      await htmx.ajax("GET", url, { source: this, target: this, swap: "innerMorph" });
    } finally {
      this.#loading = false;
    }
    this.refresh();
  }

  /** Opening the row again is the way to repeat a request that got no answer. */
  reopen() {
    if (!this.hasChildNodes() && !this.#loading) this.#shown = "";
    this.refresh();
  }
}

customElements.define("row-detail", RowDetail);

document.addEventListener(
  "toggle",
  (event) => {
    if (!(event.target instanceof HTMLDetailsElement)) return;
    for (const detail of event.target.querySelectorAll(":scope > * > row-detail")) {
      if (detail instanceof RowDetail) detail.reopen();
    }
  },
  { capture: true },
);

document.addEventListener("click", (event) => {
  const button = event.target instanceof Element ? event.target.closest("[data-page], [data-back]") : null;
  const detail = button?.closest("row-detail");
  if (button && detail instanceof RowDetail) detail.turn(button.getAttribute("data-page"));
});

// A link to a row, such as a node of the graph, opens it.
/** @param {string} hash */
function openRow(hash) {
  if (hash.startsWith("#visit-")) document.getElementById(hash.slice(1))?.setAttribute("open", "");
}

openRow(location.hash);
document.addEventListener("click", (event) => {
  if (event.target instanceof Element && !event.defaultPrevented) openRow(event.target.closest("a")?.hash ?? "");
});
