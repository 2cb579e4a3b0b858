// What there is to know of one dynamic table.
import { MONITORING } from "./pipeline";
import type { Session } from "./session";
import { type Fields, literal, nameParts, numberOf, quotedName, records } from "./sql";

export interface Refresh {
  id: string;
  state: string;
  action: string;
  trigger: string;
  dataTimestamp: number;
  end?: number;
  targetLag?: number;
  /** The time that it waited for its warehouse, that it took to plan, and both to plan and to run. */
  queued?: number;
  planning?: number;
  seconds?: number;
  inserted?: number;
  deleted?: number;
  message: string;
}

/** A name from the address bar is quoted anew, so that a link cannot bring SQL with it. */
export function sqlName(id: string): string {
  return quotedName(...nameParts(id));
}

/** An object's row of SHOW. */
export async function fetchSettings(
  session: Session,
  kind: string,
  id: string,
  parameters = {},
): Promise<Fields | undefined> {
  const [database = "", schema = "", name = ""] = nameParts(id);
  const shown = await session.watch(
    `SHOW ${kind}s IN SCHEMA ${quotedName(database, schema)} STARTS WITH ${literal(name)}`,
    parameters,
  );
  return records(shown).find((row) => row.name === name);
}

/** Empty without MONITOR. */
export async function fetchQuery(session: Session, id: string): Promise<string> {
  const spans = await session.watch(
    `SELECT query_text FROM TABLE(${MONITORING}.DYNAMIC_TABLE_GRAPH_HISTORY()) WHERE qualified_name = ${literal(id)}`,
  );
  return spans.rows[0]?.[0] ?? "";
}

export async function fetchPlan(session: Session, id: string): Promise<string[]> {
  return (await session.watch(`EXPLAIN DYNAMIC TABLE ${sqlName(id)}`)).rows.map(([line]) => line ?? "");
}

/** The lines of EXPLAIN ANALYZE. */
export async function fetchProfile(session: Session, id: string): Promise<string[]> {
  return (await session.watch(`EXPLAIN ANALYZE DYNAMIC TABLE ${sqlName(id)}`)).rows.map(([line]) => line ?? "");
}

/** Both are newest first. `earlier` has only refreshes that had work or failed, so that idle ones cannot crowd them out. */
export async function fetchHistory(session: Session, id: string, count: number) {
  const [latest, eventful] = await Promise.all([
    fetchRefreshes(session, id, count, true),
    fetchRefreshes(session, id, count, false),
  ]);
  const start = latest.at(-1)?.dataTimestamp ?? Infinity;
  return { latest, earlier: eventful.filter(({ dataTimestamp }) => dataTimestamp < start) };
}

async function fetchRefreshes(session: Session, id: string, count: number, withIdle: boolean): Promise<Refresh[]> {
  const history = await session.watch(
    `SELECT query_id, state, refresh_action, refresh_trigger, data_timestamp, refresh_end_time, target_lag_sec,
       statistics:queuedTimeMs / 1000 AS queued, statistics:compilationTimeMs / 1000 AS planning,
       (statistics:compilationTimeMs + statistics:executionTimeMs) / 1000 AS seconds, statistics:numInsertedRows::INT AS inserted,
       statistics:numDeletedRows::INT AS deleted, COALESCE(state_message, reinit_reason) AS message
     FROM TABLE(${MONITORING}.DYNAMIC_TABLE_REFRESH_HISTORY(NAME => ${literal(id)}, RESULT_LIMIT => ${count}, INCLUDE_NO_DATA => ${withIdle},
       DATA_TIMESTAMP_START => DATEADD(day, -7, CURRENT_TIMESTAMP())))
     WHERE qualified_name = ${literal(id)} ORDER BY data_timestamp DESC`,
  );
  return records(history).map((row) => ({
    id: row.query_id ?? "",
    state: row.state ?? "",
    action: row.refresh_action ?? "",
    trigger: row.refresh_trigger ?? "",
    dataTimestamp: Number(row.data_timestamp),
    end: numberOf(row.refresh_end_time),
    targetLag: numberOf(row.target_lag_sec),
    queued: numberOf(row.queued),
    planning: numberOf(row.planning),
    seconds: numberOf(row.seconds),
    inserted: numberOf(row.inserted),
    deleted: numberOf(row.deleted),
    message: row.message ?? "",
  }));
}
