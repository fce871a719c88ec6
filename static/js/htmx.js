// Requests parts of a page, and morphs them in with htmx. No other script calls htmx.

import { holdLists } from "./lists.js";
import { updateSteadily } from "./stable-layout.js";
import { tenant } from "./tenant.js";

/** @type {{swap(context: object): Promise<void>}} */
const htmx = Reflect.get(window, "htmx");

/**
 * Replaces an element's content with some HTML, leaving alone whatever is the same, and then fires "morphed".
 * Its lists keep their rows in place, as lists.js describes.
 * @param {Element} target
 * @param {string} text
 * @param {(list: string) => boolean} [isReleased] Which lists are to take their new rows and order.
 */
export async function morph(target, text, isReleased) {
  const heldText = holdLists(target, text, isReleased);
  const swap = () => htmx.swap({ target, text: heldText, swap: "innerMorph", sourceElement: target });
  await updateSteadily(target, swap, { keepHeights: !isReleased });
  target.dispatchEvent(new Event("morphed", { bubbles: true }));
}

/**
 * Replaces one row of a list with some HTML.
 * @param {Element} row
 * @param {string} text
 */
export function morphRow(row, text) {
  const swap = () => htmx.swap({ target: row, text, swap: "outerMorph", sourceElement: row });
  return updateSteadily(row.parentElement ?? row, swap, { keepHeights: true });
}

/**
 * @typedef {object} Answer
 * @property {number} status 0 if the server is out of reach, or can't reach its database.
 * @property {string} text
 * @property {string | null} redirect
 */

/**
 * Fetches a part of a page, and shows or hides the notice that the server is out of reach. It never rejects.
 * @param {string | URL} url
 * @param {RequestInit} [options]
 * @param {number} [timeoutSeconds]
 * @returns {Promise<Answer>}
 */
export async function request(url, options, timeoutSeconds = 70) {
  /** @type {Answer} */
  let answer = { status: 0, text: "", redirect: null };
  try {
    const headers = { "HX-Request": "true", "X-Tenant": tenant, ...options?.headers };
    // An upload takes as long as it needs. The server ends one that has stalled.
    const signal = options?.body instanceof FormData ? null : AbortSignal.timeout(timeoutSeconds * 1000);
    const response = await fetch(url, { signal, ...options, headers });
    if (response.status <= 500) {
      const text = await response.text();
      answer = { status: response.status, text, redirect: response.headers.get("HX-Redirect") };
    }
  } catch {
    // Status 0 reports the failure.
  }
  document.getElementById("offline")?.toggleAttribute("hidden", answer.status !== 0);
  return answer;
}

/**
 * Returns the address that answers with only the live part of a page.
 * @param {string} page
 */
export function liveURL(page) {
  const url = new URL(page, location.href);
  url.searchParams.set("live", "1");
  return url;
}

/** @param {number} milliseconds */
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
