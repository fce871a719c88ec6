// <live-region topic="…"> reads its part of the page again whenever its topic is signalled.
// While it holds an element with data-ticks, it also does so every two seconds.

import { liveURL, morph, request, sleep } from "./htmx.js";
import { showSessionEnded } from "./session.js";
import { watch } from "./signals.js";
import { pageAddress } from "./tenant.js";

export class LiveRegion extends HTMLElement {
  #isStale = false;
  #isRefreshing = false;
  #shownAddress = pageAddress();

  connectedCallback() {
    watch(this.getAttribute("topic") ?? "", () => this.refresh());
    setInterval(() => {
      if (!document.hidden && this.querySelector("[data-ticks]")) this.refresh();
    }, 2000);
  }

  async refresh() {
    this.#isStale = true;
    if (this.#isRefreshing) return;
    this.#isRefreshing = true;
    while (this.#isStale) {
      this.#isStale = false;
      const began = performance.now();
      const page = pageAddress();
      const { status, text } = await request(liveURL(location.href));
      // A 401 with a text is for someone who is signed in, and has lost access. The whole page says why.
      if (status === 401 && text) location.reload();
      else if (status !== 0) showSessionEnded(status === 401);
      if (status !== 0 && status !== 401 && page === pageAddress()) await this.#show(page, status, text);
      if (status === 0) {
        this.#isStale = true;
        await sleep(1000);
      }
      // Resting for as long as the update took keeps a busy page from hogging the server and the browser.
      // A list of runs is less urgent than one run, so it always rests a while.
      const minRestMs = this.getAttribute("topic") === "runs" ? 300 : 0;
      await sleep(Math.max(performance.now() - began, minRestMs));
    }
    this.#isRefreshing = false;
  }

  /**
   * Morphs an answer in. Lists keep their rows in place, unless a filter has changed or the answer is an error.
   * @param {string} page
   * @param {number} status
   * @param {string} text
   */
  async #show(page, status, text) {
    const releasesLists = page !== this.#shownAddress || status !== 200;
    this.#shownAddress = page;
    await morph(this, text, releasesLists ? () => true : undefined);
  }
}

customElements.define("live-region", LiveRegion);
