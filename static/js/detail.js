// <row-detail src="…" stamp="…"> holds what an opened row shows. It loads src once the row is open, and again
// whenever stamp changes. Each answer is morphed in, so the page that the reader is on and the rows they opened stay.
// Updates of the page never open or close a row, so the attribute reveal is how the server opens one.
// Inside it, a button with data-page="…" turns to that address, and one with data-back turns back.

import { morph, request } from "./htmx.js";

const retryAfter = 2000;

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
    const { status, text } = await request(url);
    const answered = status !== 0 && status !== 401;
    if (answered) await morph(this, text);
    else this.#explain(status);
    if (answered && status !== 500) this.#shown = wanted;
    this.#loading = false;
    if (this.#shown === wanted) this.refresh();
    else setTimeout(() => this.isConnected && this.refresh(), retryAfter);
  }

  /**
   * Says why a row is empty. What it has loaded before stays.
   * @param {number} status
   */
  #explain(status) {
    if (this.#shown || this.previousElementSibling instanceof RowDetail) return;
    const message = document.createElement("p");
    message.className = "help";
    message.textContent =
      status === 401
        ? "Your session has ended. Reload the page to sign in again."
        : "The server is out of reach. This row fills by itself when it is back.";
    this.replaceChildren(message);
  }
}

customElements.define("row-detail", RowDetail);

document.addEventListener(
  "toggle",
  (event) => {
    if (!(event.target instanceof HTMLDetailsElement)) return;
    for (const detail of event.target.querySelectorAll(":scope > * > row-detail")) {
      if (detail instanceof RowDetail) detail.refresh();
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
