// A form with data-filters keeps its fields in the page's address, and the live part in step with that.

import { LiveRegion } from "./live.js";
import { inTenant } from "./tenant.js";

const form = document.querySelector("form[data-filters]");

/** @param {HTMLFormElement} form */
function apply(form) {
  const query = new URLSearchParams();
  for (const [name, value] of new FormData(form)) {
    if (typeof value === "string" && value) query.set(name, value);
  }
  // The two time fields are in the reader's zone, and the address is in UTC.
  const [from, until] = [query.get("from"), query.get("until")];
  const between = query.get("since") === "between";
  for (const name of between ? ["from", "until", "since"] : ["from", "until"]) query.delete(name);
  if (between && from) query.set("since", new Date(from).toISOString());
  if (between && until) query.set("until", new Date(until).toISOString());

  history.replaceState(null, "", inTenant(query.size ? `?${query}` : location.pathname));
  const region = document.querySelector("live-region");
  if (region instanceof LiveRegion) region.refresh();
}

if (form instanceof HTMLFormElement) {
  for (const input of form.querySelectorAll("input")) {
    const at = new Date(input.dataset.at?.includes("T") ? input.dataset.at : Number.NaN);
    if (at.getTime()) input.value = new Date(at.getTime() - at.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
  }
  form.addEventListener("input", () => apply(form));
  form.addEventListener("submit", (event) => event.preventDefault());
}
