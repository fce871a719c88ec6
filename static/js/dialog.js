// A button with data-opens="id" opens that dialog. A form or its button with data-confirm="question" asks that before it is sent.

/** @param {string} id */
export function dialogNamed(id) {
  return /** @type {HTMLDialogElement} */ (document.getElementById(id));
}

/**
 * Shows a dialog, and gives the value that it is closed with; "" if it is dismissed.
 * @param {HTMLDialogElement} dialog
 * @returns {Promise<string>}
 */
export function show(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true }));
}

/** On the button that agrees, these words would be taken for the one that doesn't. */
const soundsLikeNo = /^(cancel|close|dismiss|no|back|go back)$/i;

/**
 * @param {string} question
 * @param {string} yes What the button that agrees says.
 */
export async function agreed(question, yes) {
  document.getElementById("confirm-question")?.replaceChildren(question);
  // "Cancel this run? …" is answered with "Cancel this run".
  const label = soundsLikeNo.test(yes) ? (question.match(/^([^?]{8,40})\?/)?.[1] ?? "Yes, go ahead") : yes;
  document.getElementById("confirm-yes")?.replaceChildren(label);
  return (await show(dialogNamed("confirm"))) === "yes";
}

document.addEventListener("click", (event) => {
  const id = event.target instanceof Element ? event.target.closest("[data-opens]")?.getAttribute("data-opens") : null;
  if (id) show(dialogNamed(id));
});

let confirmed = false;

/**
 * Sends a form whose question, if it has one, has been answered.
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} submitter
 */
export function submitConfirmed(form, submitter) {
  confirmed = true;
  form.requestSubmit(submitter);
  confirmed = false;
}

document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (!(form instanceof HTMLFormElement) || !(submitter instanceof HTMLButtonElement) || confirmed) return;
  const question = submitter.dataset.confirm ?? form.dataset.confirm;
  if (!question) return;
  event.preventDefault();
  const shown = new URL(form.action).pathname + submitter.value;
  // A live page may have turned the button into another while the question was open.
  if (
    !(await agreed(question, submitter.textContent?.trim() || submitter.title)) ||
    !submitter.isConnected ||
    shown !== new URL(form.action).pathname + submitter.value
  )
    return;
  submitConfirmed(form, submitter);
});
