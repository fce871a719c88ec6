// The second half of a double click must not press whatever has taken the button's place, on this page, in a dialog
// or on the next page. So the spot that sent a form is covered for a moment.

const shieldTime = 800;
const storage = "last click";

/** @typedef {{x: number, y: number, until: number}} Click */

/** @param {Click} click */
function cover({ x, y, until }) {
  const shield = document.createElement("div");
  shield.className = "click-shield";
  shield.style.left = `${x}px`;
  shield.style.top = `${y}px`;
  shield.addEventListener("mousedown", (event) => event.preventDefault()); // The focus stays where it is.
  // Nothing outside an open dialog takes clicks.
  (document.querySelector("dialog:modal") ?? document.body).append(shield);
  setTimeout(() => shield.remove(), until - Date.now());
}

/** @param {Element | null | undefined} element */
function acts(element) {
  const button = element?.closest("button");
  return button?.type === "submit" && (button.form?.method === "post" || button.id === "confirm-yes");
}

addEventListener(
  "click",
  ({ target, detail, clientX, clientY }) => {
    if (!(target instanceof Element) || detail === 0) return; // A key was pressed.
    const click = { x: clientX, y: clientY, until: Date.now() + shieldTime, acted: acts(target) };
    if (click.acted || target.closest("a")) sessionStorage.setItem(storage, JSON.stringify(click));
    if (click.acted) setTimeout(cover, 0, click); // By then the click has opened or closed its dialog.
  },
  { capture: true },
);

// After a link, only a button that acts is covered, so that paging through a list stays quick.
const last = JSON.parse(sessionStorage.getItem(storage) ?? "null");
if (last?.until > Date.now() && (last.acted || acts(document.elementFromPoint(last.x, last.y)))) cover(last);
