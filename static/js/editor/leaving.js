// Leaving the editor asks first while that would leave an edit behind.

import { agreed } from "../dialog.js";
import { currentAddress, isStuck, refresh, settled, waiting } from "./outbox.js";
import { editor } from "./page.js";
import { unmade } from "./unmade.js";

// A lone edit that went out this recently is as good as made: a browser finishes its request after the page has gone.
const inFlight = 2000;

let [agreedToLeave, waitingSince] = [false, 0];

editor.addEventListener("sync", () => {
  waitingSince = waiting.length > 0 ? waitingSince || performance.now() : 0;
});

function isAtRisk() {
  if (unmade.some((edit) => edit.control) || waiting.length > 1) return true;
  return waiting.length === 1 && (isStuck() || !navigator.onLine || performance.now() - waitingSince > inFlight);
}

/** @param {string} url */
export async function leave(url) {
  await settled();
  const question =
    waiting.length > 0
      ? "Your latest changes have not reached the server. They are sent only if you open this editor again in this tab."
      : "Some of your changes were not made. They are listed at the top of the editor.";
  if (isAtRisk() && !(await agreed(`${question} Leave now?`, "Leave"))) return;
  agreedToLeave = true;
  location.assign(url);
}

editor.addEventListener("saved", async (event) => {
  await leave(/** @type {CustomEvent<string>} */ (event).detail);
  if (!agreedToLeave) refresh();
});

const signIn = document.getElementById("sign-in-again");

editor.addEventListener("sync", () => signIn?.setAttribute("href", `/sign-in?${new URLSearchParams({ next: currentAddress() })}`));

signIn?.addEventListener("click", () => {
  agreedToLeave = true;
});

addEventListener("beforeunload", (event) => {
  if (isAtRisk() && !agreedToLeave) event.preventDefault();
});
