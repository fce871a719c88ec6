// Sends edits to the server one at a time and in order, and shows each answer. An edit waits here, and in the tab's
// storage, until the server has made it or has refused it. A refused one moves on to unmade.js.

import { livePart, morph, pause, request } from "../htmx.js";
import { editor, state } from "./page.js";
import { draftName, load, store } from "./storage.js";
import { forget, report, sameField, unmade } from "./unmade.js";
import { actionLabel } from "./words.js";

/**
 * The fields of a form. Those from one stay in a field share their "typing". One that is about a step which another
 * edit has yet to add names the key of that edit as "after".
 * @typedef {Record<string, string>} Edit
 */

const typingPause = 200;
// An edit that the server fails at so often is set aside, so that those behind it can be made.
const maxFaults = 20;
const page = Math.random().toString(36).slice(2);
const otherTabs = new BroadcastChannel(`edits ${draftName}`);

/** @type {Edit[]} */
export const waiting = load("edits");
/** @type {Edit[]} Those that were made, but that the page doesn't show yet. */
let unshown = [];
/** @type {Edit | undefined} The latest that the server may have seen, and that therefore must not change. */
let attempted = waiting[0];
/** @type {Promise<void> | undefined} */
let sending;
let address = location.pathname + location.search;
/** Where a save leads, once the edits that were made after it have been sent too. */
let destination = "";
let [count, timer, faults, stale, held] = [0, 0, 0, false, false];

/** @type {Map<string, string>} */
const added = new Map();

/** @param {string} key That of an edit which adds a step. It gives the step's first id, or "" until the server has said. */
export const addedBy = (key) => added.get(key) ?? "";

const keep = () => store("edits", waiting);

export const isStuck = () => editor.dataset.sync === "stuck";

export const currentAddress = () => address;

/** @param {string} [sync] What the page is waiting for, if anything. */
function setSync(sync) {
  if (sync) editor.dataset.sync = sync;
  else delete editor.dataset.sync;
  editor.dispatchEvent(new Event("sync"));
}

/**
 * Puts an edit in line, with what the page showed when it was made.
 * @param {Edit} fields
 */
export function enqueue(fields) {
  const { stamp, version, metadata, layout, within } = state();
  /** @type {Edit} */
  const edit = { seen: stamp, version, metadata, layout, within, label: actionLabel(fields), ...fields, key: `${page}.${++count}` };
  const last = waiting.at(-1);
  const previous = [...unshown, ...waiting].findLast((other) => sameField(other, edit));
  if (last && edit.typing && last.typing === edit.typing && last !== attempted) {
    waiting.pop();
    if ("was" in last) edit.was = last.was;
  } else if (previous && "was" in edit) {
    edit.was = previous.text;
  }
  forget((other) => !other.control);
  waiting.push(edit);
  keep();
  setSync(isStuck() ? "stuck" : "sending");
  clearTimeout(timer);
  timer = setTimeout(flush, edit.typing ? typingPause : 0);
  return edit;
}

/**
 * @param {Edit} fields
 * @returns {Promise<void>} Settles once the page shows the outcome; at once for typing.
 */
export async function send(fields) {
  enqueue(fields);
  if (!fields.typing) await flush();
}

/**
 * Shows another view of the draft, once all edits have been made.
 * @param {string} url
 */
export function go(url) {
  const [before, after] = [new URL(address, location.href), new URL(url, location.href)];
  address = after.pathname + after.search;
  const turns = ["part", "in"].some((name) => before.searchParams.get(name) !== after.searchParams.get(name));
  if (turns && after.href !== location.href) history.pushState(null, "", address);
  return refresh();
}

/** @param {Record<string, string>} changes Parameters of the address; "" takes one away. */
export function view(changes) {
  const url = new URL(address, location.href);
  for (const [name, value] of Object.entries(changes)) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  return go(url.href);
}

/** Whether the latest change that the page shows came from another page. */
export const changedElsewhere = () => state().stamp !== "" && !state().stamp.startsWith(`${page}.`);

/** Keeps the open panel from taking input until the page has caught up, by when it may be another step's. */
export const lockPanel = () => editor.querySelector("#panel")?.toggleAttribute("inert", true);

export function refresh() {
  stale = true;
  return flush();
}

/**
 * Leaves the page as it is while a pointer is at work on it.
 * @template T
 * @param {Promise<T>} work
 */
export async function holding(work) {
  held = true;
  const outcome = await work;
  held = false;
  if (stale) setTimeout(flush);
  return outcome;
}

/** Settles once all that waits has been sent, or as soon as the server is found to be out of reach. */
export async function settled() {
  while (!isStuck() && (sending || waiting.length > 0)) {
    const changed = new Promise((resolve) => editor.addEventListener("sync", resolve, { once: true }));
    await Promise.race([flush(), changed]);
  }
}

/**
 * Sends what must be neither stored nor repeated, such as a test, after all that waits.
 * @param {Edit} fields
 */
export async function sendOnce(fields) {
  const edit = { label: actionLabel(fields), ...fields };
  forget((other) => !other.control);
  await settled();
  if (isStuck()) return report(edit, "The server can't be reached. Try again when it is back.");
  setSync("reading");
  sending = exchange(edit).then((answered) => {
    if (!answered) report(edit, "No answer came, so it may not have begun. Try again when the server is back.");
    stale ||= !answered;
    sending = undefined;
    flush();
  });
  await sending;
}

export function flush() {
  sending ??= drain().finally(() => {
    sending = undefined;
  });
  return sending;
}

async function drain() {
  if (!editor.dataset.sync) setSync(waiting.length > 0 ? "sending" : "reading");
  while (waiting.length > 0 || (stale && !held && !destination)) {
    attempted = waiting[0];
    if (!(await exchange(attempted))) {
      setSync("stuck");
      stale = true;
      await pause(1000);
    }
  }
  if (destination) {
    editor.dispatchEvent(new CustomEvent("saved", { detail: destination }));
    destination = "";
    return;
  }
  setSync();
  if (!stale) editor.querySelector("#panel")?.removeAttribute("inert");
}

/**
 * @param {Edit | undefined} edit
 * @returns {Promise<boolean>} Whether the server dealt with it.
 */
async function exchange(edit) {
  const asked = address;
  const body = new URLSearchParams(edit);
  stale = false;
  // A browser finishes a small request even if its tab is closed.
  const options = edit && { method: "POST", body, keepalive: `${body}`.length < 30_000 };
  const { status, text, redirect } = await request(livePart(asked), options, edit?.op === "generate" ? 310 : undefined);
  document.getElementById("signed-out")?.toggleAttribute("hidden", status !== 401);
  const answer = document.createElement("template");
  answer.innerHTML = text;
  const said = state(answer.content);
  faults = status === 500 ? faults + 1 : 0;
  // Status 200 with another page comes from something in between, such as a hotel's sign-in.
  const passing = [0, 401, 408, 425, 429].includes(status) || (status === 200 && !said.url);
  if (passing || (faults > 0 && faults < maxFaults)) return false;
  faults = 0;
  const failure = said.url || redirect ? "" : failureIn(answer.content, status);
  if (edit) conclude(edit, said, failure);
  else if (failure) report({ label: "Show the draft" }, failure);
  // The notice of a refused save lasts until the page is next drawn, which after a delay may be at once.
  if (edit?.op === "save" && said.url && (isStuck() || waiting.length > 0)) report(edit, failureIn(answer.content, status));
  destination = redirect ?? destination;
  if (!said.url || destination) return true;
  if (held || asked !== address || waiting.some((later) => !later.typing)) {
    stale = true;
    return true;
  }
  unshown = [];
  await morph(editor, text);
  address = state().url;
  history.replaceState(null, "", address);
  return true;
}

/**
 * @param {ParentNode} answer
 * @param {number} status
 */
function failureIn(answer, status) {
  return answer.querySelector(".notice[role=alert]:not(#unmade)")?.textContent?.trim() || `The server answered with status ${status}.`;
}

/**
 * Takes an answered edit out of the line.
 * @param {Edit} edit
 * @param {ReturnType<typeof state>} said
 * @param {string} failure Why the answer is not the editor, if it isn't.
 */
function conclude(edit, said, failure) {
  if (edit === waiting[0]) waiting.shift();
  if (failure) report(edit, failure, edit.key && edit.op !== "save" ? "Try again" : "");
  else if (said.refused) report(edit, said.refused, said.stale && edit.control ? "Use mine" : "");
  else {
    forget((other) => sameField(other, edit));
    unshown.push(edit);
  }
  if (edit.op === "add") added.set(edit.key, said.select);
  for (const later of waiting) if (later.after && later.after === edit.key) later.steps = said.select;
  if (waiting[0]?.op === "save" && unmade.length > 0) holdSave();
  keep();
  otherTabs.postMessage("");
  editor.dispatchEvent(new Event("sync"));
}

/** A save that comes after an edit which wasn't made would save something that the person didn't see. */
function holdSave() {
  waiting.shift();
  report({ label: "Save" }, "A change before it was not made. Settle that, then save again.");
}

editor.addEventListener("send-again", (event) => {
  const { was, seen, version, metadata, typing, reason, again, ...edit } = /** @type {CustomEvent<Edit>} */ (event).detail;
  send(edit);
});

// An earlier page's Save or Discard is not repeated, since the draft may have moved on.
for (const edit of waiting.filter(({ op }) => op === "save" || op === "discard")) {
  waiting.splice(waiting.indexOf(edit), 1);
  if (editor.querySelector("#discard") || waiting.length > 0) report(edit, "The page was left before the server had done it.");
}
keep();
// An edit may be answered, and so leave the storage, after the next page has been drawn without it.
stale = load("behind").length > 0;
store("behind", []);
addEventListener("beforeunload", () => {
  flush();
  if (waiting.length > 0) store("behind", [{}]);
});
addEventListener("popstate", () => go(location.href));
addEventListener("pageshow", (event) => event.persisted && location.reload());
// Another tab may have changed the draft or the catalog.
otherTabs.addEventListener("message", () => document.hidden || refresh());
document.addEventListener("visibilitychange", () => (document.hidden ? flush() : refresh()));
flush();
