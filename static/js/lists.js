// Keeps the rows of a list in place during live updates. Before new HTML is morphed into the page, each list in it is
// rewritten to have the rows that the page shows, in the same order, and a button that offers the new ones.
// A row that the server no longer lists stays, marked with data-left. A "released" list shows what the server sent.
//
// A list is an element with data-list or, in a live region, any table body or timeline. Its rows are its children that
// have an id. data-list="grows" adds new rows at its end, which moves no other row, and a timeline does the same until
// its first row leaves. In data-list="columns" the rows are the headers of a table.

import { isEdited } from "./form-storage.js";

/** @type {WeakMap<Element, string>} */
const latestByTarget = new WeakMap();

/**
 * Rows may still move this soon after they have appeared, since nobody is aiming at them yet. That matters because
 * a run is listed a moment before its approval opens.
 */
const reactionMs = 1500;
let firstRowsAt = Number.NEGATIVE_INFINITY;

/**
 * Returns the HTML that an element was last given, as the server sent it.
 * @param {Element} target
 */
export const latestHTML = (target) => latestByTarget.get(target);

/** @param {string} text */
export function parseHTML(text) {
  const template = document.createElement("template");
  template.innerHTML = text;
  return template;
}

/** @param {HTMLTemplateElement} template */
function serialize(template) {
  // Parsing drops a line break at the start of these elements, so each gets one to lose.
  for (const element of template.content.querySelectorAll("textarea, pre")) element.prepend("\n");
  return template.innerHTML;
}

/** @param {Element} list */
const modeOf = (list) => (list.matches(".timeline") ? "timeline" : list.getAttribute("data-list"));

/** @param {Element} list */
const rowsOf = (list) => [...list.querySelectorAll(modeOf(list) === "columns" ? "th[id]" : ":scope > [id]")];

/**
 * Returns the lists by name. That is their id, or else the word that their rows' ids begin with.
 * @param {ParentNode} root
 * @param {boolean} isLive
 */
function listsIn(root, isLive) {
  /** @type {Map<string, Element>} */
  const lists = new Map();
  for (const list of root.querySelectorAll(isLive ? "[data-list], tbody, .timeline" : "[data-list]")) {
    const name = list.id || rowsOf(list)[0]?.id.split("-")[0];
    if (name && !list.closest("row-detail")) lists.set(name, list);
  }
  return lists;
}

/**
 * Copies a part of the page, without what scripts have added. The Content-Security-Policy forbids style attributes.
 * @param {Element} element
 */
function cleanCopy(element) {
  const clone = /** @type {Element} */ (element.cloneNode(true));
  for (const styled of [clone, ...clone.querySelectorAll("[style]")]) styled.removeAttribute("style");
  for (const button of clone.querySelectorAll(".new-rows")) button.remove();
  return clone;
}

/** @param {Element} row */
function markLeft(row) {
  row.toggleAttribute("data-left", true);
  return row;
}

/**
 * @param {Element} host
 * @param {string} name
 * @param {string} label
 */
function addNewRowsButton(host, name, label) {
  const button = document.createElement("button");
  button.type = "button";
  button.className = "button small primary new-rows";
  button.dataset.releases = name;
  button.textContent = label;
  host.append(button);
}

/**
 * Returns "3 new", or "5+ new" if the server's page of the list may have left some out.
 * @param {Element} list
 * @param {Element[]} shown
 * @returns {string} It is empty if nothing is new.
 */
function newRowsLabel(list, shown) {
  const known = new Set(shown.map((row) => row.id));
  const rows = rowsOf(list);
  const added = rows.filter((row) => !known.has(row.id));
  if (added.length === 0) return "";
  const limit = Number(list.getAttribute("data-limit") ?? Math.max(shown.length, 5));
  const newRowsReachEnd = list.hasAttribute("data-limit") ? added.at(-1) === rows.at(-1) : added.length === rows.length;
  const mayBeMore = rows.length >= limit && newRowsReachEnd;
  return `${added.length}${mayBeMore ? "+" : ""} new`;
}

/**
 * Gives a list the rows that are shown, each with its new content. A decided approval is never updated, because any
 * HTML that still has it open is out of date.
 * @param {string} name
 * @param {Element} list
 * @param {Element[]} shown
 */
function keepRows(name, list, shown) {
  const label = newRowsLabel(list, shown);
  const added = new Map(rowsOf(list).map((row) => [row.id, row]));
  const rows = shown.map((row) => {
    const update = added.get(row.id);
    added.delete(row.id);
    return update && !row.hasAttribute("data-closed") ? update : markLeft(cleanCopy(row));
  });
  const grows = modeOf(list) === "grows" || (modeOf(list) === "timeline" && !rows[0].hasAttribute("data-left"));
  list.replaceChildren(...rows, ...(grows ? added.values() : []));
  if (label && !grows) addNewRowsButton(list.closest(".card") ?? list, name, label);
}

/**
 * Keeps a table as it is if new columns would shift the others.
 * @param {string} name
 * @param {Element} list
 * @param {Element} current
 */
function keepColumns(name, list, current) {
  const label = newRowsLabel(list, rowsOf(current));
  if (!label) return;
  const kept = cleanCopy(current);
  addNewRowsButton(kept, name, label);
  list.replaceWith(kept);
}

/**
 * Keeps a list empty if filling it would push the rows of another list down. Otherwise it fills at once.
 * @param {string} name
 * @param {Element} list
 * @param {Map<string, Element>} shownLists
 */
function keepEmpty(name, list, shownLists) {
  const block = list.id ? list : list.closest("section[id]");
  const current = block && document.getElementById(block.id);
  const label = newRowsLabel(list, []);
  if (!block || !current || !label || modeOf(list) === "grows") return;
  const pushesOthersDown = [...shownLists.values()]
    .filter((other) => rowsOf(other).length > 0)
    .some((other) => current.compareDocumentPosition(other) === Node.DOCUMENT_POSITION_FOLLOWING);
  if (!pushesOthersDown || performance.now() - firstRowsAt < reactionMs) return;
  const kept = cleanCopy(current);
  addNewRowsButton(kept, name, `${label} ${block.getAttribute("data-noun") ?? ""}`.trim());
  block.replaceWith(kept);
}

/**
 * Keeps a list whose last row has left, though the server has sent a message in its place.
 * @param {Element} target
 * @param {DocumentFragment} content
 * @param {Element} current
 */
function keepVanished(target, content, current) {
  if (modeOf(current) === "grows" || modeOf(current) === "timeline") return;
  const section = current.closest("section[id]");
  const replaced = section && content.getElementById(section.id);
  if (section && replaced) replaced.replaceWith(cleanCopy(section));
  else content.replaceChildren(...[...target.children].map(cleanCopy));
  for (const { id } of rowsOf(current)) content.getElementById(id)?.toggleAttribute("data-left", true);
}

/**
 * Lets a list take its new rows. Decided cards go, and an open one in which something was typed stays.
 * @param {Element} list
 * @param {Element[]} shown
 */
function release(list, shown) {
  for (const row of shown) {
    const update = rowsOf(list).find(({ id }) => id === row.id);
    if (row.hasAttribute("data-closed")) update?.remove();
    else if (!update && row instanceof HTMLFormElement && isEdited(row)) list.append(markLeft(cleanCopy(row)));
  }
}

/**
 * Returns the HTML to morph into an element: the server's text, with each list that isn't released held in place.
 * @param {Element} target
 * @param {string} text
 * @param {(list: string) => boolean} [isReleased]
 */
export function holdLists(target, text, isReleased = () => false) {
  const isLive = target.matches("live-region");
  const shownLists = listsIn(target, isLive);
  if (shownLists.size === 0) {
    firstRowsAt = performance.now();
    return text;
  }
  latestByTarget.set(target, text);
  const template = parseHTML(text);
  const lists = listsIn(template.content, isLive);
  for (const [name, list] of lists) {
    const current = shownLists.get(name);
    const shown = current ? rowsOf(current) : [];
    if (isReleased(name)) release(list, shown);
    else if (!current || shown.length === 0) keepEmpty(name, list, shownLists);
    else if (modeOf(list) === "columns") keepColumns(name, list, current);
    else keepRows(name, list, shown);
  }
  for (const [name, current] of shownLists) {
    if (!lists.has(name) && !isReleased(name) && rowsOf(current).length > 0)
      keepVanished(target, template.content, current);
  }
  return serialize(template);
}
