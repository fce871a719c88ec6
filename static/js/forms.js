// Sends each form that posts with its page's key, by which the server knows a repeat, and sees that nothing typed is
// lost to a dead network, a lost answer or an ended session.

import { submitConfirmed } from "./dialog.js";
import { request } from "./htmx.js";
import { tenant } from "./tenant.js";
import { keepTyped, readKept, restoreTyped, thisPage, writeKept } from "./typed.js";

export const keyField = "_once";

export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

// A live update draws forms with another key, but a second click on this page must still be a repeat.
let pageKey = document.querySelector(`[name=${keyField}]`)?.getAttribute("value") ?? newKey();
let isReachable = false;

/** @param {string} text It is empty to say nothing. */
function say(text) {
  const toast = document.getElementById("form-notice");
  toast?.replaceChildren(text);
  toast?.toggleAttribute("hidden", !text);
}

const noAnswer = "No answer came, so this may or may not have been done. Send it again as it is: it is done only once.";

/** A server on this computer can be reached without a network, so this is only a reason to ask it first. */
const seemsOffline = () => !navigator.onLine || document.getElementById("offline")?.hidden === false;

/**
 * Stays on the page if the server is out of reach. The browser would show a page of its own.
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} submitter
 */
async function sendIfReachable(form, submitter) {
  const { status } = await request("/healthz", {}, 10);
  if (status === 0) {
    say("Nothing was sent, because the server is out of reach. Try again when it is back.");
    return;
  }
  isReachable = true;
  if (submitter?.isConnected ?? true) submitConfirmed(form, submitter);
  isReachable = false;
}

// The window hears of an event last, when each script that sends a form by itself has prevented it.
addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || form.method !== "post" || event.defaultPrevented) return;
  say("");
  if (!isReachable && seemsOffline()) {
    event.preventDefault();
    sendIfReachable(form, event.submitter);
    return;
  }
  form.querySelector(`[name=${keyField}]`)?.setAttribute("value", pageKey);
  if (new URL(form.action).pathname === "/sign-out") writeKept(null);
  else if (tenant !== "0") keepTyped(form, { key: pageKey });
});

/** Takes up what the page before has kept. Signing in, and an error's page, pass it on. */
function resume() {
  const kept = readKept();
  if (!kept) return;
  if (tenant === "0") {
    writeKept({ ...kept, key: undefined, signedOut: kept.signedOut || location.pathname === "/sign-in" });
    return;
  }
  writeKept(null);
  if (kept.page !== thisPage()) return;
  const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  const isAnswer = "answersForm" in document.documentElement.dataset || navigation.redirectCount > 0;
  if (kept.key && !isAnswer) {
    pageKey = kept.key;
    restoreTyped(kept, true);
    say(noAnswer);
  } else if (kept.signedOut || navigation.type === "back_forward") {
    restoreTyped(kept, false);
  }
}

// The browser may bring a page back as it was left. If its form was answered, sending that again is a new action.
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  if (readKept()?.key === pageKey) say(noAnswer);
  else pageKey = newKey();
});

resume();
