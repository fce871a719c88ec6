// Enter submits the form of a text area with data-sends. Shift+Enter begins a new line.

document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  const field = event.target;
  if (!(field instanceof HTMLTextAreaElement) || !("sends" in field.dataset)) return;
  event.preventDefault();
  field.form?.requestSubmit();
});
