// While the server is out of reach, lists the edits that the page can't show by itself, such as a new step.

import { isStuck, waiting } from "./outbox.js";
import { editor } from "./page.js";

const listed = 5;
const toast = /** @type {HTMLElement} */ (document.getElementById("waiting"));

/** @param {import("./outbox.js").Edit} edit */
function line(edit) {
  const name = waiting.findLast((other) => other.after === edit.key)?.text;
  return name ? `${edit.label} “${name}”` : edit.label;
}

editor.addEventListener("sync", () => {
  const lines = isStuck() ? waiting.filter((edit) => !edit.control && edit.op !== "move").map(line) : [];
  const more = lines.length > listed ? ` and ${lines.length - listed} more` : "";
  const text = lines.length > 0 ? `Not done yet: ${lines.slice(0, listed).join(", ")}${more}. This page keeps trying.` : "";
  if (toast.textContent !== text) toast.textContent = text;
  toast.hidden = !text;
});
