// Tells a page when something that it shows has changed. All tabs of a tenant share one stream, held by
// signals-worker.js, since a browser allows a site only six connections.

import { tenant } from "./tenant.js";

// The server speaks every 5 s. A phone may end a worker without notice.
const silence = 15_000;

/** @type {{postMessage(topic: string): void} | undefined} */
let port;
let topic = "";
let listener = () => {};
let watchdog = 0;

function start() {
  const script = new URL(`signals-worker.js?tenant=${tenant}`, import.meta.url);
  // Android had no shared workers before 2026.
  const worker = "SharedWorker" in window ? new SharedWorker(script).port : new Worker(script);
  worker.onmessage = (/** @type {MessageEvent<boolean>} */ event) => {
    expectWord();
    if (event.data) listener();
  };
  return worker;
}

function expectWord() {
  clearTimeout(watchdog);
  if (!topic || document.hidden) return;
  watchdog = setTimeout(() => {
    port?.postMessage("");
    port = undefined;
    subscribe();
  }, silence);
}

// A hidden tab listens to nothing. Subscribing again brings a signal, so it catches up when it is shown.
function subscribe() {
  if (topic) port ??= start();
  port?.postMessage(document.hidden ? "" : topic);
  expectWord();
}

/**
 * @param {string} wanted A topic, or "" for none.
 * @param {() => void} onSignal
 */
export function watch(wanted, onSignal) {
  listener = onSignal;
  if (wanted === topic) return;
  topic = wanted;
  subscribe();
}

document.addEventListener("visibilitychange", subscribe);
addEventListener("pagehide", () => port?.postMessage(""));
addEventListener("pageshow", (event) => event.persisted && subscribe());
