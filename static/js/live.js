// <live-region topic="…"> reads its part of the page again whenever its topic is signalled.
// While it holds an element with data-ticks, it also does so as time passes.

import { livePart, morph, pause, request } from "./htmx.js";
import { watch } from "./signals.js";

export class LiveRegion extends HTMLElement {
  #stale = false;
  #reading = false;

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
      const [began, page] = [performance.now(), location.search];
      const { status, text } = await request(livePart(location.href));
      if (status === 401) location.reload();
      else if (status !== 0 && page === location.search) await morph(this, text);
      // A busy page leaves the server, and the reader, at least as much time as it takes. A list can wait longer than a run.
      await pause(Math.max(performance.now() - began, this.getAttribute("topic") === "runs" ? 300 : 0));
    }
    this.#reading = false;
  }
}

customElements.define("live-region", LiveRegion);
