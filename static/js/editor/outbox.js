// Sends edits to the server one at a time and in order, and shows each answer. An edit stays
// in the tab's storage until it has been answered, so it outlives a reload, an outage or a sign-in.

import { livePart, morph, pause, request } from "../htmx.js";
import { editor, state } from "./page.js";

/** @typedef {Record<string, string>} Edit The fields of a form. Those from one stay in a field share their "typing". */

const typingPause = 200;
const storage = `edits ${editor.dataset.owner} ${location.pathname}`;
const page = Math.random().toString(36).slice(2);
const otherTabs = new BroadcastChannel(storage);

/** @type {Edit[]} */
export const waiting = JSON.parse(sessionStorage.getItem(storage) ?? "[]");
/** @type {Edit | undefined} The latest that the server may have seen, and that therefore must not change. */
let attempted = waiting[0];
/** @type {Promise<void> | undefined} */
let sending;
let address = location.pathname + location.search;
let [count, timer, stale, held, leaving] = [0, 0, false, false, false];

function keep() {
  try {
    sessionStorage.setItem(storage, JSON.stringify(waiting));
  } catch {
    // Too much to store. It is still sent, and leaving asks first.
  }
}

/**
 * @param {Edit} fields
 * @returns {Promise<void>} Settles once the page shows the outcome; at once for typing.
 */
export async function send(fields) {
  const { stamp, version, within } = state();
  const edit = { key: `${page}.${++count}`, seen: stamp, version, within, ...fields };
  const last = waiting.at(-1);
  if (fields.typing && last?.typing === fields.typing && last !== attempted) waiting.pop();
  waiting.push(edit);
  keep();
  if (editor.dataset.sync !== "stuck") editor.dataset.sync = "sending";
  clearTimeout(timer);
  if (fields.typing) timer = setTimeout(flush, typingPause);
  else await flush();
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

/**
 * Sends what must be neither stored nor repeated, such as a save, after all that waits.
 * @param {Edit} fields
 */
export async function sendOnce(fields) {
  while (sending || waiting.length > 0) await flush();
  editor.dataset.sync = "reading";
  sending = exchange({ version: state().version, ...fields }).then(() => {
    sending = undefined;
    if (!leaving) flush();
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
  editor.dataset.sync ??= "reading";
  while (waiting.length > 0 || (stale && !held)) {
    attempted = waiting[0];
    if (!(await exchange(attempted))) {
      editor.dataset.sync = "stuck";
      stale = true;
      await pause(1000);
    }
  }
  delete editor.dataset.sync;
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
  showSignedOut(status === 401);
  if (status === 0 || status === 401) return false;
  if (edit === waiting[0]) waiting.shift();
  keep();
  if (edit) otherTabs.postMessage("");
  if (redirect) {
    leave(redirect);
  } else if (status !== 200) {
    await morph(/** @type {Element} */ (editor.querySelector("#wizard-notices, #form-notices")), text);
  } else if (held || asked !== address || waiting.some((later) => !later.typing)) {
    stale = true;
  } else {
    await morph(editor, text);
    address = state().url;
    history.replaceState(null, "", address);
  }
  return true;
}

/** @param {boolean} signedOut */
function showSignedOut(signedOut) {
  document.getElementById("signed-out")?.toggleAttribute("hidden", !signedOut);
  document.getElementById("sign-in-again")?.setAttribute("href", `/sign-in?${new URLSearchParams({ next: address })}`);
}

/** @param {string} url */
export function leave(url) {
  leaving = true;
  location.assign(url);
}

document.getElementById("sign-in-again")?.addEventListener("click", () => {
  leaving = true;
});
addEventListener("popstate", () => go(location.href));
addEventListener("pageshow", (event) => event.persisted && location.reload());
// An edit may be answered, and so leave the storage, after the next page has been drawn without it.
const behind = `${storage} behind`;
stale = sessionStorage.getItem(behind) !== null;
sessionStorage.removeItem(behind);
addEventListener("beforeunload", (event) => {
  if (editor.dataset.sync === "stuck" && waiting.length > 0 && !leaving) event.preventDefault();
  else flush();
  if (waiting.length > 0) sessionStorage.setItem(behind, "");
});
// Another tab may have changed the draft or the catalog.
otherTabs.addEventListener("message", () => document.hidden || refresh());
document.addEventListener("visibilitychange", () => (document.hidden ? flush() : refresh()));
flush();
