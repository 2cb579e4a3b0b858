// The program of a confined JavaScript worker. It loads one body, and then answers each line from Firn with one.
"use strict";

const vm = require("node:vm");
const snowflake = require("./firn_statements.cjs");
const { SfDate, send, receive, readArgument, write } = require("./firn_values.cjs");

/**
 * @typedef {{name: string, type: string}} Column
 * @typedef {{kind: string, body: string, strict: boolean, parameters: Column[], results: Column[]}} Code
 * @typedef {{rows: number, columns: unknown[][]}} Batch
 */

const SOURCE = "body";

/**
 * Returns each row's arguments, or null for a row on which a STRICT function is not called.
 * @param {Code} code
 * @param {Batch} batch
 */
function argumentsOf({ parameters, strict }, { rows, columns }) {
  return Array.from({ length: rows }, (_, row) =>
    strict && columns.some((cells) => cells[row] === null)
      ? null
      : parameters.map(({ type }, i) => readArgument(columns[i][row], type)),
  );
}

/** @param {Code} code */
function tableFunction(code) {
  const handler = vm.runInThisContext(`(${code.body}\n)`, { filename: SOURCE });
  if (typeof handler?.processRow !== "function") throw new Error("The body must be an object with processRow.");
  const argumentInfo = Object.fromEntries(code.parameters.map(({ name, type }) => [name, { type, isConst: false }]));

  /**
   * Returns a partition's rows, each led by the number of the row that it came from, if it came from one.
   * @param {(unknown[] | null)[]} rows
   */
  function partition(rows) {
    const instance = Object.create(handler);
    const context = {};
    /** @type {unknown[][]} */
    const found = [];
    const writerFor = (/** @type {number | null} */ number) => ({
      writeRow: (/** @type {Record<string, unknown>} */ row) =>
        found.push([number, ...code.results.map(({ name, type }) => write(row[name], type))]),
    });
    instance.initialize?.(argumentInfo, context);
    rows.forEach((values, number) => {
      const row = values && Object.fromEntries(code.parameters.map(({ name }, i) => [name, values[i]]));
      if (row) instance.processRow(row, writerFor(number), context);
    });
    instance.finalize?.(writerFor(null), context);
    return found;
  }

  return (/** @type {Batch} */ batch) => {
    const rows = argumentsOf(code, batch);
    return code.kind === "partition" ? [partition(rows)] : rows.map((row) => partition([row]));
  };
}

/**
 * @param {Code} code
 * @returns {(request: any) => unknown}
 */
function load(code) {
  if (code.kind === "row" || code.kind === "partition") return tableFunction(code);
  const names = code.parameters.map(({ name }) => name);
  const body = vm.compileFunction(code.body, names, { filename: SOURCE });
  const call = (/** @type {unknown[]} */ values) => write(body(...values), code.results[0].type);
  if (code.kind === "scalar") return (batch) => argumentsOf(code, batch).map((values) => values && call(values));
  Object.assign(globalThis, { snowflake });
  return (request) => ({
    result: call(code.parameters.map(({ type }, i) => readArgument(request.arguments[i], type))),
  });
}

try {
  const { log, addEvent, setSpanAttribute } = snowflake;
  Object.assign(globalThis, { SfDate, snowflake: { log, addEvent, setSpanAttribute } });
  const answer = load(receive());
  send({});
  for (;;) send(answer(receive()));
} catch (failure) {
  const line = failure instanceof Error && new RegExp(`\\b${SOURCE}:(\\d+)`).exec(failure.stack ?? "");
  send({ error: `Uncaught ${failure}${line ? ` on line ${line[1]}` : ""}` });
}
