// A chat's next message waits in its field until the last one has been answered, and is then sent.

import { pause } from "./htmx.js";

/** Milliseconds. A second tap on an approval's button must not land on the next message's approval. */
const answerShownFor = 1000;

const composer = document.getElementById("composer");
const heldNote = document.getElementById("held");

const isUnanswered = () => document.querySelector("#messages [data-unanswered]") !== null;

if (composer instanceof HTMLFormElement && heldNote) {
  // It captures, so that other listeners see that the message was not sent.
  addEventListener(
    "submit",
    (event) => {
      if (event.target !== composer || !isUnanswered()) return;
      event.preventDefault();
      heldNote.hidden = false;
    },
    { capture: true },
  );

  // Whoever goes on writing hasn't finished the message.
  addEventListener("input", ({ target }) => {
    if (target && "form" in target && target.form === composer) heldNote.hidden = true;
  });

  addEventListener("morphed", async () => {
    if (heldNote.hidden || isUnanswered()) return;
    await pause(answerShownFor);
    if (heldNote.hidden || isUnanswered()) return;
    heldNote.hidden = true;
    composer.requestSubmit();
  });
}
