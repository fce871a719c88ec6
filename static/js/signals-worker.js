// Holds the one stream of signals that all tabs share. Each page posts its topic, or "" to unsubscribe. It receives
// true when it should refresh, and false when the stream is only showing that it is alive.

/** @typedef {{postMessage(changed: boolean): void, onmessage: ((event: MessageEvent<string>) => void) | null}} Page */

/** The server sends something every 5 s, so this long a silence means that the connection has died unnoticed. */
const maxSilenceMs = 12_000;

/** @type {Map<Page, string>} */
const topicsByPage = new Map();
/** @type {EventSource | undefined} */
let stream;
let connectTimer = 0;

/** @param {number} milliseconds */
function connectIn(milliseconds) {
  clearTimeout(connectTimer);
  connectTimer = setTimeout(connect, milliseconds);
}

function connect() {
  stream?.close();
  if (topicsByPage.size === 0) return;
  const topics = new URLSearchParams([...new Set(topicsByPage.values())].map((topic) => ["topic", topic]));
  stream = new EventSource(`/signals${location.search}&${topics}`);
  connectIn(maxSilenceMs);
  stream.onmessage = (event) => {
    const changed = event.data.split(" ");
    for (const [page, topic] of topicsByPage) page.postMessage(changed.includes(topic));
    connectIn(maxSilenceMs);
  };
  // Each page finds out for itself whether the server is gone or the session has ended.
  stream.onerror = () => {
    stream?.close();
    for (const page of topicsByPage.keys()) page.postMessage(true);
    connectIn(1000);
  };
}

/** @param {Page} page */
function serve(page) {
  page.onmessage = (event) => {
    if (event.data) topicsByPage.set(page, event.data);
    else topicsByPage.delete(page);
    if (event.data || topicsByPage.size === 0) connectIn(0);
  };
}

// A shared worker gets a port for each page. A dedicated worker is itself the port of its one page.
addEventListener("connect", (event) => {
  if (event instanceof MessageEvent) serve(event.ports[0]);
});
serve(self);
