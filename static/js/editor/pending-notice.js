// While the server is out of reach, lists the edits that the page can't show by itself, such as a new step.

import { isStuck, pendingEdits } from "./outbox.js";
import { editor } from "./page.js";

const maxListed = 5;
const toast = /** @type {HTMLElement} */ (document.getElementById("waiting"));

/** @param {import("./outbox.js").Edit} edit */
function describe(edit) {
  const name = pendingEdits.findLast((other) => other.after === edit.key)?.text;
  return name ? `${edit.label} “${name}”` : edit.label;
}

editor.addEventListener("sync", () => {
  const labels = isStuck() ? pendingEdits.filter((edit) => !edit.control && edit.op !== "move").map(describe) : [];
  const more = labels.length > maxListed ? ` and ${labels.length - maxListed} more` : "";
  const text =
    labels.length > 0 ? `Not done yet: ${labels.slice(0, maxListed).join(", ")}${more}. This page keeps trying.` : "";
  if (toast.textContent !== text) toast.textContent = text;
  toast.hidden = !text;
});
