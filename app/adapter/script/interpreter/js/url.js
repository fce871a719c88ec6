// This file supplies URL and URLSearchParams. The addresses themselves are parsed in url.go.

/** @type {import("./run.js").Host} */
let host;

/** @type {WeakMap<URLSearchParams, (query: string) => void>} Tells a URL that its parameters have changed. */
const listeners = new WeakMap();
/** @type {WeakMap<URLSearchParams, string[][]>} */
const pairsOf = new WeakMap();
/** @type {WeakMap<URL, Record<string, string>>} */
const partsOf = new WeakMap();

/** @param {string} text */
function decode(text) {
  return text.replaceAll("+", " ").replace(/(%[0-9a-f]{2})+/gi, (escaped) => host("unescape", escaped));
}

/** @param {string} text */
function encode(text) {
  const wellFormed = text.replace(/\p{Surrogate}/gu, "\uFFFD");
  return encodeURIComponent(wellFormed)
    .replace(/[!'()~]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`)
    .replaceAll("%20", "+");
}

/** @param {string} query */
function parseQuery(query) {
  const written = query.replace(/^\?/, "").split("&").filter(Boolean);
  return written.map((pair) => {
    const [name, ...rest] = pair.split("=");
    return [decode(name), decode(rest.join("="))];
  });
}

/** @param {any} init */
function toPairs(init) {
  if (Object(init) !== init) return parseQuery(String(init ?? ""));
  const entries = Symbol.iterator in init ? [...init] : Object.entries(init);
  const pairs = entries.map((entry) => Array.from(entry, String));
  if (pairs.some((pair) => pair.length !== 2)) throw new TypeError("each parameter must be a name and a value");
  return pairs;
}

class URLSearchParams {
  /** @param {unknown} [init] */
  constructor(init) {
    pairsOf.set(this, toPairs(init));
  }

  get #pairs() {
    return pairsOf.get(this) ?? [];
  }

  /** @param {string[][]} pairs */
  #change(pairs) {
    pairsOf.set(this, pairs);
    listeners.get(this)?.(this.toString());
  }

  /**
   * @param {unknown} name
   * @param {unknown} [value]
   * @returns {(pair: string[]) => boolean}
   */
  #matcher(name, value) {
    return (pair) => pair[0] === String(name) && (value === undefined || pair[1] === String(value));
  }

  get size() {
    return this.#pairs.length;
  }

  /** @param {unknown} name */
  get(name) {
    return this.#pairs.find(this.#matcher(name))?.[1] ?? null;
  }

  /** @param {unknown} name */
  getAll(name) {
    return this.#pairs.filter(this.#matcher(name)).map((pair) => pair[1]);
  }

  /**
   * @param {unknown} name
   * @param {unknown} [value]
   */
  has(name, value) {
    return this.#pairs.some(this.#matcher(name, value));
  }

  /**
   * @param {unknown} name
   * @param {unknown} value
   */
  append(name, value) {
    this.#pairs.push([String(name), String(value)]);
    this.#change(this.#pairs);
  }

  /**
   * @param {unknown} name
   * @param {unknown} value
   */
  set(name, value) {
    const matches = this.#matcher(name);
    const first = this.#pairs.findIndex(matches);
    const others = this.#pairs.filter((pair) => !matches(pair));
    this.#change(others.toSpliced(first < 0 ? others.length : first, 0, [String(name), String(value)]));
  }

  /**
   * @param {unknown} name
   * @param {unknown} [value]
   */
  delete(name, value) {
    const matches = this.#matcher(name, value);
    this.#change(this.#pairs.filter((pair) => !matches(pair)));
  }

  sort() {
    this.#change(this.#pairs.toSorted(([a], [b]) => Number(a > b) - Number(a < b)));
  }

  /**
   * @param {(value: string, name: string, all: URLSearchParams) => void} visit
   * @param {unknown} [receiver]
   */
  forEach(visit, receiver) {
    for (const [name, value] of this) visit.call(receiver, value, name, this);
  }

  keys() {
    return this.#pairs.map((pair) => pair[0]).values();
  }

  values() {
    return this.#pairs.map((pair) => pair[1]).values();
  }

  entries() {
    return this.#pairs.map((pair) => [...pair]).values();
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  toString() {
    return this.#pairs.map((pair) => pair.map(encode).join("=")).join("&");
  }
}

/** @param {URL} url */
function hrefOf(url) {
  return partsOf.get(url)?.href ?? "";
}

/**
 * @param {URL} url
 * @param {string} part
 * @param {unknown} value
 */
function setPart(url, part, value) {
  partsOf.set(url, JSON.parse(host("changeURL", hrefOf(url), part, String(value))));
}

class URL {
  #parameters;

  /**
   * @param {unknown} address
   * @param {unknown} [base]
   */
  constructor(address, base) {
    const texts = base === undefined ? [address] : [address, base];
    const parts = JSON.parse(host("parseURL", ...texts.map(String)));
    partsOf.set(this, parts);
    this.#parameters = new URLSearchParams(parts.search);
    listeners.set(this.#parameters, (query) => setPart(this, "search", query));
  }

  /**
   * @param {unknown} address
   * @param {unknown} [base]
   */
  static parse(address, base) {
    try {
      return new URL(address, base);
    } catch {
      return null;
    }
  }

  /**
   * @param {unknown} address
   * @param {unknown} [base]
   */
  static canParse(address, base) {
    return URL.parse(address, base) !== null;
  }

  get origin() {
    return partsOf.get(this)?.origin;
  }

  get searchParams() {
    return this.#parameters;
  }

  get [Symbol.toStringTag]() {
    return "URL";
  }

  toString() {
    return hrefOf(this);
  }

  toJSON() {
    return hrefOf(this);
  }
}

/** @param {string} part */
function definePart(part) {
  Object.defineProperty(URL.prototype, part, {
    get() {
      return partsOf.get(this)?.[part];
    },
    set(value) {
      setPart(this, part, value);
      pairsOf.set(this.searchParams, parseQuery(this.search));
    },
  });
}

/** @param {import("./run.js").Host} given */
export default function install(given) {
  host = given;
  "href protocol username password host hostname port pathname search hash".split(" ").forEach(definePart);
  Object.assign(globalThis, { URL, URLSearchParams });
}
