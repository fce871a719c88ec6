// Keeps what was typed in a page's forms in the tab's storage, from when the page is left until the next one loads.
// Passwords and files are never kept.

import { pageAddress, tenant } from "./tenant.js";

/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Field */
/** @typedef {{name: string, value: string, checked: boolean, hidden: boolean}} Entry */
/**
 * @typedef {object} Kept
 * @property {string} page Whose page it was, and which.
 * @property {Record<string, Entry[]>} forms
 * @property {string} [key] The key of a form that was sent, until an answer has come.
 * @property {boolean} [signedOut] The session had ended.
 */

const storage = "typed";

export const thisPage = () => `${document.documentElement.dataset.person} ${tenant} ${pageAddress()}`;

/** @param {HTMLFormElement} form */
function fieldsOf(form) {
  const fields = /** @type {Field[]} */ ([...form.elements].filter((element) => element.matches("input, select, textarea")));
  return fields.filter((field) => field.name && field.type !== "password" && field.type !== "file");
}

/**
 * @param {Field} field
 * @returns {field is HTMLInputElement & {type: "checkbox" | "radio"}}
 */
const isChoice = (field) => field.type === "checkbox" || field.type === "radio";

/** @param {Field} field */
function isChanged(field) {
  if (isChoice(field)) return field.checked !== field.defaultChecked;
  if (!(field instanceof HTMLSelectElement)) return field.value !== field.defaultValue;
  const preset = [...field.options].findIndex((option) => option.defaultSelected);
  return field.selectedIndex !== Math.max(preset, 0);
}

/** @param {HTMLFormElement} form */
export const isEdited = (form) => fieldsOf(form).some(isChanged);

/** The forms that can be sent, each under a name that it has again when the page is drawn anew. */
export function namedForms() {
  /** @type {Map<string, HTMLFormElement>} */
  const forms = new Map();
  for (const form of document.forms) {
    if (form.method !== "post" || form.hasAttribute("data-closed")) continue;
    const name = new URL(form.action).pathname;
    let number = 1;
    while (forms.has(`${name} ${number}`)) number++;
    forms.set(`${name} ${number}`, form);
  }
  return forms;
}

/** @returns {Kept | null} */
export const readKept = () => JSON.parse(sessionStorage.getItem(storage) ?? "null");

/** @param {Kept | null} kept */
export function writeKept(kept) {
  sessionStorage.removeItem(storage);
  try {
    if (kept) sessionStorage.setItem(storage, JSON.stringify(kept));
  } catch {
    // It is too much to store. The form is still sent.
  }
}

/**
 * Keeps the form that is being sent, if any, and each that has been edited.
 * @param {HTMLFormElement | null} sent
 * @param {Pick<Kept, "key" | "signedOut">} state
 */
export function keepTyped(sent, state) {
  /** @type {Kept["forms"]} */
  const forms = {};
  for (const [name, form] of namedForms()) {
    if (form !== sent && !isEdited(form)) continue;
    forms[name] = fieldsOf(form).map((field) => ({
      name: field.name,
      value: field.value,
      checked: isChoice(field) && field.checked,
      hidden: field.type === "hidden",
    }));
  }
  writeKept({ page: thisPage(), forms, ...state });
}

/**
 * Puts back what was typed. The hidden fields go back too if the same form is to be sent again.
 * @param {Kept} kept
 * @param {boolean} withHidden
 */
export function restoreTyped(kept, withHidden) {
  for (const [name, form] of namedForms()) {
    const entries = kept.forms[name] ?? [];
    for (const field of fieldsOf(form)) {
      const entry = entries.find((e) => e.name === field.name && (!isChoice(field) || e.value === field.value));
      if (!entry || (entry.hidden && !withHidden)) continue;
      if (isChoice(field)) field.checked = entry.checked;
      else field.value = entry.value;
      field.dispatchEvent(new Event("input", { bubbles: true }));
    }
  }
}
