// The little of htmx that our own scripts call.

import { tenant } from "./tenant.js";

/** @type {{ajax(method: string, url: string, options: object): Promise<void>, swap(context: object): Promise<void>}} */
export const htmx = Reflect.get(window, "htmx");

/**
 * Makes an element's content that of some HTML, leaving alone whatever is the same.
 * @param {Element} target
 * @param {string} text
 */
export async function morph(target, text) {
  await htmx.swap({ target, text, swap: "innerMorph", sourceElement: target });
  target.dispatchEvent(new Event("morphed", { bubbles: true }));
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
