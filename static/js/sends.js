// Enter sends the form of a field with data-sends. Shift and Enter begins a new line.

document.addEventListener("keydown", (event) => {
  const field = event.target;
  if (
    event.key !== "Enter" ||
    event.shiftKey ||
    event.isComposing ||
    !(field instanceof HTMLTextAreaElement) ||
    !("sends" in field.dataset)
  )
    return;
  event.preventDefault();
  field.form?.requestSubmit();
});
