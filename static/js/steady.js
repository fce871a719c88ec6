// Keeps an update from changing what a finger is about to press. Rows keep their height, and a button that has
// appeared, moved or changed its meaning takes no click until a person could have seen that.

const settleTime = 700;
const rowSelector = "[data-list] > [id], live-region tbody > [id]";

/** @param {HTMLButtonElement} button */
function describe(button) {
  const { x, y } = button.getBoundingClientRect();
  return { x, y, action: `${new URL(button.formAction).pathname} ${button.form?.id} ${button.value} ${button.textContent}` };
}

/** @param {Element} root */
const postButtons = (root) => [...root.querySelectorAll("button")].filter((b) => b.type === "submit" && b.form?.method === "post");

/** @param {Element} root */
const rowsIn = (root) => [.../** @type {NodeListOf<HTMLElement>} */ (root.querySelectorAll(rowSelector))];

/** @param {HTMLElement} row */
const heightOf = (row) => row.getBoundingClientRect().height;

/** @param {Map<HTMLElement, number>} heights */
function keepHeights(heights) {
  const changed = [...heights].filter(([row, height]) => row.isConnected && Math.abs(heightOf(row) - height) >= 1);
  for (const [row, height] of changed) {
    const isTableRow = row instanceof HTMLTableRowElement;
    if (isTableRow && heightOf(row) > height) row.toggleAttribute("data-cramped", true);
    // A table's row takes its height as a minimum.
    row.style.setProperty(isTableRow ? "height" : "min-height", `${height}px`);
  }
}

/** @param {Element} root */
function freeHeights(root) {
  for (const row of rowsIn(root)) {
    row.removeAttribute("style");
    row.removeAttribute("data-cramped");
  }
}

/**
 * Makes a change inside an element.
 * @param {Element} root
 * @param {() => unknown} change
 * @param {boolean} holdsHeights It is false when the reader has asked for the change.
 */
export async function steadily(root, change, holdsHeights) {
  const buttons = new Map(postButtons(root).map((button) => [button, describe(button)]));
  const heights = new Map(rowsIn(root).map((row) => [row, heightOf(row)]));
  await change();
  if (holdsHeights) keepHeights(heights);
  else freeHeights(root);
  for (const button of postButtons(root)) {
    const [before, now] = [buttons.get(button), describe(button)];
    const isSame = before?.action === now.action && Math.hypot(before.x - now.x, before.y - now.y) < 8;
    if (!isSame) button.animate({ pointerEvents: ["none", "none"] }, settleTime);
  }
}

let width = innerWidth;

// A phone changes the window's height while it scrolls, which is no reason to lay rows out again.
addEventListener("resize", () => {
  if (width !== innerWidth) freeHeights(document.body);
  width = innerWidth;
});
