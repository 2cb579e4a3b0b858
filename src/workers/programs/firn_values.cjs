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

/** Snowflake's name for a timestamp that comes from SQL. */
class SfDate extends Date {
  getEpochSeconds() {
    return Math.floor(this.getTime() / 1000);
  }
  getNanoSeconds() {
    return this.getMilliseconds() * 1e6;
  }
}

/**
 * Returns the instant at which the session's clocks show a time.
 * @param {number} milliseconds The time, counted from 1970 with no zone.
 */
const fromWallTime = (milliseconds) => new SfDate(new Date(milliseconds).toISOString().slice(0, -1));

/**
 * Returns what the session's clocks show, as in 2026-01-31T09:30:00.000.
 * @param {Date} date
 */
function wallTime(date) {
  const shown = new Date(0);
  shown.setUTCFullYear(date.getFullYear(), date.getMonth(), date.getDate());
  shown.setUTCHours(date.getHours(), date.getMinutes(), date.getSeconds(), date.getMilliseconds());
  return shown.toISOString().slice(0, -1);
}

/**
 * @param {any} cell Anything but null.
 * @param {string} type
 */
function read(cell, type) {
  const kind = kindOf(type);
  if (kind === "NUMBER" || kind === "FLOAT") return Number(cell);
  if (kind === "BINARY") return new Uint8Array(Buffer.from(cell, "hex"));
  if (kind === "DATE") return fromWallTime(cell * MILLISECONDS_PER_DAY);
  if (kind === "TIME") return new Date(Math.floor(cell / 1000)).toISOString().slice(11, 23);
  if (kind === "TIMESTAMP_NTZ") return fromWallTime(Math.floor(cell / 1000));
  if (kind.startsWith("TIMESTAMP")) return new SfDate(Math.floor(cell[0] / 1000));
  return isSemiStructured(kind) ? fromJson(cell) : cell;
}

/**
 * Returns an argument, in which NULL is `undefined`.
 * @param {any} cell
 * @param {string} type
 */
const readArgument = (cell, type) => (cell === null ? undefined : read(cell, type));

/**
 * Gives bytes in hex, and leaves `undefined` out of arrays.
 * @param {string} _key
 * @param {unknown} value
 */
function forVariant(_key, value) {
  if (value instanceof Uint8Array) return Buffer.from(value).toString("hex");
  return Array.isArray(value) ? value.filter((element) => element !== undefined) : value;
}

/**
 * @param {any} value
 * @param {string} type
 * @returns {string | null}
 */
function write(value, type) {
  const kind = kindOf(type);
  if (value === undefined || (value === null && kind !== "VARIANT")) return null;
  if (isSemiStructured(kind)) return JSON.stringify(value, forVariant) ?? null;
  if (kind === "BOOLEAN") return String(Boolean(value));
  if (value instanceof Uint8Array && kind === "BINARY") return Buffer.from(value).toString("hex");
  if (value instanceof Date && kind === "TIME") return wallTime(value).slice(11);
  if (value instanceof Date && (kind === "DATE" || kind === "TIMESTAMP_NTZ")) return wallTime(value);
  return value instanceof Date && kind !== "VARCHAR" ? value.toISOString() : String(value);
}

module.exports = { SfDate, send, receive, kindOf, isSemiStructured, read, readArgument, write };
