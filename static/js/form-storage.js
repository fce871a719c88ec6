// Saves what was typed in a page's forms in the tab's storage, from when the page is left until the next one loads.
// Passwords and files are never saved.

import { pageAddress, tenant } from "./tenant.js";

/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Field */
/** @typedef {{name: string, value: string, checked: boolean, hidden: boolean}} SavedField */
/**
 * @typedef {object} SavedForms
 * @property {string} page The pageIdentity of the page that saved them.
 * @property {Record<string, SavedField[]>} forms
 * @property {string} [key] The key of a form that was sent, until an answer has come.
 * @property {boolean} [signedOut] Whether the session had ended.
 */

const storageKey = "typed";

/** Identifies this page by its person, tenant and address. */
export const pageIdentity = () => `${document.documentElement.dataset.person} ${tenant} ${pageAddress()}`;

/** @param {HTMLFormElement} form */
function fieldsOf(form) {
  const elements = [...form.elements].filter((element) => element.matches("input, select, textarea"));
  const fields = /** @type {Field[]} */ (elements);
  return fields.filter((field) => field.name && field.type !== "password" && field.type !== "file");
}

/**
 * @param {Field} field
 * @returns {field is HTMLInputElement & {type: "checkbox" | "radio"}}
 */
const isCheckable = (field) => field.type === "checkbox" || field.type === "radio";

/** @param {Field} field */
function isChanged(field) {
  if (isCheckable(field)) return field.checked !== field.defaultChecked;
  if (!(field instanceof HTMLSelectElement)) return field.value !== field.defaultValue;
  const defaultIndex = [...field.options].findIndex((option) => option.defaultSelected);
  return field.selectedIndex !== Math.max(defaultIndex, 0);
}

/** @param {HTMLFormElement} form */
export const isEdited = (form) => fieldsOf(form).some(isChanged);

/** Returns the forms that can be posted, each under a name that stays the same when the page is loaded again. */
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

/** @returns {SavedForms | null} */
export const loadSavedForms = () => JSON.parse(sessionStorage.getItem(storageKey) ?? "null");

/** @param {SavedForms | null} saved */
export function storeSavedForms(saved) {
  sessionStorage.removeItem(storageKey);
  try {
    if (saved) sessionStorage.setItem(storageKey, JSON.stringify(saved));
  } catch {
    // It is too much to store. The form is still sent.
  }
}

/**
 * Saves the form that is being sent, if any, and each form that has been edited.
 * @param {HTMLFormElement | null} sent
 * @param {Pick<SavedForms, "key" | "signedOut">} state
 */
export function saveForms(sent, state) {
  /** @type {SavedForms["forms"]} */
  const forms = {};
  for (const [name, form] of namedForms()) {
    if (form !== sent && !isEdited(form)) continue;
    forms[name] = fieldsOf(form).map((field) => ({
      name: field.name,
      value: field.value,
      checked: isCheckable(field) && field.checked,
      hidden: field.type === "hidden",
    }));
  }
  storeSavedForms({ page: pageIdentity(), forms, ...state });
}

/**
 * Puts back what was typed. Hidden fields are wanted only if the same form is to be sent again.
 * @param {SavedForms} saved
 * @param {{withHidden: boolean}} options
 */
export function restoreForms(saved, { withHidden }) {
  for (const [name, form] of namedForms()) {
    const entries = saved.forms[name] ?? [];
    for (const field of fieldsOf(form)) {
      const entry = entries.find((e) => e.name === field.name && (!isCheckable(field) || e.value === field.value));
      if (!entry || (entry.hidden && !withHidden)) continue;
      if (isCheckable(field)) field.checked = entry.checked;
      else field.value = entry.value;
      field.dispatchEvent(new Event("input", { bubbles: true }));
    }
  }
}
