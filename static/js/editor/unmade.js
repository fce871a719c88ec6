// The edits that the server didn't make. Each stays on screen with the reason. One that holds what was typed or chosen
// in a field stays until it is made after all or dismissed; any other goes with the next edit.

import { editor } from "./page.js";
import { load, store } from "./storage.js";

/** @typedef {import("./outbox.js").Edit} Edit */

/** @type {Edit[]} Each has a "reason", and as "again" the label of a button if sending it again could help. */
export let unmade = load("unmade");

/** @type {(a: Edit, b: Edit) => boolean} */
export const sameField = (a, b) => Boolean(a.control) && a.control === b.control && a.steps === b.steps && a.within === b.within;

/**
 * @param {Edit} edit
 * @param {string} reason
 * @param {string} [again]
 */
export function report(edit, reason, again = "") {
  forget((other) => sameField(other, edit));
  unmade.push({ ...edit, secret: "", reason, again });
  show();
}

/** @param {(edit: Edit) => boolean} isDone */
export function forget(isDone) {
  if (!unmade.some(isDone)) return;
  unmade = unmade.filter((edit) => !isDone(edit));
  show();
}

function show() {
  store("unmade", unmade);
  editor.toggleAttribute("data-unmade", unmade.length > 0);
  const notice = document.getElementById("unmade");
  notice?.toggleAttribute("hidden", unmade.length === 0);
  notice?.querySelector("ul")?.replaceChildren(...unmade.map(entry));
}

/** @param {Edit} edit */
function entry(edit) {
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
    forget((other) => other === edit);
    editor.dispatchEvent(new CustomEvent("send-again", { detail: edit }));
  });
  item.querySelector("[data-dismiss]")?.addEventListener("click", () => forget((other) => other === edit));
  return item;
}

show();
