// The second half of a double click must not press whatever has taken the button's place, on this page, in a dialog
// or on the next page. So after a click that submits a form, an invisible element covers that spot for a moment.

const shieldMs = 800;
const storageKey = "last click";

/** @typedef {{x: number, y: number, until: number}} Click */

/** @param {Click} click */
function cover({ x, y, until }) {
  const shield = document.createElement("div");
  shield.className = "click-shield";
  shield.style.left = `${x}px`;
  shield.style.top = `${y}px`;
  shield.addEventListener("mousedown", (event) => event.preventDefault()); // The focus stays where it is.
  // While a modal dialog is open, only what is inside it receives clicks.
  const parent = document.querySelector("dialog:modal") ?? document.body;
  parent.append(shield);
  setTimeout(() => shield.remove(), until - Date.now());
}

/**
 * Reports whether an element is in a button that posts a form or confirms a question.
 * @param {Element | null | undefined} element
 */
function isActionButton(element) {
  const button = element?.closest("button");
  return button?.type === "submit" && (button.form?.method === "post" || button.id === "confirm-yes");
}

/** @param {MouseEvent} event */
function onClick({ target, detail, clientX, clientY }) {
  const byKeyboard = detail === 0;
  if (!(target instanceof Element) || byKeyboard) return;
  const click = { x: clientX, y: clientY, until: Date.now() + shieldMs, acted: isActionButton(target) };
  if (click.acted || target.closest("a")) sessionStorage.setItem(storageKey, JSON.stringify(click));
  if (click.acted) setTimeout(cover, 0, click); // By then the click has opened or closed its dialog.
}

addEventListener("click", onClick, { capture: true });

// If a link led to this page, the spot is covered only if it has an action button. Paging through a list stays quick.
const lastClick = JSON.parse(sessionStorage.getItem(storageKey) ?? "null");
const isRecent = lastClick?.until > Date.now();
if (isRecent && (lastClick.acted || isActionButton(document.elementFromPoint(lastClick.x, lastClick.y)))) {
  cover(lastClick);
}
