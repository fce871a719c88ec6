// Submits each POST form with its page's key, by which the server recognises a repeat. It also makes sure that
// nothing typed is lost when the network is down, an answer goes missing or the session has ended.

import { submitConfirmed } from "./dialog.js";
import { loadSavedForms, pageIdentity, restoreForms, saveForms, storeSavedForms } from "./form-storage.js";
import { request } from "./htmx.js";
import { tenant } from "./tenant.js";

export const keyField = "_once";

export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

// A live update draws forms with another key, but a second click on this page must still be a repeat.
let pageKey = document.querySelector(`[name=${keyField}]`)?.getAttribute("value") ?? newKey();
let isKnownReachable = false;

/** @param {string} text An empty text hides the notice. */
function showNotice(text) {
  const toast = document.getElementById("form-notice");
  toast?.replaceChildren(text);
  toast?.toggleAttribute("hidden", !text);
}

const noAnswerMessage =
  "No answer came, so this may or may not have been done. Send it again as it is: it is done only once.";

/** A server on this computer can be reached without a network, so this is only a reason to check first. */
const seemsOffline = () => !navigator.onLine || document.getElementById("offline")?.hidden === false;

/**
 * Submits a form only if the server answers. Otherwise the browser would replace the page with its error page.
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} submitter
 */
async function submitIfReachable(form, submitter) {
  const { status } = await request("/healthz", {}, 10);
  if (status === 0) {
    showNotice("Nothing was sent, because the server is out of reach. Try again when it is back.");
    return;
  }
  isKnownReachable = true;
  if (submitter?.isConnected ?? true) submitConfirmed(form, submitter);
  isKnownReachable = false;
}

// The event reaches the window last, so any script that sends the form itself has already prevented the default.
addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || form.method !== "post" || event.defaultPrevented) return;
  showNotice("");
  if (!isKnownReachable && seemsOffline()) {
    event.preventDefault();
    submitIfReachable(form, event.submitter);
    return;
  }
  form.querySelector(`[name=${keyField}]`)?.setAttribute("value", pageKey);
  if (new URL(form.action).pathname === "/sign-out") storeSavedForms(null);
  else if (tenant !== "0") saveForms(form, { key: pageKey });
});

/** Restores the forms that the previous page saved. The sign-in page and error pages pass them on to the next page. */
function resumeSavedForms() {
  const saved = loadSavedForms();
  if (!saved) return;
  if (tenant === "0") {
    storeSavedForms({ ...saved, key: undefined, signedOut: saved.signedOut || location.pathname === "/sign-in" });
    return;
  }
  storeSavedForms(null);
  if (saved.page !== pageIdentity()) return;
  const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  const isAnswer = "answersForm" in document.documentElement.dataset || navigation.redirectCount > 0;
  if (saved.key && !isAnswer) {
    pageKey = saved.key;
    restoreForms(saved, { withHidden: true });
    showNotice(noAnswerMessage);
  } else if (saved.signedOut || navigation.type === "back_forward") {
    restoreForms(saved, { withHidden: false });
  }
}

// The browser may bring a page back as it was left. If its form was answered, sending that again is a new action.
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  if (loadSavedForms()?.key === pageKey) showNotice(noAnswerMessage);
  else pageKey = newKey();
});

resumeSavedForms();
