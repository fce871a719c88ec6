// This file is evaluated before every program. It hands over the variables, and reports how the program ends.

/** @typedef {(action: string, ...texts: string[]) => any} Host Calls the function `host` in session.go. */

/**
 * What JSON.parse would lose of a value: the digits of a number or, for a list or an object, the order of its keys
 * and the corrections of its members. corrections.go writes it.
 * @typedef {string | [order: string[] | null, members: [string, any][]]} Correction
 */

const { parse, stringify, rawJSON, isRawJSON } = /** @type {any} */ (JSON);
const { getPrototypeOf, defineProperty } = Object;
// biome-ignore lint/security/noGlobalEval: Running the program is what this file is for.
const evaluate = eval;

/** @type {Map<object, string[]>} The order that keys came in, since JavaScript puts those like "2" first. */
const keyOrders = new Map();
/** @type {Map<object, Map<string, string>>} The digits of the numbers that had to be rounded, by their place. */
const digitsByPlace = new Map();
/** @type {Map<number, string | null>} The same by their value, for those that move. Null marks a value that two share. */
const digitsByValue = new Map();
/** @type {Map<object, unknown>} What each object was converted to, so that JSON.stringify still sees a cycle. */
const conversions = new Map();

/**
 * @param {any} holder
 * @param {string} key
 * @param {Correction} correction
 */
function correct(holder, key, correction) {
  const value = holder[key];
  if (typeof correction !== "string") {
    if (correction[0]) keyOrders.set(value, correction[0]);
    for (const member of correction[1]) correct(value, member[0], member[1]);
    return;
  }
  if (!/[.eE]/.test(correction)) {
    holder[key] = BigInt(correction);
    return;
  }
  digitsByPlace.set(holder, (digitsByPlace.get(holder) ?? new Map()).set(key, correction));
  // A short number, such as 0.1, may just as well be one that the program has computed.
  if (Number(value.toPrecision(15)) === value) return;
  const isShared = digitsByValue.has(value) && digitsByValue.get(value) !== correction;
  digitsByValue.set(value, isShared ? null : correction);
}

/**
 * @param {string} what
 * @param {string} key
 * @param {string} remedy
 */
function unfit(what, key, remedy) {
  const place = key === "" ? "" : ` at ${stringify(key)}`;
  return new TypeError(`it has ${what}${place}, which JSON can't hold; ${remedy}`);
}

/**
 * Returns an object that lists its keys in the given order, and then those that have been added.
 * @param {object} object
 * @param {string[]} order
 */
function inOrder(object, order) {
  return new Proxy(object, { ownKeys: () => [...new Set([...order, ...Reflect.ownKeys(object)])] });
}

/**
 * @param {Map<unknown, unknown>} map
 * @param {string} key
 */
function mapToObject(map, key) {
  const object = Object.create(null);
  for (const [name, member] of map) {
    if (Object(name) === name || String(name) in object) {
      throw unfit("a Map whose keys are not distinct texts", key, "return its entries as a list");
    }
    object[String(name)] = member;
  }
  return inOrder(object, Array.from(map.keys(), String));
}

/**
 * Converts an object that is not simply its members.
 * @param {any} value
 * @param {string} key
 */
function convert(value, key) {
  const order = keyOrders.get(value);
  if (order) return inOrder(value, order);
  if (value instanceof Map) return mapToObject(value, key);
  if (value instanceof Error) return { ...value, name: value.name, message: value.message };
  if (value instanceof Promise) throw unfit("a promise", key, "await it, or use Promise.all for a list");
  if (value instanceof String || value instanceof Number || value instanceof Boolean) return value.valueOf();
  if (Symbol.iterator in value) return [...value];
  const kind = Object.prototype.toString.call(value).slice(8, -1);
  if (kind !== "Object") throw unfit(`a ${kind}`, key, "turn it into text, a list or an object");
  return value;
}

/**
 * The replacer of the output. It runs for every value, so the usual ones come first.
 * @this {any}
 * @param {string} key
 * @param {any} value
 */
function toOutput(key, value) {
  if (typeof value === "string") return value;
  if (typeof value === "number") {
    if (value - value !== 0) throw unfit(String(value), key, "check the arithmetic, or use null");
    if (digitsByPlace.size === 0) return value;
    const inPlace = digitsByPlace.get(this)?.get(key);
    const digits = inPlace && Number(inPlace) === value ? inPlace : digitsByValue.get(value);
    return digits ? rawJSON(digits) : value;
  }
  if (value === null) {
    if (this[key] instanceof Date) throw unfit("an invalid date", key, "check what it was made from");
    return null;
  }
  if (typeof value === "object") {
    const isPlain = getPrototypeOf(value) === Object.prototype && !keyOrders.has(value);
    if (isPlain || Array.isArray(value) || isRawJSON(value)) return value;
    if (!conversions.has(value)) conversions.set(value, convert(value, key));
    return conversions.get(value);
  }
  if (typeof value === "function") throw unfit("a function", key, "call it, or leave it out");
  if (typeof value === "symbol") throw unfit("a symbol", key, "use text");
  return value;
}

/**
 * Defines a global whose library is loaded only once it is used.
 * @param {Host} host
 * @param {string} name
 * @param {string} library
 */
function defineLazily(host, name, library) {
  defineProperty(globalThis, name, {
    configurable: true,
    get() {
      host("load", library);
      return Reflect.get(globalThis, name);
    },
    set(value) {
      defineProperty(globalThis, name, { value, writable: true, configurable: true });
    },
  });
}

/**
 * Makes a method refuse a locale or options, which the interpreter would ignore without a word.
 * @param {any} prototype
 * @param {string} name
 */
function refuseLocale(prototype, name) {
  const original = prototype[name];
  prototype[name] = function (/** @type {unknown[]} */ ...options) {
    if (options.length === 0) return original.call(this);
    throw new TypeError(`${name} takes no locale or options, since there is no Intl; use toFixed or toISOString`);
  };
}

/** @param {Host} host */
function defineGlobals(host) {
  Reflect.deleteProperty(globalThis, "host");
  defineLazily(host, "console", "console");
  defineLazily(host, "URL", "url");
  defineLazily(host, "URLSearchParams", "url");
  defineLazily(host, "structuredClone", "clone");
  refuseLocale(Number.prototype, "toLocaleString");
  refuseLocale(Date.prototype, "toLocaleString");
  refuseLocale(Date.prototype, "toLocaleDateString");
  refuseLocale(Date.prototype, "toLocaleTimeString");
  defineProperty(BigInt.prototype, "toJSON", {
    writable: true,
    configurable: true,
    value() {
      return rawJSON(String(this));
    },
  });
}

/** @param {unknown} thrown */
function describe(thrown) {
  if (thrown instanceof Error) return String(thrown);
  return `it threw ${stringify(thrown)}`;
}

/**
 * @param {Host} host
 * @param {string} program A function that takes the values.
 * @param {string} values A list, as JSON.
 * @param {string} correction The list's Correction as JSON, or "".
 */
export default async function run(host, program, values, correction) {
  defineGlobals(host);
  let failure = "throw";
  try {
    const input = { values: parse(values) };
    if (correction) correct(input, "values", parse(correction));
    const result = await evaluate(program)(...input.values);
    failure = "refuse";
    host("return", stringify(result, toOutput) ?? "null");
  } catch (thrown) {
    // The interpreter throws null if it lacks the memory even for an error.
    if (thrown === null) host("exhausted");
    else host(failure, describe(thrown).slice(0, 4000), thrown instanceof Error ? String(thrown.stack) : "");
  }
}
