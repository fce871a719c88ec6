// A new schedule starts in the browser's time zone. One that has an expression or a zone is left as it is.

/** It is true from when a schedule is switched on until its fields have appeared. */
let switchedOn = false;

/** @param {string} name */
function scheduleField(name) {
  const field = document.querySelector(`input[data-address="spec.triggers.schedule.${name}"]`);
  return field instanceof HTMLInputElement ? field : undefined;
}

function fillZone() {
  const cron = scheduleField("cron");
  const zone = scheduleField("timezone");
  if (!switchedOn || !cron || !zone) return;
  switchedOn = false;
  const browserZone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  if (cron.value || zone.value || browserZone === "UTC" || browserZone === "Etc/Unknown") return;
  zone.value = browserZone;
  zone.dispatchEvent(new Event("input", { bubbles: true }));
}

document.addEventListener("input", ({ target }) => {
  const toggle = scheduleField("enabled");
  if (!toggle || target !== toggle) return;
  switchedOn = toggle.checked;
  fillZone();
});

document.addEventListener("morphed", fillZone);
