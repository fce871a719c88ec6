// This file supplies console.

/**
 * A replacer that keeps in view what JSON would drop.
 * @param {string} _key
 * @param {unknown} value
 */
function toShown(_key, value) {
  if (value instanceof Map || value instanceof Set) return [...value];
  if (typeof value === "function") return "[function]";
  if (typeof value === "number" && !Number.isFinite(value)) return String(value);
  const isText = value === undefined || typeof value === "symbol" || value instanceof Error || value instanceof RegExp;
  return isText ? String(value) : value;
}

/** @param {unknown} value */
function show(value) {
  if (typeof value !== "object" || value instanceof Error) return String(value);
  try {
    return JSON.stringify(value, toShown);
  } catch (error) {
    return `[not shown: ${error}]`;
  }
}

/** @param {unknown[]} values */
function format(values) {
  const [first, ...rest] = values;
  if (typeof first !== "string") return values.map(show).join(" ");
  const filled = first.replace(/%[sdifjoO]/g, (mark) => (rest.length > 0 ? show(rest.shift()) : mark));
  return [filled, ...rest.map(show)].join(" ");
}

/** @param {import("./run.js").Host} host */
export default function install(host) {
  /** @type {number} How many more bytes the log takes. */
  let room = host("log", "");
  /** @param {unknown[]} values */
  const log = (...values) => {
    if (room >= 0) room = host("log", `${format(values).slice(0, room + 1)}\n`);
  };
  const methods = ["log", "info", "warn", "error", "debug", "dir", "table", "trace"];
  Reflect.set(globalThis, "console", Object.fromEntries(methods.map((name) => [name, log])));
}
