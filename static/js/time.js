// <local-time at="…" format="relative|exact|short|clock|elapsed"> shows a time in the reader's own zone, and keeps it
// current. The text goes in a shadow root, so a live update of the page has nothing to undo.

const exact = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const short = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "2-digit",
});
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });
const relative = new Intl.RelativeTimeFormat("en", { numeric: "always" });

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const units = [
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
];

/** @param {number} seconds From now; negative in the past. */
function formatRelative(seconds) {
  for (const [unit, size] of units) {
    if (Math.abs(seconds) >= size) return relative.format(Math.round(seconds / size), unit);
  }
  return seconds >= 1 ? relative.format(Math.round(seconds), "second") : "just now";
}

/** @param {number} seconds */
function formatDuration(seconds) {
  const s = Math.max(0, Math.floor(seconds));
  if (s >= 86400) return `${Math.floor(s / 86400)} d ${Math.floor(s / 3600) % 24} h`;
  if (s >= 3600) return `${Math.floor(s / 3600)} h ${Math.floor(s / 60) % 60} min`;
  return s >= 60 ? `${Math.floor(s / 60)} min ${s % 60} s` : `${s} s`;
}

/**
 * @param {Date} at
 * @param {string | null} format
 */
function formatTime(at, format) {
  if (format === "exact") return exact.format(at);
  if (format === "short") return short.format(at);
  if (format === "clock") return clock.format(at);
  const seconds = (at.getTime() - Date.now()) / 1000;
  return format === "elapsed" ? formatDuration(-seconds) : formatRelative(seconds);
}

class LocalTime extends HTMLElement {
  static observedAttributes = ["at", "format"];
  #text = this.attachShadow({ mode: "open" }).appendChild(document.createElement("span"));

  attributeChangedCallback() {
    this.show();
  }

  show() {
    const at = new Date(this.getAttribute("at") ?? Date.now());
    const text = formatTime(at, this.getAttribute("format"));
    this.#text.title = exact.format(at);
    if (this.#text.textContent !== text) this.#text.textContent = text;
  }
}

customElements.define("local-time", LocalTime);

setInterval(() => {
  for (const element of document.querySelectorAll("local-time")) {
    if (element instanceof LocalTime) element.show();
  }
}, 1000);
