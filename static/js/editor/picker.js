// A button with data-picks="id" offers the data that that field can read, and puts the choice in at the caret.

import { livePart, morph, pause, request } from "../htmx.js";
import { choose } from "./chooser.js";
import { editOf, isControl } from "./fields.js";
import { send, settled } from "./outbox.js";
import { around, editor } from "./page.js";

/** @param {HTMLElement | SVGElement} button */
async function pick(button) {
  const [control, list] = [document.getElementById(button.dataset.picks ?? ""), document.getElementById("picker-list")];
  if (!isControl(control) || !list) return;
  list.replaceChildren();
  // An update of the page may move the caret of a field that has lost the focus.
  const [start, end] = control instanceof HTMLSelectElement ? [0, 0] : [control.selectionStart ?? 0, control.selectionEnd ?? 0];
  const path = await choose("picker", load(list, "outward" in button.dataset));
  control.focus();
  if (!path) return;
  const placeholder = `{{ ${path} }}`;
  if (control instanceof HTMLSelectElement) {
    send({ ...editOf(control), text: placeholder, control: control.id });
    return;
  }
  const before = control.value.slice(0, start);
  const bare = "bare" in button.dataset || before.lastIndexOf("{{") > before.lastIndexOf("}}");
  control.setRangeText(bare ? path : placeholder, start, end, "end");
  control.dispatchEvent(new Event("input", { bubbles: true }));
}

/** Counts the times that the picker was opened, so that a late answer doesn't fill a later one. */
let loads = 0;

/**
 * Fills the list, trying for as long as the picker is open.
 * @param {Element} list
 * @param {boolean} outward
 */
async function load(list, outward) {
  const [dialog, attempt] = [list.closest("dialog"), ++loads];
  const note = dialog?.querySelector(".chooser-wait");
  /** @param {string} text */
  const say = (text) => {
    note?.replaceChildren(text);
    note?.toggleAttribute("hidden", !text);
  };
  say("Loading the data…");
  do {
    await settled();
    const url = livePart(location.href);
    url.searchParams.set("pick", outward ? "outward" : "inward");
    const { status, text } = await request(url);
    if (attempt !== loads) return;
    if (status === 200) {
      say("");
      return morph(list, text);
    }
    say("The data can't be listed while the server is out of reach. It appears here when the server is back.");
    await pause(1000);
  } while (dialog?.open && attempt === loads);
}

editor.addEventListener("click", (event) => {
  const button = around(event.target, "[data-picks]");
  if (!button) return;
  // A field that hasn't been touched has its caret at the start, which is rarely where data is wanted.
  const control = document.getElementById(button.dataset.picks ?? "");
  if (control instanceof HTMLTextAreaElement && control !== lastFocused)
    control.setSelectionRange(control.value.length, control.value.length);
  pick(button);
});

/** @type {EventTarget | null} */
let lastFocused = null;

editor.addEventListener("focusin", (event) => {
  if (around(event.target, "[data-op]")) lastFocused = event.target;
});

editor.addEventListener("keydown", (event) => {
  const button = around(event.target, ".entry")?.querySelector("[data-picks]");
  if (event.key !== " " || !event.ctrlKey || !(button instanceof HTMLElement)) return;
  event.preventDefault();
  pick(button);
});
