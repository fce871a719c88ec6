// A button with data-picks="id" offers the data that that field can read, and puts the choice in at the caret.

import { liveURL, morph, request, sleep } from "../htmx.js";
import { choose } from "./chooser.js";
import { editOf, isControl } from "./fields.js";
import { send, untilSent } from "./outbox.js";
import { closest, editor, moveCaretToEnd } from "./page.js";

/** @param {HTMLElement | SVGElement} button */
async function pick(button) {
  const control = document.getElementById(button.dataset.picks ?? "");
  const list = document.getElementById("picker-list");
  if (!isControl(control) || !list) return;
  list.replaceChildren();
  // An update of the page may move the caret of a field that has lost the focus.
  const isSelect = control instanceof HTMLSelectElement;
  const start = isSelect ? 0 : (control.selectionStart ?? 0);
  const end = isSelect ? 0 : (control.selectionEnd ?? 0);
  const path = await choose("picker", loadOptions(list, "outward" in button.dataset));
  control.focus();
  if (!path) return;
  const placeholder = `{{ ${path} }}`;
  if (isSelect) {
    send({ ...editOf(control), text: placeholder, control: control.id });
    return;
  }
  const before = control.value.slice(0, start);
  const needsNoBraces = "bare" in button.dataset || before.lastIndexOf("{{") > before.lastIndexOf("}}");
  control.setRangeText(needsNoBraces ? path : placeholder, start, end, "end");
  control.dispatchEvent(new Event("input", { bubbles: true }));
}

/** Counts the times that the picker was opened, so that a late answer doesn't fill a later one. */
let openCount = 0;

/**
 * Fills the list, trying for as long as the picker is open.
 * @param {Element} list
 * @param {boolean} outward Whether the field is sent to the outside.
 */
async function loadOptions(list, outward) {
  openCount++;
  const thisOpening = openCount;
  const dialog = list.closest("dialog");
  const note = dialog?.querySelector(".chooser-wait");
  /** @param {string} text */
  const showNote = (text) => {
    note?.replaceChildren(text);
    note?.toggleAttribute("hidden", !text);
  };
  showNote("Loading the data…");
  do {
    await untilSent();
    const url = liveURL(location.href);
    url.searchParams.set("pick", outward ? "outward" : "inward");
    const { status, text } = await request(url);
    if (thisOpening !== openCount) return;
    if (status === 200) {
      showNote("");
      return morph(list, text);
    }
    showNote("The data can't be listed while the server is out of reach. It appears here when the server is back.");
    await sleep(1000);
  } while (dialog?.open && thisOpening === openCount);
}

/** @type {EventTarget | null} */
let lastFocused = null;

editor.addEventListener("click", (event) => {
  const button = closest(event.target, "[data-picks]");
  if (!button) return;
  // A field that hasn't been touched has its caret at the start, which is rarely where data is wanted.
  const control = document.getElementById(button.dataset.picks ?? "");
  if (control instanceof HTMLTextAreaElement && control !== lastFocused) moveCaretToEnd(control);
  pick(button);
});

editor.addEventListener("focusin", (event) => {
  if (closest(event.target, "[data-op]")) lastFocused = event.target;
});

editor.addEventListener("keydown", (event) => {
  const button = closest(event.target, ".entry")?.querySelector("[data-picks]");
  if (event.key !== " " || !event.ctrlKey || !(button instanceof HTMLElement)) return;
  event.preventDefault();
  pick(button);
});
