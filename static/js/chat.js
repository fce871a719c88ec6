// A chat's next message waits in its field until the last one has been answered, and is then sent.

import { sleep } from "./htmx.js";

/** The delay keeps a second tap on an approval's button from landing on the next message's approval. */
const resendDelayMs = 1000;

const composer = document.getElementById("composer");
const heldNote = document.getElementById("held");

const isUnanswered = () => document.querySelector("#messages [data-unanswered]") !== null;

if (composer instanceof HTMLFormElement && heldNote) {
  // This listener captures, so that the others see that the message was held back.
  addEventListener(
    "submit",
    (event) => {
      if (event.target !== composer || !isUnanswered()) return;
      event.preventDefault();
      heldNote.hidden = false;
    },
    { capture: true },
  );

  // Typing again means that the message isn't finished, so it is no longer sent automatically.
  addEventListener("input", ({ target }) => {
    if (target && "form" in target && target.form === composer) heldNote.hidden = true;
  });

  addEventListener("morphed", async () => {
    if (heldNote.hidden || isUnanswered()) return;
    await sleep(resendDelayMs);
    if (heldNote.hidden || isUnanswered()) return;
    heldNote.hidden = true;
    composer.requestSubmit();
  });
}
