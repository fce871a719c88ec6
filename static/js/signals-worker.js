// Holds the one stream of signals. Each page sends its topic, and is sent true when it should read again.

/** @typedef {{postMessage(changed: boolean): void, onmessage: ((event: MessageEvent<string>) => void) | null}} Page */

/** @type {Map<Page, string>} */
const pages = new Map();
/** @type {EventSource | undefined} */
let stream;
let timer = 0;

/** @param {number} milliseconds */
function connectIn(milliseconds) {
  clearTimeout(timer);
  timer = setTimeout(connect, milliseconds);
}

function connect() {
  stream?.close();
  if (pages.size === 0) return;
  const topics = new URLSearchParams([...new Set(pages.values())].map((topic) => ["topic", topic]));
  stream = new EventSource(`/signals${location.search}&${topics}`);
  // The server speaks every 5 s, so a longer silence is a connection that has died unnoticed.
  connectIn(12_000);
  stream.onmessage = (event) => {
    const changed = event.data.split(" ");
    for (const [page, topic] of pages) page.postMessage(changed.includes(topic));
    connectIn(12_000);
  };
  // Each page finds out for itself whether the server is gone or the session has ended.
  stream.onerror = () => {
    stream?.close();
    for (const page of pages.keys()) page.postMessage(true);
    connectIn(1000);
  };
}

/** @param {Page} page */
function serve(page) {
  page.onmessage = (event) => {
    if (event.data) pages.set(page, event.data);
    else pages.delete(page);
    if (event.data || pages.size === 0) connectIn(0);
  };
}

addEventListener("connect", (event) => event instanceof MessageEvent && serve(event.ports[0]));
serve(self);
