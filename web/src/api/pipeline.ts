// The dynamic tables and their state, from the monitoring functions. Times are in seconds since 1970.
import { FirnError } from "./http";
import type { Session } from "./session";
import { type Fields, nameParts, numberOf, records } from "./sql";

export type State =
  "failed" | "blocked" | "late" | "suspended" | "undriven" | "waiting" | "hidden" | "fresh" | "source";

/** From the most pressing to the least. */
export const STATE_LABELS: Record<State, string> = {
  failed: "Failed",
  blocked: "Upstream failed",
  late: "Late",
  suspended: "Suspended",
  undriven: "Not driven",
  waiting: "No data yet",
  hidden: "Not monitored",
  fresh: "Fresh",
  source: "Source",
};

/** A dynamic table, or a table or view that one reads. */
export interface Node {
  /** The qualified name. */
  id: string;
  name: string;
  /** `DATABASE.SCHEMA` */
  home: string;
  kind: string;
  state: State;
  inputs: string[];
  downstream?: boolean;
  refreshing?: boolean;
  dataTimestamp?: number;
  lag?: number;
  targetLag?: number;
  error?: string;
  /** Why it is suspended. */
  suspension?: string;
  /** The source or pipe that its lag is due to, such as `source DB.SCHEMA.NAME`. */
  laggingSource?: string;
}

/** A task, alert, pipe, source, sink or webhook that is in trouble. */
export interface Job {
  kind: string;
  id: string;
  state: string;
  error: string;
}

export interface Pipeline {
  now: number;
  nodes: Map<string, Node>;
  troubledJobs: Job[];
}

const strictSessions = new WeakSet<Session>();

export const MONITORING = "SNOWFLAKE.INFORMATION_SCHEMA";

function stateOf(row: Fields, node: Node): State {
  if (row.scheduling_state == null) return "hidden";
  if (row.last_completed_refresh_state === "FAILED") return "failed";
  if (row.last_completed_refresh_state === "UPSTREAM_FAILED") return "blocked";
  return stateByLag(node);
}

function stateByLag(node: Node): State {
  if (node.suspension) return "suspended";
  if (node.targetLag === undefined) return "undriven";
  if (node.lag === undefined) return "waiting";
  return node.lag > node.targetLag ? "late" : "fresh";
}

function plainNode(id: string, kind: string): Node {
  const parts = nameParts(id);
  return { id, name: parts.at(-1) ?? id, home: parts.slice(0, -1).join("."), kind, state: "source", inputs: [] };
}

function dynamicNode(row: Fields, health?: Fields): Node {
  const dataTimestamp = numberOf(row.latest_data_timestamp);
  const node: Node = {
    ...plainNode(row.qualified_name ?? "", "Dynamic table"),
    downstream: row.target_lag_type === "DOWNSTREAM",
    refreshing: row.executing_refresh_query_id != null,
    dataTimestamp,
    lag: dataTimestamp === undefined ? undefined : Math.max(0, Number(row.now) - dataTimestamp),
    targetLag: numberOf(row.target_lag_sec),
    error: row.last_completed_refresh_state_message ?? undefined,
    suspension: (JSON.parse(row.scheduling_state ?? "{}") as { reason_message?: string }).reason_message,
  };
  if (health?.lagging_source)
    Object.assign(node, { lag: Number(health.lag_seconds), laggingSource: health.lagging_source });
  return { ...node, state: stateOf(row, node) };
}

/** The jobs in trouble, and the tables that a source holds back. A strict server has no such function. */
async function fetchHealth(session: Session): Promise<Fields[]> {
  if (strictSessions.has(session)) return [];
  try {
    return records(
      await session.watch(
        `SELECT * FROM TABLE(${MONITORING}.HEALTH()) WHERE NOT healthy OR lagging_source IS NOT NULL`,
      ),
    );
  } catch (thrown) {
    if (!(thrown instanceof FirnError) || !thrown.message.includes("HEALTH")) throw thrown;
    strictSessions.add(session);
    return [];
  }
}

export async function fetchPipeline(session: Session): Promise<Pipeline> {
  const [tables, spans, health] = await Promise.all([
    session.watch(
      `SELECT CURRENT_TIMESTAMP() AS now, * FROM TABLE(${MONITORING}.DYNAMIC_TABLES(RESULT_LIMIT => 10000, REFRESH_DATA_TIMESTAMP_START => CURRENT_TIMESTAMP()))`,
    ),
    session.watch(`SELECT qualified_name, inputs FROM TABLE(${MONITORING}.DYNAMIC_TABLE_GRAPH_HISTORY())`),
    fetchHealth(session),
  ]);
  const rows = records(tables);
  const isTable = (row: Fields) => !!row.kind?.includes("TABLE");
  const healthOf = new Map(health.filter(isTable).map((row) => [row.qualified_name, row]));
  const nodes = new Map(
    rows.map((row) => dynamicNode(row, healthOf.get(row.qualified_name))).map((node) => [node.id, node]),
  );
  for (const span of records(spans)) {
    const reader = nodes.get(span.qualified_name ?? "");
    if (!reader) continue;
    const inputs = JSON.parse(span.inputs ?? "[]") as { name: string; kind: string }[];
    reader.inputs = [...new Set(inputs.map((input) => input.name))];
    for (const { name, kind } of inputs) {
      if (!nodes.has(name)) nodes.set(name, plainNode(name, kind === "VIEW" ? "View" : "Table"));
    }
  }
  const troubledJobs = health
    .filter((row) => !isTable(row))
    .map((row) => ({
      kind: row.kind ?? "",
      id: row.qualified_name ?? "",
      state: row.state ?? "",
      error: row.error ?? "",
    }));
  const pipeline = { now: Number(rows[0]?.now ?? 0), nodes, troubledJobs };
  for (const node of nodes.values()) {
    if (node.state === "blocked" && isMendedUpstream(pipeline, node.id)) node.state = stateByLag(node);
  }
  return pipeline;
}

/** A table's last refresh stays UPSTREAM_FAILED until its next, though the table that failed has refreshed since. */
function isMendedUpstream(pipeline: Pipeline, id: string): boolean {
  const above = [...upstreamOf(pipeline, id)].slice(1).flatMap((each) => pipeline.nodes.get(each) ?? []);
  // If no dynamic table is in sight above it, the one that failed is hidden from the role.
  return (
    above.some((node) => node.state !== "source") && !above.some((node) => ["failed", "hidden"].includes(node.state))
  );
}

function reachable(start: string, next: (id: string) => string[]): Set<string> {
  const seen = new Set([start]);
  for (const id of seen) next(id).forEach((other) => seen.add(other));
  return seen;
}

/** The table first, and then the nearest. */
export function upstreamOf({ nodes }: Pipeline, id: string): Set<string> {
  return reachable(id, (each) => nodes.get(each)?.inputs ?? []);
}

export function readersOf({ nodes }: Pipeline, id: string): string[] {
  return [...nodes.values()].filter((node) => node.inputs.includes(id)).map((node) => node.id);
}

export function lineageOf(pipeline: Pipeline, id: string): Set<string> {
  return new Set([...upstreamOf(pipeline, id), ...reachable(id, (each) => readersOf(pipeline, each))]);
}

/** The table whose own refresh failed: this one, or one above it. */
export function causeOfFailure(pipeline: Pipeline, id: string): Node | undefined {
  return [...upstreamOf(pipeline, id)].map((each) => pipeline.nodes.get(each)).find((node) => node?.state === "failed");
}

/** The table above this one from which its suspension has spread, if any. */
export function causeOfSuspension(pipeline: Pipeline, id: string): Node | undefined {
  const suspendedInput = (each: string) =>
    pipeline.nodes
      .get(each)
      ?.inputs.map((input) => pipeline.nodes.get(input))
      .find((input) => input?.suspension);
  const nearest = suspendedInput(id);
  return nearest && (causeOfSuspension(pipeline, nearest.id) ?? nearest);
}
