// Keeps an update from changing what a person is about to press. Rows keep their height, and a button that has
// appeared, moved or changed its meaning takes no click until a person could have seen that.

const unclickableMs = 700;
const rowSelector = "[data-list] > [id], live-region tbody > [id]";

/** @param {HTMLButtonElement} button */
function snapshot(button) {
  const { x, y } = button.getBoundingClientRect();
  const action = `${new URL(button.formAction).pathname} ${button.form?.id} ${button.value} ${button.textContent}`;
  return { x, y, action };
}

/** @param {Element} root */
function postButtons(root) {
  const buttons = [...root.querySelectorAll("button")];
  return buttons.filter((button) => button.type === "submit" && button.form?.method === "post");
}

/** @param {Element} root */
const rowsIn = (root) => [.../** @type {NodeListOf<HTMLElement>} */ (root.querySelectorAll(rowSelector))];

/** @param {HTMLElement} row */
const heightOf = (row) => row.getBoundingClientRect().height;

/** @param {Map<HTMLElement, number>} heights */
function restoreHeights(heights) {
  const changed = [...heights].filter(([row, height]) => row.isConnected && Math.abs(heightOf(row) - height) >= 1);
  for (const [row, height] of changed) {
    const isTableRow = row instanceof HTMLTableRowElement;
    if (isTableRow && heightOf(row) > height) row.toggleAttribute("data-cramped", true);
    // A table's row takes its height as a minimum.
    row.style.setProperty(isTableRow ? "height" : "min-height", `${height}px`);
  }
}

/** @param {Element} root */
function releaseHeights(root) {
  for (const row of rowsIn(root)) {
    row.removeAttribute("style");
    row.removeAttribute("data-cramped");
  }
}

/**
 * Makes a change inside an element, and then protects its rows and buttons as described above.
 * @param {Element} root
 * @param {() => unknown} change
 * @param {{keepHeights: boolean}} options Heights need not be kept if the reader has asked for the change.
 */
export async function updateSteadily(root, change, { keepHeights }) {
  const buttons = new Map(postButtons(root).map((button) => [button, snapshot(button)]));
  const heights = new Map(rowsIn(root).map((row) => [row, heightOf(row)]));
  await change();
  if (keepHeights) restoreHeights(heights);
  else releaseHeights(root);
  for (const button of postButtons(root)) {
    const before = buttons.get(button);
    const now = snapshot(button);
    const isSame = before?.action === now.action && Math.hypot(before.x - now.x, before.y - now.y) < 8;
    if (!isSame) button.animate({ pointerEvents: ["none", "none"] }, unclickableMs);
  }
}

let width = innerWidth;

// A phone changes the window's height while it scrolls, which is no reason to lay rows out again.
addEventListener("resize", () => {
  if (width !== innerWidth) releaseHeights(document.body);
  width = innerWidth;
});
