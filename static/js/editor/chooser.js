// A dialog with a search field over a list of options: the palette of steps, and the data picker.

import { dialogNamed, show } from "../dialog.js";
import { around } from "./page.js";

/**
 * @param {string} id The dialog's.
 * @param {Promise<unknown>} [filled] Settles when the options are there. Typing need not wait for it.
 * @returns {Promise<string>} The chosen option's value, or "".
 */
export async function choose(id, filled) {
  const dialog = dialogNamed(id);
  const search = /** @type {HTMLInputElement} */ (dialog.querySelector("input"));
  const over = new AbortController();
  const options = { signal: over.signal };
  const ready = Promise.resolve(filled).then(() => filter(dialog, search));
  // A dialog says only a frame later that it has closed, and a key pressed meanwhile would miss its field.
  /** @type {(value?: string) => void} */
  let pick = () => {};
  /** @type {Promise<string>} */
  const picked = new Promise((resolve) => {
    pick = (value = "") => {
      dialog.close(value);
      resolve(value);
    };
  });

  search.value = "";
  filter(dialog, search);
  search.addEventListener("input", () => filter(dialog, search), options);
  search.addEventListener(
    "keydown",
    async (event) => {
      const by = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
      if (by === undefined || event.isComposing) return;
      event.preventDefault();
      await ready;
      const shown = optionsOf(dialog).filter((option) => !option.hidden);
      const next = shown.at((shown.findIndex((option) => option.ariaSelected === "true") + by) % shown.length);
      if (by === 0 && next) pick(next.dataset.value);
      highlight(search, next)?.scrollIntoView({ block: "nearest" });
    },
    options,
  );
  dialog.addEventListener("pointermove", (event) => highlight(search, around(event.target, "[role=option]")), options);
  dialog.addEventListener(
    "click",
    (event) => around(event.target, "[role=option]") && pick(around(event.target, "[role=option]")?.dataset.value),
    options,
  );

  const value = await Promise.race([picked, show(dialog)]);
  over.abort();
  return value;
}

/** @param {Element} dialog */
const isWaiting = (dialog) => dialog.querySelector(".chooser-wait:not([hidden])") !== null;

/** @param {Element} within */
const optionsOf = (within) => [...within.querySelectorAll("[role=option]")].filter((option) => option instanceof HTMLElement);

/**
 * @param {HTMLInputElement} search
 * @param {Element | null | undefined} option
 */
function highlight(search, option) {
  if (!option) return undefined;
  search.closest("dialog")?.querySelector("[aria-selected=true]")?.setAttribute("aria-selected", "false");
  option.ariaSelected = "true";
  search.setAttribute("aria-activedescendant", option.id);
  return option;
}

/**
 * Shows the options that have every word, and highlights the best: one that has them in its name.
 * @param {HTMLDialogElement} dialog
 * @param {HTMLInputElement} search
 */
function filter(dialog, search) {
  const words = search.value.toLowerCase().split(/\s+/);
  /** @param {string} text */
  const matches = (text) => words.every((word) => text.toLowerCase().includes(word));
  /** @param {HTMLElement} option */
  const name = (option) => `${option.dataset.value} ${option.querySelector("strong")?.textContent ?? ""}`;
  const shown = optionsOf(dialog).filter((option) => {
    option.hidden = !matches(`${name(option)} ${option.dataset.words ?? ""} ${option.textContent}`);
    return !option.hidden;
  });
  for (const group of dialog.querySelectorAll("[role=group]"))
    group.toggleAttribute("hidden", !shown.some((option) => group.contains(option)));
  dialog.querySelector(".chooser-none")?.toggleAttribute("hidden", shown.length > 0 || isWaiting(dialog));
  search.removeAttribute("aria-activedescendant");
  highlight(search, shown.find((option) => matches(name(option))) ?? shown[0])?.scrollIntoView({ block: "nearest" });
}
