// Whatever a page sends names its tenant, since another tab may have switched the session to a different one.

export const tenant = document.documentElement.dataset.tenant ?? "0";

document.addEventListener("submit", ({ target: form, submitter }) => {
  if (!(form instanceof HTMLFormElement) || form.getAttribute("method") !== "post" || tenant === "0") return;
  const [owner, attribute] = submitter?.hasAttribute("formaction") ? [submitter, "formaction"] : [form, "action"];
  const url = new URL(owner.getAttribute(attribute) ?? "", location.href);
  url.searchParams.set("tenant", tenant);
  owner.setAttribute(attribute, url.pathname + url.search);
});
