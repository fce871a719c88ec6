// A dialog with a search field over a list of options: the palette of steps, and the data picker.

import { dialogById, showDialog } from "../dialog.js";
import { closest } from "./page.js";

/**
 * Opens a dialog, and lets the person choose one of its options.
 * @param {string} dialogID
 * @param {Promise<unknown>} [optionsLoaded] Resolves when the options are there. The person can type before that.
 * @returns {Promise<string>} The chosen option's value, or "".
 */
export async function choose(dialogID, optionsLoaded) {
  const dialog = dialogById(dialogID);
  const search = /** @type {HTMLInputElement} */ (dialog.querySelector("input"));
  const ready = Promise.resolve(optionsLoaded).then(() => filter(dialog, search));

  // A choice resolves this promise at once. The dialog's own close event comes a frame later, and a key that was
  // pressed in between would miss the field that it is meant for.
  /** @type {(value?: string) => void} */
  let pick = () => {};
  /** @type {Promise<string>} */
  const picked = new Promise((resolve) => {
    pick = (value = "") => {
      dialog.close(value);
      resolve(value);
    };
  });

  /** @param {KeyboardEvent} event */
  async function onKeyDown(event) {
    const offset = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
    if (offset === undefined || event.isComposing) return;
    event.preventDefault();
    await ready;
    const shown = optionsOf(dialog).filter((option) => !option.hidden);
    const highlighted = shown.findIndex((option) => option.ariaSelected === "true");
    const next = shown.at((highlighted + offset) % shown.length);
    if (event.key === "Enter" && next) pick(next.dataset.value);
    highlight(search, next);
    next?.scrollIntoView({ block: "nearest" });
  }

  /** @param {MouseEvent} event */
  function onClick(event) {
    const option = closest(event.target, "[role=option]");
    if (option) pick(option.dataset.value);
  }

  search.value = "";
  filter(dialog, search);
  const listeners = new AbortController();
  const { signal } = listeners;
  search.addEventListener("input", () => filter(dialog, search), { signal });
  search.addEventListener("keydown", onKeyDown, { signal });
  dialog.addEventListener("pointermove", ({ target }) => highlight(search, closest(target, "[role=option]")), {
    signal,
  });
  dialog.addEventListener("click", onClick, { signal });

  const value = await Promise.race([picked, showDialog(dialog)]);
  listeners.abort();
  return value;
}

/** @param {Element} dialog */
const isLoading = (dialog) => dialog.querySelector(".chooser-wait:not([hidden])") !== null;

/** @param {Element} within */
const optionsOf = (within) =>
  [...within.querySelectorAll("[role=option]")].filter((option) => option instanceof HTMLElement);

/**
 * @param {HTMLInputElement} search
 * @param {Element | null | undefined} option
 */
function highlight(search, option) {
  if (!option) return;
  search.closest("dialog")?.querySelector("[aria-selected=true]")?.setAttribute("aria-selected", "false");
  option.ariaSelected = "true";
  search.setAttribute("aria-activedescendant", option.id);
}

/**
 * Shows the options that have every word, and highlights the first that has them in its name, or else the first.
 * @param {HTMLDialogElement} dialog
 * @param {HTMLInputElement} search
 */
function filter(dialog, search) {
  const words = search.value.toLowerCase().split(/\s+/);
  /** @param {string} text */
  const matches = (text) => words.every((word) => text.toLowerCase().includes(word));
  /** @param {HTMLElement} option */
  const name = (option) => `${option.dataset.value} ${option.querySelector("strong")?.textContent ?? ""}`;
  for (const option of optionsOf(dialog)) {
    option.hidden = !matches(`${name(option)} ${option.dataset.words ?? ""} ${option.textContent}`);
  }
  const shown = optionsOf(dialog).filter((option) => !option.hidden);
  for (const group of dialog.querySelectorAll("[role=group]")) {
    group.toggleAttribute("hidden", !shown.some((option) => group.contains(option)));
  }
  dialog.querySelector(".chooser-none")?.toggleAttribute("hidden", shown.length > 0 || isLoading(dialog));
  search.removeAttribute("aria-activedescendant");
  const best = shown.find((option) => matches(name(option))) ?? shown[0];
  highlight(search, best);
  best?.scrollIntoView({ block: "nearest" });
}
