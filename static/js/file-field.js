// The field of an input that takes a file. It refuses one that is too large before anything is sent. Choosing a file
// clears the box of the one that the form already had.

document.addEventListener("change", ({ target: field }) => {
  if (!(field instanceof HTMLInputElement) || !field.dataset.maxBytes) return;
  const maxBytes = Number(field.dataset.maxBytes);
  const chosen = field.files?.[0];
  const isTooLarge = (chosen?.size ?? 0) > maxBytes;
  field.setCustomValidity(isTooLarge ? `This is larger than the limit of ${maxBytes / 2 ** 30} GiB. Split it.` : "");
  if (isTooLarge) field.reportValidity();
  const keep = field.parentElement?.querySelector(".file-kept input");
  if (keep instanceof HTMLInputElement) keep.checked = !chosen;
});

/**
 * Returns the body in which a script posts some fields. It is a multipart form only if a file has been chosen.
 * @param {Iterable<[string, FormDataEntryValue]>} fields
 */
export function formBody(fields) {
  const multipart = new FormData();
  const plain = new URLSearchParams();
  let hasFile = false;
  for (const [name, value] of fields) {
    const text = typeof value === "string" ? value : "";
    const isChosenFile = value instanceof File && value.name !== "";
    hasFile ||= isChosenFile;
    multipart.append(name, isChosenFile ? value : text);
    plain.append(name, text);
  }
  return hasFile ? multipart : plain;
}
