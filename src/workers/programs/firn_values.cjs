// The channel to Firn, and the forms in which values cross it. `values.h` describes those.
"use strict";

const fs = require("node:fs");

const CHANNEL = 3;
const NEWLINE = 10;
const MILLISECONDS_PER_DAY = 86_400_000;
const buffer = Buffer.allocUnsafe(1 << 16);

/** @param {unknown} message */
function send(message) {
  fs.writeFileSync(CHANNEL, JSON.stringify(message) + "\n");
}

/** @returns {any} */
function receive() {
  const pieces = [];
  for (;;) {
    const size = fs.readSync(CHANNEL, buffer);
    if (size === 0) process.exit(0);
    pieces.push(Buffer.from(buffer.subarray(0, size)));
    if (buffer[size - 1] === NEWLINE) return JSON.parse(Buffer.concat(pieces).toString());
  }
}

/** @param {string} type */
const kindOf = (type) => type.split("(")[0];

/** @param {string} type */
const isSemiStructured = (type) => ["VARIANT", "OBJECT", "ARRAY"].includes(type);

/**
 * A VARIANT's JSON may also hold `undefined`, `NaN` and `Infinity`, all of which are JavaScript.
 * @param {string} text
 */
function fromJson(text) {
  try {
    return JSON.parse(text);
  } catch {
    return new Function(`return ${text}`)();
  }
}

/**
 * @param {any} cell Anything but null.
 * @param {string} type
 */
function read(cell, type) {
  const kind = kindOf(type);
  if (kind === "NUMBER" || kind === "FLOAT") return Number(cell);
  if (kind === "BINARY") return new Uint8Array(Buffer.from(cell, "hex"));
  if (kind === "DATE") return new Date(cell * MILLISECONDS_PER_DAY);
  if (kind === "TIME") return new Date(Math.floor(cell / 1000)).toISOString().slice(11, 23);
  if (kind.startsWith("TIMESTAMP")) return new Date(Math.floor((Array.isArray(cell) ? cell[0] : cell) / 1000));
  return isSemiStructured(kind) ? fromJson(cell) : cell;
}

/**
 * Returns an argument, in which NULL is `undefined`.
 * @param {any} cell
 * @param {string} type
 */
const readArgument = (cell, type) => (cell === null ? undefined : read(cell, type));

/**
 * @param {any} value
 * @param {string} type
 * @returns {string | null}
 */
function write(value, type) {
  const kind = kindOf(type);
  if (value === undefined || (value === null && kind !== "VARIANT")) return null;
  if (isSemiStructured(kind)) return JSON.stringify(value) ?? null;
  if (kind === "BOOLEAN") return String(Boolean(value));
  if (value instanceof Uint8Array && kind === "BINARY") return Buffer.from(value).toString("hex");
  if (value instanceof Date && kind === "TIME") return value.toISOString().slice(11, 23);
  return value instanceof Date && kind !== "VARCHAR" ? value.toISOString() : String(value);
}

module.exports = { send, receive, kindOf, isSemiStructured, read, readArgument, write };
