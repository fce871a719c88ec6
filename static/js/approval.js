// An approval's card is submitted without leaving the page, and then shows its outcome in place.
// Its data-sent is "waiting" until the answer comes. The attribute stays, empty, if this card made the decision or
// may have made it.

import { formBody } from "./file-field.js";
import { keyField, newKey } from "./forms.js";
import { morphRow, request } from "./htmx.js";
import { parseHTML } from "./lists.js";
import { signInAndReturn } from "./session.js";
import { updateSteadily } from "./stable-layout.js";

/**
 * Holds the key of each decision that got no answer, so that the server recognises it when it is sent again.
 * @type {WeakMap<HTMLFormElement, string>}
 */
const unansweredKeys = new WeakMap();

const noAnswerNotice = `<div class="notice" data-tone="warning" role="alert"><span></span>
  <p>No answer came from the server. If the decision arrived, this card shows it once the server is back.
  If not, press the button again: it counts only once.</p></div>`;

/**
 * @param {HTMLFormElement} card
 * @param {string} html
 */
function showRefusal(card, html) {
  const place = card.querySelector(".approval-refusal");
  const insert = () => place?.replaceChildren(parseHTML(html).content);
  return updateSteadily(card.parentElement ?? card, insert, { keepHeights: true });
}

/**
 * @param {HTMLFormElement} card
 * @param {HTMLElement | null} submitter
 */
async function sendDecision(card, submitter) {
  const body = formBody(new FormData(card, submitter));
  const key = unansweredKeys.get(card) ?? newKey();
  body.set(keyField, key);
  // The card goes on showing its values, so they must stay those that were sent.
  const fields = card.querySelector(".approval-fields > *");
  fields?.toggleAttribute("inert", true);
  const answer = await request(card.action, { method: "POST", body });
  fields?.removeAttribute("inert");
  if (answer.status === 0) unansweredKeys.set(card, key);
  else unansweredKeys.delete(card);
  return answer;
}

document.addEventListener("submit", async (event) => {
  const card = event.target;
  if (!(card instanceof HTMLFormElement) || !card.matches(".approval") || event.defaultPrevented) return;
  event.preventDefault();
  if (card.dataset.sent === "waiting") return;
  card.dataset.sent = "waiting";
  const { status, text } = await sendDecision(card, event.submitter);
  if (status === 200 || status === 0) card.dataset.sent = "";
  else delete card.dataset.sent;
  if (status === 401) return signInAndReturn(card);
  const answerHasCard = parseHTML(text).content.getElementById(card.id) !== null;
  if (!answerHasCard) return showRefusal(card, status === 0 ? noAnswerNotice : text);

  const hadFocus = card.contains(document.activeElement) || document.activeElement === document.body;
  await morphRow(card, text);
  const outcome = card.querySelector(".approval-outcome");
  if (hadFocus && outcome instanceof HTMLElement) outcome.focus({ preventScroll: true });
});
