// This file supplies structuredClone.

const errorTypes = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];

/** @param {unknown} value */
function kindOf(value) {
  return Object.prototype.toString.call(value).slice(8, -1);
}

/**
 * Returns a copy of an object, without the members that it holds.
 * @param {any} value
 * @param {Map<unknown, unknown>} copies
 * @returns {any}
 */
function copyShell(value, copies) {
  const kind = kindOf(value);
  if (ArrayBuffer.isView(value)) {
    const length = "length" in value ? value.length : value.byteLength;
    return new (Reflect.get(globalThis, kind))(clone(value.buffer, copies), value.byteOffset, length);
  }
  switch (kind) {
    case "Object":
      return {};
    case "Array":
      return new Array(value.length);
    case "Map":
      return new Map();
    case "Set":
      return new Set();
    case "Date":
      return new Date(value.getTime());
    case "RegExp":
      return new RegExp(value.source, value.flags);
    case "ArrayBuffer":
      return value.slice(0);
    case "Boolean":
    case "Number":
    case "String":
    case "BigInt":
      return Object(value.valueOf());
    case "Error":
      return new (errorTypes.find((type) => type.name === value.name) ?? Error)(value.message);
    default:
      throw Object.assign(new Error(`a ${kind} can't be cloned`), { name: "DataCloneError" });
  }
}

/**
 * @param {any} value
 * @param {Map<unknown, unknown>} copies The copies made so far, which keeps cycles and shared parts as they are.
 * @returns {any}
 */
function clone(value, copies) {
  if (Object(value) !== value && typeof value !== "symbol") return value;
  if (copies.has(value)) return copies.get(value);
  const copy = copyShell(value, copies);
  copies.set(value, copy);
  if (copy instanceof Map) {
    for (const [key, member] of value) copy.set(clone(key, copies), clone(member, copies));
  } else if (copy instanceof Set) {
    for (const member of value) copy.add(clone(member, copies));
  } else if (copy instanceof Error) {
    copy.stack = value.stack;
    if ("cause" in value) copy.cause = clone(value.cause, copies);
  } else if (Array.isArray(copy) || kindOf(copy) === "Object") {
    for (const key of Object.keys(value)) {
      // An assignment would take the key __proto__ for the prototype.
      const member = clone(value[key], copies);
      Object.defineProperty(copy, key, { value: member, writable: true, enumerable: true, configurable: true });
    }
  }
  return copy;
}

export default function install() {
  Reflect.set(globalThis, "structuredClone", (/** @type {unknown} */ value) => clone(value, new Map()));
}
