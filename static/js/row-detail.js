// <row-detail src="…" stamp="…"> holds the content of an expandable row. It loads src once the row is open, and again
// whenever stamp changes. Each answer is morphed in, so the reader keeps their page and their open rows.
// A live update never opens or closes a row, so the server sets the attribute reveal to open one.
// Inside the element, a button with data-page="…" goes to that address, and one with data-back goes back.

import { morph, request } from "./htmx.js";

const retryMs = 2000;

class RowDetail extends HTMLElement {
  static observedAttributes = ["src", "stamp", "reveal"];
  /** @type {string[]} The addresses that the reader has paged to. The last is the current one. */
  #pages = [];
  /** The address and stamp of the content that is shown. */
  #shown = "";
  #loading = false;

  /**
   * @param {string} name
   * @param {string | null} _oldValue
   * @param {string | null} newValue
   */
  attributeChangedCallback(name, _oldValue, newValue) {
    // A morph sets the attributes one by one, and may not have placed the element yet.
    queueMicrotask(() => {
      if (name === "reveal" && newValue !== null) this.closest("details")?.setAttribute("open", "");
      this.refresh();
    });
  }

  /** @param {string | null} page An address, or null to go back. */
  turnPage(page) {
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
    else this.#explainFailure(status);
    if (answered && status !== 500) this.#shown = wanted;
    this.#loading = false;
    // The address or the stamp may have changed during the request.
    if (this.#shown === wanted) this.refresh();
    else setTimeout(() => this.isConnected && this.refresh(), retryMs);
  }

  /**
   * Says why a row is empty. A row that has loaded before keeps its content.
   * @param {number} status
   */
  #explainFailure(status) {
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
  if (button && detail instanceof RowDetail) detail.turnPage(button.getAttribute("data-page"));
});

/**
 * Opens the row that a link leads to. A node of the graph is such a link.
 * @param {string} hash
 */
function openRow(hash) {
  if (hash.startsWith("#visit-")) document.getElementById(hash.slice(1))?.setAttribute("open", "");
}

openRow(location.hash);
document.addEventListener("click", (event) => {
  if (event.target instanceof Element && !event.defaultPrevented) openRow(event.target.closest("a")?.hash ?? "");
});
