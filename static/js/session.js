// What a page does when its session has ended: it leads to the sign-in page and back, with what was typed.

import { inTenant } from "./tenant.js";
import { isEdited, keepTyped, namedForms, readKept } from "./typed.js";

const signInAddress = () => `/sign-in?${new URLSearchParams({ next: inTenant(location.pathname + location.search) })}`;

let hasEnded = false;

/** @param {HTMLFormElement} form The one that could not be sent. */
export function signInAndReturn(form) {
  keepTyped(form, { signedOut: true });
  location.assign(signInAddress());
}

/**
 * A page in which something is being typed stays, and offers the way. The session may also begin again in another tab.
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
  if (hasEnded && !readKept()) keepTyped(null, { signedOut: true });
});
