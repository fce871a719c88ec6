// When its session has ended, a page leads to the sign-in page and back, and keeps what was typed.

import { isEdited, loadSavedForms, namedForms, saveForms } from "./form-storage.js";
import { pinToTenant } from "./tenant.js";

function signInAddress() {
  const next = pinToTenant(location.pathname + location.search);
  return `/sign-in?${new URLSearchParams({ next })}`;
}

let hasEnded = false;

/** @param {HTMLFormElement} form The one that could not be sent. */
export function signInAndReturn(form) {
  saveForms(form, { signedOut: true });
  location.assign(signInAddress());
}

/**
 * Reloads the page if the session has ended, which leads to the sign-in page. A page with an edited form stays, and
 * shows a link there. The link goes away again if the person signs in from another tab.
 * @param {boolean} ended
 */
export function showSessionEnded(ended) {
  hasEnded = ended;
  const stays = ended && [...namedForms().values()].some(isEdited);
  document.getElementById("session-ended")?.toggleAttribute("hidden", !stays);
  document.getElementById("resume-session")?.setAttribute("href", signInAddress());
  if (ended && !stays) location.reload();
}

addEventListener("pagehide", () => {
  if (hasEnded && !loadSavedForms()) saveForms(null, { signedOut: true });
});
