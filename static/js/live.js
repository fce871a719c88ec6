// <live-region topic="…"> reads its part of the page again whenever its topic is signalled.
// While it holds an element with data-ticks, it also does so as time passes.

import { livePart, morph, pause, request } from "./htmx.js";
import { showSessionEnded } from "./session.js";
import { watch } from "./signals.js";
import { pageAddress } from "./tenant.js";

export class LiveRegion extends HTMLElement {
  #stale = false;
  #reading = false;
  #shown = pageAddress();

  connectedCallback() {
    watch(this.getAttribute("topic") ?? "", () => this.refresh());
    setInterval(() => !document.hidden && this.querySelector("[data-ticks]") && this.refresh(), 2000);
  }

  async refresh() {
    this.#stale = true;
    if (this.#reading) return;
    this.#reading = true;
    while (this.#stale) {
      this.#stale = false;
      const [began, page] = [performance.now(), pageAddress()];
      const { status, text } = await request(livePart(location.href));
      // A 401 with a text is for someone who is signed in, and has lost access. The whole page says why.
      if (status === 401 && text) location.reload();
      else if (status !== 0) showSessionEnded(status === 401);
      if (status !== 0 && status !== 401 && page === pageAddress()) await this.#show(page, status, text);
      if (status === 0) {
        this.#stale = true;
        await pause(1000);
      }
      // A busy page leaves the server, and the reader, at least as much time as it takes. A list can wait longer than a run.
      await pause(Math.max(performance.now() - began, this.getAttribute("topic") === "runs" ? 300 : 0));
    }
    this.#reading = false;
  }

  /**
   * Lists hold still, unless the reader has changed a filter or the answer is an error.
   * @param {string} page
   * @param {number} status
   * @param {string} text
   */
  async #show(page, status, text) {
    const replaces = page !== this.#shown || status !== 200;
    this.#shown = page;
    await morph(this, text, replaces ? () => true : undefined);
  }
}

customElements.define("live-region", LiveRegion);
