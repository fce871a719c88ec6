// Keeps a page in the tenant that it shows, since another tab may switch the session to a different one.
// For someone with several tenants the server names it in each link. A page that was drawn while they had only one
// names it here, as soon as another tab reports that there are more.

const root = document.documentElement;
const severalKey = "several tenants";

/** It is "0" on the pages that are seen before signing in. */
export const tenant = root.dataset.tenant ?? "0";

const drawnForSeveral = "severalTenants" in root.dataset;
const hasSeveral = () => tenant !== "0" && (drawnForSeveral || localStorage.getItem(severalKey) === "true");

/** @param {string} address */
function withTenant(address) {
  const url = new URL(address, location.href);
  if (!url.searchParams.has("tenant")) url.searchParams.set("tenant", tenant);
  return url.pathname + url.search + url.hash;
}

/**
 * An address of Millrace that leads to this page's tenant, whatever other tabs do.
 * @param {string} address
 */
export const inTenant = (address) => (hasSeveral() ? withTenant(address) : address);

/** The address of this page, without its tenant. */
export function pageAddress() {
  const query = new URLSearchParams(location.search);
  query.delete("tenant");
  return `${location.pathname}?${query}`;
}

/** A reload opens the address in the browser's bar. */
function nameInAddressBar() {
  if (hasSeveral() && !new URLSearchParams(location.search).has("tenant")) {
    history.replaceState(history.state, "", withTenant(location.href));
  }
}

/** @param {Event} event */
function nameInLink({ target }) {
  const link = target instanceof Element ? target.closest("a[href^='/']") : null;
  if (link instanceof HTMLAnchorElement && hasSeveral()) link.setAttribute("href", withTenant(link.href));
}

if (tenant !== "0") localStorage.setItem(severalKey, `${drawnForSeveral}`);
for (const type of ["storage", "pageshow", "visibilitychange", "morphed"]) addEventListener(type, nameInAddressBar);
for (const type of ["click", "auxclick", "contextmenu", "dragstart"]) addEventListener(type, nameInLink, { capture: true });
nameInAddressBar();

document.addEventListener("submit", ({ target: form, submitter }) => {
  if (!(form instanceof HTMLFormElement) || form.getAttribute("method") !== "post" || tenant === "0") return;
  const [owner, attribute] = submitter?.hasAttribute("formaction") ? [submitter, "formaction"] : [form, "action"];
  owner.setAttribute(attribute, withTenant(owner.getAttribute(attribute) ?? ""));
});
