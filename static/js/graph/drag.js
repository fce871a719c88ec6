// Follows one press of a pointer, and tells a drag from a click.

/** A hand moves a little even in a click, so a drag begins only past this many pixels. */
const dragThreshold = 4;

/**
 * Calls onMove once the pointer has really moved, and resolves when it is let go or Escape is pressed.
 * @param {PointerEvent} press
 * @param {(event: PointerEvent) => void} onMove
 * @returns {Promise<PointerEvent | "clicked" | "cancelled">} The release, if it ends a drag.
 */
export function drag(press, onMove) {
  const listeners = new AbortController();
  const options = { signal: listeners.signal, capture: true };
  let moved = false;
  return new Promise((resolve) => {
    /** @param {PointerEvent | "clicked" | "cancelled"} outcome */
    function end(outcome) {
      listeners.abort();
      // A dialog that opened within the release itself would take that for a click outside it, and close.
      setTimeout(resolve, 0, outcome);
    }

    /** @param {PointerEvent} event */
    function onPointerMove(event) {
      if (event.pointerId !== press.pointerId) return;
      moved ||= Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) > dragThreshold;
      if (moved) onMove(event);
    }

    /** @param {PointerEvent} event */
    function onPointerUp(event) {
      if (event.pointerId !== press.pointerId) return;
      if (moved) suppressNextClick();
      end(moved ? event : "clicked");
    }

    /** @param {KeyboardEvent} event */
    function onKeyDown(event) {
      if (event.key !== "Escape") return;
      event.stopPropagation();
      addEventListener("pointerup", suppressNextClick, { once: true });
      end("cancelled");
    }

    addEventListener("pointermove", onPointerMove, options);
    addEventListener("pointerup", onPointerUp, options);
    addEventListener("pointercancel", () => end("cancelled"), options);
    addEventListener("keydown", onKeyDown, options);
  });
}

/** Cancels the click that the browser fires after a drag, on whatever the drag began on. */
function suppressNextClick() {
  /** @param {MouseEvent} event */
  const suppress = (event) => {
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("click", suppress, { capture: true, once: true, signal: AbortSignal.timeout(0) });
}
