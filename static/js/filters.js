// A form with data-filters copies its fields into the page's address, and refreshes the live region to match.

import { LiveRegion } from "./live.js";
import { pinToTenant } from "./tenant.js";

const form = document.querySelector("form[data-filters]");

/** @param {HTMLFormElement} form */
function applyFilters(form) {
  const query = new URLSearchParams();
  for (const [name, value] of new FormData(form)) {
    if (typeof value === "string" && value) query.set(name, value);
  }
  // The two time fields are in the reader's zone, and the address is in UTC.
  const from = query.get("from");
  const until = query.get("until");
  query.delete("from");
  query.delete("until");
  if (query.get("since") === "between") {
    query.delete("since");
    if (from) query.set("since", new Date(from).toISOString());
    if (until) query.set("until", new Date(until).toISOString());
  }

  history.replaceState(null, "", pinToTenant(query.size ? `?${query}` : location.pathname));
  const region = document.querySelector("live-region");
  if (region instanceof LiveRegion) region.refresh();
}

/**
 * Fills a time field with its data-at, in the reader's zone. That attribute may also be a duration, which is skipped.
 * @param {HTMLInputElement} input
 */
function fillLocalTime(input) {
  if (!input.dataset.at?.includes("T")) return;
  const at = new Date(input.dataset.at);
  if (!at.getTime()) return;
  const local = new Date(at.getTime() - at.getTimezoneOffset() * 60_000);
  input.value = local.toISOString().slice(0, "2006-01-02T15:04".length);
}

if (form instanceof HTMLFormElement) {
  for (const input of form.querySelectorAll("input")) fillLocalTime(input);
  form.addEventListener("input", () => applyFilters(form));
  form.addEventListener("submit", (event) => event.preventDefault());
}
