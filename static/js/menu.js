// A <details class="menu"> closes on Escape, and on a click anywhere but its own button.

document.addEventListener("click", (event) => {
  const menu = document.querySelector(".menu[open]");
  if (event.target instanceof Node && !menu?.querySelector("summary")?.contains(event.target)) {
    menu?.removeAttribute("open");
  }
});

document.addEventListener("keydown", (event) => {
  const menu = document.querySelector(".menu[open]");
  if (event.key !== "Escape" || !menu) return;
  menu.removeAttribute("open");
  menu.querySelector("summary")?.focus();
});
