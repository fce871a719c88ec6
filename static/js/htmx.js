// The little of htmx that our own scripts call.

import { holdLists } from "./lists.js";
import { steadily } from "./steady.js";
import { tenant } from "./tenant.js";

/** @type {{swap(context: object): Promise<void>}} */
const htmx = Reflect.get(window, "htmx");

/**
 * Makes an element's content that of some HTML, leaving alone whatever is the same. Its lists hold still.
 * @param {Element} target
 * @param {string} text
 * @param {(list: string) => boolean} [isReleased] Which lists are to take their new rows and order.
 */
export async function morph(target, text, isReleased) {
  const held = holdLists(target, text, isReleased);
  await steadily(target, () => htmx.swap({ target, text: held, swap: "innerMorph", sourceElement: target }), !isReleased);
  target.dispatchEvent(new Event("morphed", { bubbles: true }));
}

/**
 * Makes one row of a list that of some HTML.
 * @param {Element} row
 * @param {string} text
 */
export function morphRow(row, text) {
  return steadily(row.parentElement ?? row, () => htmx.swap({ target: row, text, swap: "outerMorph", sourceElement: row }), true);
}

/**
 * @typedef {object} Answer
 * @property {number} status 0 if the server is out of reach, or can't reach its database.
 * @property {string} text
 * @property {string | null} redirect
 */

/**
 * Asks for a part of a page, and says on the page whether the server is there.
 * @param {string | URL} url
 * @param {RequestInit} [options]
 * @param {number} [seconds] How long to wait for the answer.
 * @returns {Promise<Answer>}
 */
export async function request(url, options, seconds = 70) {
  /** @type {Answer} */
  let answer = { status: 0, text: "", redirect: null };
  try {
    const headers = { "HX-Request": "true", "X-Tenant": tenant, ...options?.headers };
    const response = await fetch(url, { signal: AbortSignal.timeout(seconds * 1000), ...options, headers });
    if (response.status <= 500)
      answer = { status: response.status, text: await response.text(), redirect: response.headers.get("HX-Redirect") };
  } catch {
    // That is what status 0 says.
  }
  document.getElementById("offline")?.toggleAttribute("hidden", answer.status !== 0);
  return answer;
}

/**
 * The address of a page's live part.
 * @param {string} page
 */
export function livePart(page) {
  const url = new URL(page, location.href);
  url.searchParams.set("live", "1");
  return url;
}

/** @param {number} milliseconds */
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
