// Follows one press of a pointer.

// A hand that clicks moves a little.
const slack = 4;

/**
 * Calls onMove once the pointer has really moved, and settles when it is let go.
 * @param {PointerEvent} press
 * @param {(event: PointerEvent) => void} onMove
 * @returns {Promise<PointerEvent | "clicked" | "cancelled">} The release, if it ends a drag.
 */
export function drag(press, onMove) {
  const over = new AbortController();
  const options = { signal: over.signal, capture: true };
  let moved = false;
  return new Promise((resolve) => {
    /** @param {PointerEvent | "clicked" | "cancelled"} outcome */
    const end = (outcome) => {
      over.abort();
      // A dialog that opened within the release itself would take that for a click outside it, and close.
      setTimeout(resolve, 0, outcome);
    };
    addEventListener(
      "pointermove",
      (event) => {
        if (event.pointerId !== press.pointerId) return;
        moved ||= Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) > slack;
        if (moved) onMove(event);
      },
      options,
    );
    addEventListener(
      "pointerup",
      (event) => {
        if (event.pointerId !== press.pointerId) return;
        if (moved) swallowClick();
        end(moved ? event : "clicked");
      },
      options,
    );
    addEventListener("pointercancel", () => end("cancelled"), options);
    addEventListener(
      "keydown",
      (event) => {
        if (event.key !== "Escape") return;
        event.stopPropagation();
        addEventListener("pointerup", swallowClick, { once: true });
        end("cancelled");
      },
      options,
    );
  });
}

// The browser follows a drag with a click on whatever it began on.
function swallowClick() {
  addEventListener(
    "click",
    (event) => {
      event.preventDefault();
      event.stopPropagation();
    },
    { capture: true, once: true, signal: AbortSignal.timeout(0) },
  );
}
