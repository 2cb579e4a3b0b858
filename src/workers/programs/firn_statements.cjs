// The `snowflake` object of a JavaScript procedure, whose statements go to Firn over the worker's channel.
"use strict";

const { send, receive, kindOf, isSemiStructured, read, write } = require("./firn_values.cjs");

/**
 * @typedef {{name: string, type: string, nullable: boolean, cells: unknown[], texts: (string | null)[]}} Column
 * @typedef {{id: string, rows: number, count: number, counts: Record<string, number>, columns: Column[]}} Reply
 * @typedef {{sqlText: string, binds?: unknown[]}} Command
 */

/** @param {any} value */
function bindOf(value) {
  let type = "VARCHAR";
  if (typeof value === "number") type = Number.isSafeInteger(value) ? "NUMBER" : "FLOAT";
  if (typeof value === "boolean") type = "BOOLEAN";
  if (value instanceof Date) type = "TIMESTAMP_LTZ";
  if (value instanceof Uint8Array) type = "BINARY";
  return [type, write(value, type)];
}

/** What a statement and its result set both tell. */
class Outcome {
  /** @type {Reply | undefined} */
  #reply;

  /** @returns {Reply} */
  get reply() {
    if (!this.#reply) throw new Error("The statement has not been executed.");
    return this.#reply;
  }
  set reply(reply) {
    this.#reply = reply;
  }

  /** @param {number | string} which A position from 1, or a name. */
  column(which) {
    const { columns } = this.reply;
    const named = (/** @type {string} */ name) => columns.find((each) => each.name === name);
    const found = typeof which === "number" ? columns[which - 1] : (named(which) ?? named(which.toUpperCase()));
    if (!found) throw new Error(`Given column name/index does not exist: ${which}`);
    return found;
  }

  getQueryId = () => this.reply.id;
  getRowCount = () => this.reply.rows;
  getColumnCount = () => this.reply.columns.length;
  getNumRowsAffected = () => this.reply.count;
  getNumRowsInserted = () => this.reply.counts.inserted;
  getNumRowsUpdated = () => this.reply.counts.updated;
  getNumDuplicateRowsUpdated = () => this.reply.counts.duplicates;
  getNumRowsDeleted = () => this.reply.counts.deleted;
  getColumnName = (/** @type {number} */ which) => this.column(which).name;
  getColumnSqlType = (/** @type {number | string} */ which) => kindOf(this.column(which).type);
  getColumnScale = (/** @type {number} */ which) => Number(/,(\d+)/.exec(this.column(which).type)?.[1] ?? 0);
  isColumnNullable = (/** @type {number} */ which) => this.column(which).nullable;
  isColumnText = (/** @type {number} */ which) => this.getColumnSqlType(which) === "VARCHAR";
  isColumnNumber = (/** @type {number} */ which) => ["NUMBER", "FLOAT"].includes(this.getColumnSqlType(which));
  isColumnBoolean = (/** @type {number} */ which) => this.getColumnSqlType(which) === "BOOLEAN";
  isColumnDate = (/** @type {number} */ which) => this.getColumnSqlType(which) === "DATE";
  isColumnTimestamp = (/** @type {number} */ which) => this.getColumnSqlType(which).startsWith("TIMESTAMP");
  isColumnVariant = (/** @type {number} */ which) => isSemiStructured(this.getColumnSqlType(which));

  /** @param {number} which */
  getColumnType(which) {
    if (this.isColumnNumber(which)) return "number";
    if (this.isColumnBoolean(which)) return "boolean";
    if (this.isColumnVariant(which)) return "json";
    return this.isColumnDate(which) || this.isColumnTimestamp(which) ? "date" : "string";
  }
}

class ResultSet extends Outcome {
  #row = -1;

  /** @param {Reply} reply */
  constructor(reply) {
    super();
    this.reply = reply;
    for (const { name } of reply.columns) {
      if (!(name in this)) Object.defineProperty(this, name, { get: () => this.getColumnValue(name) });
    }
  }

  next() {
    return ++this.#row < this.reply.rows;
  }

  #current() {
    if (this.#row < 0 || this.#row >= this.reply.rows)
      throw new Error("ResultSet is empty or not prepared, call next() first.");
    return this.#row;
  }

  /** @param {number | string} which */
  getColumnValue(which) {
    const { cells, type } = this.column(which);
    const cell = cells[this.#current()];
    return cell === null ? null : read(cell, type);
  }

  /** @param {number | string} which */
  getColumnValueAsString(which) {
    return this.column(which).texts[this.#current()];
  }
}

class Statement extends Outcome {
  #command;

  /** @param {Command} command */
  constructor(command) {
    super();
    if (typeof command?.sqlText !== "string") throw new Error("sqlText is missing, or is not a string.");
    this.#command = command;
  }

  getSqlText = () => this.#command.sqlText;

  execute() {
    send({ sql: this.#command.sqlText, binds: (this.#command.binds ?? []).map(bindOf), texts: true });
    const reply = receive();
    if ("message" in reply) {
      const error = new Error(reply.message);
      throw Object.assign(error, { code: reply.code, state: reply.state, stackTraceTxt: "At Statement.execute" });
    }
    this.reply = reply;
    return new ResultSet(reply);
  }
}

// Firn has no event table, so what a procedure logs or traces goes nowhere.
const discard = () => undefined;

module.exports = {
  createStatement: (/** @type {Command} */ command) => new Statement(command),
  execute: (/** @type {Command} */ command) => new Statement(command).execute(),
  log: discard,
  addEvent: discard,
  setSpanAttribute: discard,
};
