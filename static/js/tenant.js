// Keeps a page in the tenant that it shows, since another tab may switch the session to a different one.
// For someone with several tenants the server names it in each link. A page that was drawn while they had only one
// names it here, as soon as another tab reports that there are more.

const root = document.documentElement;
const severalTenantsKey = "several tenants";

/** It is "0" on the pages that are seen before signing in. */
export const tenant = root.dataset.tenant ?? "0";

const serverSawSeveral = "severalTenants" in root.dataset;
const hasSeveralTenants = () =>
  tenant !== "0" && (serverSawSeveral || localStorage.getItem(severalTenantsKey) === "true");

/** @param {string} address */
function withTenant(address) {
  const url = new URL(address, location.href);
  if (!url.searchParams.has("tenant")) url.searchParams.set("tenant", tenant);
  return url.pathname + url.search + url.hash;
}

/**
 * Returns an address of Millrace in a form that leads to this page's tenant, whatever other tabs do.
 * @param {string} address
 */
export const pinToTenant = (address) => (hasSeveralTenants() ? withTenant(address) : address);

/** Returns the address of this page, without its tenant. */
export function pageAddress() {
  const query = new URLSearchParams(location.search);
  query.delete("tenant");
  return `${location.pathname}?${query}`;
}

/** Names the tenant in the browser's address bar, so that a reload stays in it. */
function pinAddressBar() {
  if (hasSeveralTenants() && !new URLSearchParams(location.search).has("tenant")) {
    history.replaceState(history.state, "", withTenant(location.href));
  }
}

/** @param {Event} event */
function pinLink({ target }) {
  const link = target instanceof Element ? target.closest("a[href^='/']") : null;
  if (link instanceof HTMLAnchorElement && hasSeveralTenants()) link.setAttribute("href", withTenant(link.href));
}

if (tenant !== "0") localStorage.setItem(severalTenantsKey, `${serverSawSeveral}`);
for (const type of ["storage", "pageshow", "visibilitychange", "morphed"]) addEventListener(type, pinAddressBar);
for (const type of ["click", "auxclick", "contextmenu", "dragstart"])
  addEventListener(type, pinLink, { capture: true });
pinAddressBar();

document.addEventListener("submit", ({ target: form, submitter }) => {
  if (!(form instanceof HTMLFormElement) || form.getAttribute("method") !== "post" || tenant === "0") return;
  if (submitter?.hasAttribute("formaction")) {
    submitter.setAttribute("formaction", withTenant(submitter.getAttribute("formaction") ?? ""));
  } else {
    form.setAttribute("action", withTenant(form.getAttribute("action") ?? ""));
  }
});
