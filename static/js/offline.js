// Says so while a live page has no connection, since what it shows may be out of date.

/** @param {boolean} offline */
function show(offline) {
  document.getElementById("offline")?.toggleAttribute("hidden", !offline);
}

document.addEventListener("htmx:sse:error", () => show(true));
document.addEventListener("htmx:sse:after:connection", () => show(false));
