// An approval's card is sent without leaving the page, and then shows its outcome in its own place.
// data-sent is "waiting" until the answer comes. It stays if this card made the decision, or may have.

import { keyField, newKey } from "./forms.js";
import { morphRow, request } from "./htmx.js";
import { parse } from "./lists.js";
import { signInAndReturn } from "./session.js";
import { steadily } from "./steady.js";

/** @type {WeakMap<HTMLFormElement, string>} The key of a decision that got no answer. Sending it again is a repeat. */
const unanswered = new WeakMap();

const noAnswer = `<div class="notice" data-tone="warning" role="alert"><span></span>
  <p>No answer came from the server. If the decision arrived, this card shows it once the server is back.
  If not, press the button again: it counts only once.</p></div>`;

/**
 * @param {HTMLFormElement} card
 * @param {string} html
 */
function showRefusal(card, html) {
  const place = card.querySelector(".approval-refusal");
  return steadily(card.parentElement ?? card, () => place?.replaceChildren(parse(html).content), true);
}

/**
 * @param {HTMLFormElement} card
 * @param {HTMLElement | null} submitter
 */
async function send(card, submitter) {
  const body = new URLSearchParams([...new FormData(card, submitter)].map(([name, text]) => [name, `${text}`]));
  const key = unanswered.get(card) ?? newKey();
  body.set(keyField, key);
  // The card goes on showing its values, so they must stay those that were sent.
  const fields = card.querySelector(".approval-fields > *");
  fields?.toggleAttribute("inert", true);
  const answer = await request(card.action, { method: "POST", body });
  fields?.removeAttribute("inert");
  if (answer.status === 0) unanswered.set(card, key);
  else unanswered.delete(card);
  return answer;
}

document.addEventListener("submit", async (event) => {
  const card = event.target;
  if (!(card instanceof HTMLFormElement) || !card.matches(".approval") || event.defaultPrevented) return;
  event.preventDefault();
  if (card.dataset.sent === "waiting") return;
  card.dataset.sent = "waiting";
  const { status, text } = await send(card, event.submitter);
  if (status === 200 || status === 0) card.dataset.sent = "";
  else delete card.dataset.sent;
  if (status === 401) return signInAndReturn(card);
  if (!parse(text).content.getElementById(card.id)) return showRefusal(card, status === 0 ? noAnswer : text);

  const hadFocus = card.contains(document.activeElement) || document.activeElement === document.body;
  await morphRow(card, text);
  const outcome = card.querySelector(".approval-outcome");
  if (hadFocus && outcome instanceof HTMLElement) outcome.focus({ preventScroll: true });
});
