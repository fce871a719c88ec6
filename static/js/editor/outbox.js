// Sends edits to the server one at a time and in order, and shows each answer. An edit stays here, and in the tab's
// storage, until the server has applied or refused it. A refused edit moves on to failed-edits.js.
//
// The editor's data-sync says what the page is waiting for: "sending" edits, "reading" the draft, or "stuck" while
// the server is out of reach. The event "sync" is fired whenever that or the queue changes.

import { formBody } from "../file-field.js";
import { liveURL, morph, request, sleep } from "../htmx.js";
import { parseHTML } from "../lists.js";
import { dismissFailures, failedEdits, isSameField, reportFailure } from "./failed-edits.js";
import { actionLabel } from "./labels.js";
import { editor, editorState } from "./page.js";
import { draftName, loadEdits, storeEdits } from "./storage.js";

/**
 * An edit is posted as the fields of a form. These are the ones that this script reads:
 * - key identifies the edit, so that the server recognises a repeat.
 * - control is the id of the field that the edit came from, if any, and "was" is that field's earlier value.
 * - typing is the same for all edits of one typing session in a field.
 * - after is the key of a pending edit that adds the step which this edit is about.
 * @typedef {Record<string, string>} Edit
 */

const typingDelayMs = 200;
/** An edit that fails with status 500 this often is set aside, so that those behind it can be applied. */
const maxServerErrors = 20;
const pageID = Math.random().toString(36).slice(2);
const otherTabs = new BroadcastChannel(`edits ${draftName}`);

/** @type {Edit[]} */
export const pendingEdits = loadEdits("edits");
/** @type {Edit[]} The server has applied these, but the page doesn't show them yet. */
let unshownEdits = [];
/** @type {Edit | undefined} The server may already have seen this edit, so it must not change. */
let attemptedEdit = pendingEdits[0];
/** @type {Promise<void> | undefined} */
let sending;
let address = location.pathname + location.search;
/** Where a save leads, once the edits that were made after it have been sent too. */
let afterSaveURL = "";
let editCount = 0;
let flushTimer = 0;
/** It counts the answers in a row that had status 500. */
let serverErrors = 0;
/** It is true while the page needs to be read again. */
let isStale = false;
let isRedrawPaused = false;

/** @type {Map<string, string>} */
const addedSteps = new Map();

/**
 * Returns the id that the server gave to a new step, or "" until it has answered.
 * @param {string} key The key of the edit that adds the step.
 */
export const stepAddedBy = (key) => addedSteps.get(key) ?? "";

const storePending = () => storeEdits("edits", pendingEdits);

export const isStuck = () => editor.dataset.sync === "stuck";

export const currentAddress = () => address;

/** @param {string} [sync] What the page is waiting for, if anything. */
function setSync(sync) {
  if (sync) editor.dataset.sync = sync;
  else delete editor.dataset.sync;
  editor.dispatchEvent(new Event("sync"));
}

/**
 * Queues an edit, with the state that the page showed when it was made. It replaces the last edit of the same
 * typing session if that has not been sent.
 * @param {Edit} fields
 */
export function enqueue(fields) {
  const { stamp, version, metadata, layout, within } = editorState();
  editCount++;
  const key = `${pageID}.${editCount}`;
  /** @type {Edit} */
  const edit = { seen: stamp, version, metadata, layout, within, label: actionLabel(fields), ...fields, key };
  const last = pendingEdits.at(-1);
  const previous = [...unshownEdits, ...pendingEdits].findLast((other) => isSameField(other, edit));
  if (last && edit.typing && last.typing === edit.typing && last !== attemptedEdit) {
    pendingEdits.pop();
    if ("was" in last) edit.was = last.was;
  } else if (previous && "was" in edit) {
    edit.was = previous.text;
  }
  dismissFailures((other) => !other.control);
  pendingEdits.push(edit);
  storePending();
  setSync(isStuck() ? "stuck" : "sending");
  clearTimeout(flushTimer);
  flushTimer = setTimeout(flush, edit.typing ? typingDelayMs : 0);
  return edit;
}

/**
 * @param {Edit} fields
 * @returns {Promise<void>} Resolves once the page shows the outcome, or at once for typing.
 */
export async function send(fields) {
  enqueue(fields);
  if (!fields.typing) await flush();
}

/**
 * Shows another view of the draft, once all edits have been made.
 * @param {string} url
 */
export function navigate(url) {
  const before = new URL(address, location.href);
  const after = new URL(url, location.href);
  address = after.pathname + after.search;
  const isNewPage = ["part", "in"].some((name) => before.searchParams.get(name) !== after.searchParams.get(name));
  if (isNewPage && after.href !== location.href) history.pushState(null, "", address);
  return refresh();
}

/**
 * Navigates to the current address with some of its parameters changed.
 * @param {Record<string, string>} changes An empty value removes its parameter.
 */
export function changeView(changes) {
  const url = new URL(address, location.href);
  for (const [name, value] of Object.entries(changes)) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  return navigate(url.href);
}

/** Reports whether the latest change that the page shows came from another page. */
export const changedElsewhere = () => editorState().stamp !== "" && !editorState().stamp.startsWith(`${pageID}.`);

/** Keeps the open panel from taking input until the page has caught up, by when it may be another step's. */
export const lockPanel = () => editor.querySelector("#panel")?.toggleAttribute("inert", true);

export function refresh() {
  isStale = true;
  return flush();
}

/**
 * Puts off redrawing the page until some work, such as a drag, has ended.
 * @template T
 * @param {Promise<T>} work
 */
export async function withoutRedraw(work) {
  isRedrawPaused = true;
  const outcome = await work;
  isRedrawPaused = false;
  if (isStale) setTimeout(flush);
  return outcome;
}

/** Resolves once all pending edits have been sent, or as soon as the server is found to be out of reach. */
export async function untilSent() {
  while (!isStuck() && (sending || pendingEdits.length > 0)) {
    const changed = new Promise((resolve) => editor.addEventListener("sync", resolve, { once: true }));
    await Promise.race([flush(), changed]);
  }
}

/**
 * Sends an action that must be neither stored nor repeated, such as a test, after all pending edits.
 * @param {Edit} fields
 * @param {FormData} [form] More fields, which may hold files.
 */
export async function sendOnce(fields, form) {
  const edit = { label: actionLabel(fields), ...fields };
  dismissFailures((other) => !other.control);
  await untilSent();
  if (isStuck()) return reportFailure(edit, "The server can't be reached. Try again when it is back.");
  setSync("reading");
  sending = exchange(edit, form).then((answered) => {
    if (!answered) reportFailure(edit, "No answer came, so it may not have begun. Try again when the server is back.");
    isStale ||= !answered;
    sending = undefined;
    flush();
  });
  await sending;
}

/** Sends the pending edits now, and reads the page again if it is stale. It resolves when that is done. */
export function flush() {
  sending ??= drain().finally(() => {
    sending = undefined;
  });
  return sending;
}

async function drain() {
  if (!editor.dataset.sync) setSync(pendingEdits.length > 0 ? "sending" : "reading");
  while (pendingEdits.length > 0 || (isStale && !isRedrawPaused && !afterSaveURL)) {
    attemptedEdit = pendingEdits[0];
    const answered = await exchange(attemptedEdit);
    if (!answered) {
      setSync("stuck");
      isStale = true;
      await sleep(1000);
    }
  }
  if (afterSaveURL) {
    editor.dispatchEvent(new CustomEvent("saved", { detail: afterSaveURL }));
    afterSaveURL = "";
    return;
  }
  setSync();
  if (!isStale) editor.querySelector("#panel")?.removeAttribute("inert");
}

/**
 * Posts an edit or, without one, only reads the page.
 * @param {string} url
 * @param {Edit | undefined} edit
 * @param {FormData} [form]
 */
function requestEditor(url, edit, form) {
  if (!edit) return request(liveURL(url));
  const body = formBody([...Object.entries(edit), ...(form ?? [])]);
  // With keepalive a browser finishes a request even if its tab is closed, but only a small one.
  const keepalive = body instanceof URLSearchParams && `${body}`.length < 30_000;
  const timeoutSeconds = edit.op === "generate" ? 310 : undefined;
  return request(liveURL(url), { method: "POST", body, keepalive }, timeoutSeconds);
}

/**
 * Makes one request, and shows its answer unless a later request will replace that.
 * @param {Edit | undefined} edit
 * @param {FormData} [form]
 * @returns {Promise<boolean>} Whether the server dealt with it. If not, it should be tried again.
 */
async function exchange(edit, form) {
  const requestedAddress = address;
  isStale = false;
  const { status, text, redirect } = await requestEditor(requestedAddress, edit, form);
  document.getElementById("signed-out")?.toggleAttribute("hidden", status !== 401);
  const answer = parseHTML(text);
  const answerState = editorState(answer.content);
  const isEditor = answerState.url !== "";

  serverErrors = status === 500 ? serverErrors + 1 : 0;
  // Status 200 with another page comes from something in between, such as a hotel's sign-in.
  const isTransient = [0, 401, 408, 425, 429].includes(status) || (status === 200 && !isEditor);
  if (isTransient || (serverErrors > 0 && serverErrors < maxServerErrors)) return false;
  serverErrors = 0;

  const failure = isEditor || redirect ? "" : failureIn(answer.content, status);
  if (edit) finishEdit(edit, answerState, failure);
  else if (failure) reportFailure({ label: "Show the draft" }, failure);
  // The server's notice of a refused save lasts only until the next redraw, so it is also listed if one is near.
  const redrawsSoon = isStuck() || pendingEdits.length > 0;
  if (edit?.op === "save" && isEditor && redrawsSoon) reportFailure(edit, failureIn(answer.content, status));

  afterSaveURL = redirect ?? afterSaveURL;
  if (!isEditor || afterSaveURL) return true;
  if (isRedrawPaused || requestedAddress !== address || pendingEdits.some((later) => !later.typing)) {
    isStale = true;
    return true;
  }
  unshownEdits = [];
  await morph(editor, text);
  address = editorState().url;
  history.replaceState(null, "", address);
  return true;
}

/**
 * @param {ParentNode} answer
 * @param {number} status
 */
function failureIn(answer, status) {
  const notice = answer.querySelector(".notice[role=alert]:not(#unmade)");
  return notice?.textContent?.trim() || `The server answered with status ${status}.`;
}

/**
 * Removes an answered edit from the queue, and reports it if it failed.
 * @param {Edit} edit
 * @param {ReturnType<typeof editorState>} answerState
 * @param {string} failure Why the answer is not the editor, if it isn't.
 */
function finishEdit(edit, answerState, failure) {
  if (edit === pendingEdits[0]) pendingEdits.shift();
  if (failure) {
    const canRetry = edit.key && edit.op !== "save";
    reportFailure(edit, failure, canRetry ? "Try again" : "");
  } else if (answerState.refused) {
    const isConflict = answerState.stale && edit.control;
    reportFailure(edit, answerState.refused, isConflict ? "Use mine" : "");
  } else {
    dismissFailures((other) => isSameField(other, edit));
    unshownEdits.push(edit);
  }
  if (edit.op === "add") addedSteps.set(edit.key, answerState.select);
  for (const later of pendingEdits) {
    if (later.after && later.after === edit.key) later.steps = answerState.select;
  }
  if (pendingEdits[0]?.op === "save" && failedEdits.length > 0) cancelSave();
  storePending();
  otherTabs.postMessage("");
  editor.dispatchEvent(new Event("sync"));
}

/** Drops a save that follows a failed edit, because it would save something other than what the person saw. */
function cancelSave() {
  pendingEdits.shift();
  reportFailure({ label: "Save" }, "A change before it was not made. Settle that, then save again.");
}

editor.addEventListener("send-again", (event) => {
  const failed = /** @type {CustomEvent<Edit>} */ (event).detail;
  // Without the fields that say what the page showed, the edit applies to the draft as it is now.
  const { was, seen, version, metadata, typing, reason, again, ...edit } = failed;
  send(edit);
});

// An earlier page's Save or Discard is not repeated, since the draft may have moved on.
for (const edit of pendingEdits.filter(({ op }) => op === "save" || op === "discard")) {
  pendingEdits.splice(pendingEdits.indexOf(edit), 1);
  const hasUnsavedChanges = editor.querySelector("#discard") || pendingEdits.length > 0;
  if (hasUnsavedChanges) reportFailure(edit, "The page was left before the server had done it.");
}
storePending();

// An edit may be answered, and so leave the storage, after the next page has been drawn without it. So a page that is
// left with pending edits stores an entry in "behind", which makes the next page read the draft again.
isStale = loadEdits("behind").length > 0;
storeEdits("behind", []);
addEventListener("beforeunload", () => {
  flush();
  if (pendingEdits.length > 0) storeEdits("behind", [{}]);
});

addEventListener("popstate", () => navigate(location.href));
addEventListener("pageshow", (event) => {
  if (event.persisted) location.reload();
});
// Another tab may have changed the draft or the catalog.
otherTabs.addEventListener("message", () => {
  if (!document.hidden) refresh();
});
document.addEventListener("visibilitychange", () => (document.hidden ? flush() : refresh()));
flush();
