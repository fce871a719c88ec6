// Lists of edits in the tab's storage, where they outlive a reload, an outage or a sign-in.

import { editor } from "./page.js";

/** Tells this editor from those of other drafts, people and tenants. */
export const draftName = `${editor.dataset.owner} ${location.pathname}`;

/**
 * @param {string} list
 * @returns {import("./outbox.js").Edit[]}
 */
export const load = (list) => JSON.parse(sessionStorage.getItem(`${list} ${draftName}`) ?? "[]");

/**
 * Leaves out the secret that a credential's save carries.
 * @param {string} list
 * @param {import("./outbox.js").Edit[]} edits
 */
export function store(list, edits) {
  try {
    sessionStorage.setItem(`${list} ${draftName}`, JSON.stringify(edits.map((edit) => ({ ...edit, secret: undefined }))));
  } catch {
    // Too much to store. The page still has them, and leaving asks first.
  }
}
