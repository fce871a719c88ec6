// Lists the edits that the server didn't apply, each with its reason. One that holds what was typed or chosen in a
// field stays until it is applied after all, or dismissed. Any other goes away with the next edit.

import { editor } from "./page.js";
import { loadEdits, storeEdits } from "./storage.js";

/** @typedef {import("./outbox.js").Edit} Edit */

/** @type {Edit[]} Each has a "reason", and as "again" the label of a button if sending it again could help. */
export let failedEdits = loadEdits("unmade");

/** @type {(a: Edit, b: Edit) => boolean} */
export const isSameField = (a, b) =>
  Boolean(a.control) && a.control === b.control && a.steps === b.steps && a.within === b.within;

/**
 * @param {Edit} edit
 * @param {string} reason
 * @param {string} [again] The label of a button that sends the edit again. Without it there is no button.
 */
export function reportFailure(edit, reason, again = "") {
  dismissFailures((other) => isSameField(other, edit));
  failedEdits.push({ ...edit, secret: "", reason, again });
  render();
}

/** @param {(edit: Edit) => boolean} shouldDismiss */
export function dismissFailures(shouldDismiss) {
  if (!failedEdits.some(shouldDismiss)) return;
  failedEdits = failedEdits.filter((edit) => !shouldDismiss(edit));
  render();
}

function render() {
  storeEdits("unmade", failedEdits);
  editor.toggleAttribute("data-unmade", failedEdits.length > 0);
  const notice = document.getElementById("unmade");
  notice?.toggleAttribute("hidden", failedEdits.length === 0);
  notice?.querySelector("ul")?.replaceChildren(...failedEdits.map(renderEntry));
}

/** @param {Edit} edit */
function renderEntry(edit) {
  const template = /** @type {HTMLTemplateElement} */ (document.getElementById("unmade-entry"));
  const item = document.importNode(template.content, true);
  /** @type {(selector: string, text: string | undefined) => Element | null} */
  const fill = (selector, text) => {
    const element = item.querySelector(selector);
    if (text) element?.replaceChildren(text);
    else element?.remove();
    return element;
  };
  fill("strong", edit.control ? `${edit.label} was not changed.` : `Not done: ${edit.label}.`);
  fill("span", edit.reason);
  fill("pre", edit.control ? edit.text : "");
  fill("[data-again]", edit.again)?.addEventListener("click", () => {
    dismissFailures((other) => other === edit);
    editor.dispatchEvent(new CustomEvent("send-again", { detail: edit }));
  });
  item.querySelector("[data-dismiss]")?.addEventListener("click", () => dismissFailures((other) => other === edit));
  return item;
}

render();
