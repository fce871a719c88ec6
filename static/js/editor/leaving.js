// Asks before the editor is left, if leaving would lose an edit.

import { askToConfirm } from "../dialog.js";
import { failedEdits } from "./failed-edits.js";
import { currentAddress, isStuck, pendingEdits, refresh, untilSent } from "./outbox.js";
import { editor } from "./page.js";

/** A single edit that was sent this recently is safe, because a browser finishes its request after the page is gone. */
const inFlightMs = 2000;

let agreedToLeave = false;
let pendingSince = 0;

editor.addEventListener("sync", () => {
  if (pendingEdits.length === 0) pendingSince = 0;
  else pendingSince ||= performance.now();
});

function wouldLoseEdits() {
  if (failedEdits.some((edit) => edit.control) || pendingEdits.length > 1) return true;
  if (pendingEdits.length === 0) return false;
  return isStuck() || !navigator.onLine || performance.now() - pendingSince > inFlightMs;
}

/** @param {string} url */
export async function leave(url) {
  await untilSent();
  const warning =
    pendingEdits.length > 0
      ? "Your latest changes have not reached the server. They are sent only if you open this editor again in this tab."
      : "Some of your changes were not made. They are listed at the top of the editor.";
  if (wouldLoseEdits() && !(await askToConfirm(`${warning} Leave now?`, "Leave"))) return;
  agreedToLeave = true;
  location.assign(url);
}

editor.addEventListener("saved", async (event) => {
  await leave(/** @type {CustomEvent<string>} */ (event).detail);
  if (!agreedToLeave) refresh();
});

const signIn = document.getElementById("sign-in-again");

editor.addEventListener("sync", () => {
  signIn?.setAttribute("href", `/sign-in?${new URLSearchParams({ next: currentAddress() })}`);
});

signIn?.addEventListener("click", () => {
  agreedToLeave = true;
});

addEventListener("beforeunload", (event) => {
  if (wouldLoseEdits() && !agreedToLeave) event.preventDefault();
});
