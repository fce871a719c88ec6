// Completes lists.js. The button "3 new" adds the new rows to its list. A run or an approval that is still shown,
// though the server no longer lists it, is fetched by itself until it has ended.

import { morph, morphRow, request } from "./htmx.js";
import { latestHTML, parseHTML } from "./lists.js";

const unfinishedLeftRows = `.approval[data-left]:not([data-closed]),
  tr[data-left][id^="run-"]:has(.badge:is([data-tone=queued], [data-tone=running], [data-tone=waiting]))`;
/** The server has the same limit. */
const maxRowsPerRequest = 100;

document.addEventListener("click", async (event) => {
  const button = event.target instanceof Element ? event.target.closest(".new-rows") : null;
  const region = button?.closest("live-region");
  const text = region && latestHTML(region);
  if (!button || !region || !text) return;
  const oldIDs = new Set([...region.querySelectorAll("[id]")].map(({ id }) => id));
  await morph(region, text, (list) => list === button.getAttribute("data-releases"));
  // The button is gone, so the focus moves to the first new row. Otherwise it would fall back to the top of the page.
  const rows = [...region.querySelectorAll("tr[id], th[id], [data-list] > [id], .visit")];
  const firstNewRow = rows.find(({ id }) => !oldIDs.has(id));
  const focusable = firstNewRow?.querySelector("[tabindex], a, summary");
  if (focusable instanceof HTMLElement) focusable.focus({ preventScroll: true });
});

/** @param {Element[]} rows */
async function refreshRows(rows) {
  const query = new URLSearchParams();
  for (const { id } of rows) {
    // The row "run-123" is asked for as run=123.
    const dash = id.indexOf("-");
    query.append(id.slice(0, dash), id.slice(dash + 1));
  }
  const { status, text } = await request(`/rows?${query}`);
  if (status !== 200) return;
  const updates = parseHTML(text).content;
  for (const row of rows) {
    const update = updates.getElementById(row.id);
    if (!update || !row.isConnected || !row.matches(unfinishedLeftRows)) continue;
    update.toggleAttribute("data-left", true);
    await morphRow(row, update.outerHTML);
  }
}

let isStale = false;
let isRefreshing = false;

document.addEventListener("morphed", async () => {
  isStale = true;
  if (isRefreshing) return;
  isRefreshing = true;
  while (isStale) {
    isStale = false;
    const rows = [...document.querySelectorAll(unfinishedLeftRows)];
    while (rows.length > 0) await refreshRows(rows.splice(0, maxRowsPerRequest));
  }
  isRefreshing = false;
});
