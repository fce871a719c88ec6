// A button with data-opens="id" opens that dialog.
// A form or its button with data-confirm="question" asks that question before the form is submitted.

/** @param {string} id */
export function dialogById(id) {
  return /** @type {HTMLDialogElement} */ (document.getElementById(id));
}

/**
 * Shows a dialog, and resolves to the value that it is closed with, or to "" if it is dismissed.
 * @param {HTMLDialogElement} dialog
 * @returns {Promise<string>}
 */
export function showDialog(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true });
  });
}

/** With one of these labels, the button that confirms would be mistaken for the one that declines. */
const soundsLikeNo = /^(cancel|close|dismiss|no|back|go back)$/i;

/**
 * Asks a question in a dialog, and resolves to whether the person confirmed.
 * @param {string} question
 * @param {string} yesLabel The label of the button that confirms.
 */
export async function askToConfirm(question, yesLabel) {
  let label = yesLabel;
  if (soundsLikeNo.test(label)) {
    // "Cancel this run? …" is answered with "Cancel this run".
    label = question.match(/^([^?]{8,40})\?/)?.[1] ?? "Yes, go ahead";
  }
  document.getElementById("confirm-question")?.replaceChildren(question);
  document.getElementById("confirm-yes")?.replaceChildren(label);
  const answer = await showDialog(dialogById("confirm"));
  return answer === "yes";
}

document.addEventListener("click", (event) => {
  if (!(event.target instanceof Element)) return;
  const id = event.target.closest("[data-opens]")?.getAttribute("data-opens");
  if (id) showDialog(dialogById(id));
});

let isSubmittingConfirmed = false;

/**
 * Submits a form without asking its question.
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} submitter
 */
export function submitConfirmed(form, submitter) {
  isSubmittingConfirmed = true;
  form.requestSubmit(submitter);
  isSubmittingConfirmed = false;
}

document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (!(form instanceof HTMLFormElement) || !(submitter instanceof HTMLButtonElement) || isSubmittingConfirmed) return;
  const question = submitter.dataset.confirm ?? form.dataset.confirm;
  if (!question) return;
  event.preventDefault();
  const currentAction = () => new URL(form.action).pathname + submitter.value;
  const askedAction = currentAction();
  const confirmed = await askToConfirm(question, submitter.textContent?.trim() || submitter.title);
  // A live update may have turned the button into another while the question was open.
  const isSameButton = submitter.isConnected && currentAction() === askedAction;
  if (confirmed && isSameButton) submitConfirmed(form, submitter);
});
