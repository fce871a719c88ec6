// The editor of a draft. The server draws all of it; these modules turn what a person does into edits.

import { watch } from "../signals.js";
import { currentNode } from "./commands.js";
import "./keys.js";
import { leave } from "./leaving.js";
import { go, refresh } from "./outbox.js";
import { around, editor, focus, isCramped, state } from "./page.js";
import "./picker.js";
import "./waiting.js";

const firstField = ".wizard-page :is(input, button):enabled";

// A link to another view of the draft changes the page in place.
editor.addEventListener("click", async (event) => {
  const link = around(event.target, "a[href]");
  if (!(link instanceof HTMLAnchorElement) || event.defaultPrevented || link.target || event.ctrlKey || event.metaKey || event.shiftKey)
    return;
  event.preventDefault();
  if (link.pathname !== location.pathname) {
    leave(link.href);
    return;
  }
  const [part, toProblem] = [editor.querySelector("[data-part]")?.id, link.matches(".menu-item, #test-result a")];
  const url = new URL(link.href);
  if (isCramped() && link.id !== "toggle-test") url.searchParams.delete("test");
  await go(url.href);
  if (toProblem) focus("[aria-invalid=true]", "#panel", ".source-text > textarea", "[data-part]");
  else if (link.id === "toggle-test") focus("[data-sends]");
  else if (part !== editor.querySelector("[data-part]")?.id) focus(firstField, "#first-step button", ...currentNode);
});

function follow() {
  watch(state().topics, refresh);
  // What had the focus may have been deleted or closed, and the keyboard must not be left at the top of the page.
  if (document.activeElement === document.body) focus(...currentNode.slice(0, 2));
}

editor.addEventListener("morphed", follow);
follow();
if (state().version === "0") focus("#set-metadata\\.title");
