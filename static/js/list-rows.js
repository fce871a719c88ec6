// Looks after the lists that hold still: "3 new" lets the new rows in, and a run or an approval that has left its
// list's page, but is still shown, is read again until it has ended.

import { morph, morphRow, request } from "./htmx.js";
import { latestHTML, parse } from "./lists.js";

const unfinished = `.approval[data-left]:not([data-closed]),
  tr[data-left][id^="run-"]:has(.badge:is([data-tone=queued], [data-tone=running], [data-tone=waiting]))`;
/** It is as many as the server reads for one request. */
const maxRows = 100;

document.addEventListener("click", async (event) => {
  const button = event.target instanceof Element ? event.target.closest(".new-rows") : null;
  const region = button?.closest("live-region");
  const text = region && latestHTML(region);
  if (!button || !region || !text) return;
  const before = new Set([...region.querySelectorAll("[id]")].map(({ id }) => id));
  await morph(region, text, (list) => list === button.getAttribute("data-releases"));
  // The button has gone, and the keyboard must not be left at the top of the page.
  const first = [...region.querySelectorAll("tr[id], th[id], [data-list] > [id], .visit")].find(({ id }) => !before.has(id));
  const focusable = first?.querySelector("[tabindex], a, summary");
  if (focusable instanceof HTMLElement) focusable.focus({ preventScroll: true });
});

/** @param {Element[]} rows */
async function readAgain(rows) {
  const query = new URLSearchParams(rows.map(({ id }) => [id.slice(0, id.indexOf("-")), id.slice(id.indexOf("-") + 1)]));
  const { status, text } = await request(`/rows?${query}`);
  if (status !== 200) return;
  const updates = parse(text).content;
  for (const row of rows) {
    const update = updates.getElementById(row.id);
    if (!update || !row.isConnected || !row.matches(unfinished)) continue;
    update.toggleAttribute("data-left", true);
    await morphRow(row, update.outerHTML);
  }
}

let stale = false;
let reading = false;

document.addEventListener("morphed", async () => {
  stale = true;
  if (reading) return;
  reading = true;
  while (stale) {
    stale = false;
    const rows = [...document.querySelectorAll(unfinished)];
    while (rows.length > 0) await readAgain(rows.splice(0, maxRows));
  }
  reading = false;
});
