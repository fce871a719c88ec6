// Tells a page when something that it shows has changed. All tabs of a tenant share one stream, held by
// signals-worker.js, since a browser allows a site only six connections.

import { tenant } from "./tenant.js";

/** The server sends something every 5 s. A longer silence means that the worker is gone, as happens on phones. */
const maxSilenceMs = 15_000;

/** @type {{postMessage(topic: string): void} | undefined} */
let port;
let topic = "";
let listener = () => {};
let watchdog = 0;

function startWorker() {
  const script = new URL(`signals-worker.js?tenant=${tenant}`, import.meta.url);
  // Android had no shared workers before 2026.
  const worker = "SharedWorker" in window ? new SharedWorker(script).port : new Worker(script);
  worker.onmessage = (/** @type {MessageEvent<boolean>} */ event) => {
    resetWatchdog();
    if (event.data) listener();
  };
  return worker;
}

function resetWatchdog() {
  clearTimeout(watchdog);
  if (!topic || document.hidden) return;
  watchdog = setTimeout(() => {
    port?.postMessage("");
    port = undefined;
    subscribe();
  }, maxSilenceMs);
}

// A hidden tab listens to nothing. Subscribing again brings a signal, so it catches up when it is shown.
function subscribe() {
  if (topic) port ??= startWorker();
  port?.postMessage(document.hidden ? "" : topic);
  resetWatchdog();
}

/**
 * Calls onSignal whenever a topic is signalled. A page watches one topic, so this replaces any earlier call.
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
addEventListener("pageshow", (event) => {
  if (event.persisted) subscribe();
});
