// Stores lists of edits in the tab's storage, where they outlive a reload, an outage or a sign-in.

import { editor } from "./page.js";

/** The name tells this editor from those of other drafts, people and tenants. */
export const draftName = `${editor.dataset.owner} ${location.pathname}`;

/**
 * @param {string} list
 * @returns {import("./outbox.js").Edit[]}
 */
export const loadEdits = (list) => JSON.parse(sessionStorage.getItem(`${list} ${draftName}`) ?? "[]");

/**
 * Stores edits, but never the secret that a credential's save carries.
 * @param {string} list
 * @param {import("./outbox.js").Edit[]} edits
 */
export function storeEdits(list, edits) {
  const withoutSecrets = edits.map((edit) => ({ ...edit, secret: undefined }));
  try {
    sessionStorage.setItem(`${list} ${draftName}`, JSON.stringify(withoutSecrets));
  } catch {
    // They are too large to store. The page still has them, and leaving asks first.
  }
}
