// The pipeline and its state, from the monitoring functions. Times are in seconds since 1970.
import { words } from "../ui/format";
import type { Session } from "./session";
import { type Fields, nameParts, numberOf, records } from "./sql";

/** From the most pressing to the least. A plain table or view has no state of its own. */
export const STATE_LABELS = {
  failed: "Failed",
  dropped: "Dropped",
  blocked: "Upstream failed",
  late: "Late",
  suspended: "Suspended",
  undriven: "Not driven",
  waiting: "No data yet",
  hidden: "Not monitored",
  fresh: "Fresh",
  healthy: "Healthy",
  plain: "",
};
export type State = keyof typeof STATE_LABELS;

/** The kinds that work in the background. Their names are apart from those of tables. */
export const JOB_KINDS = ["Source", "Pipe", "Task", "Alert", "Sink"];
export const DYNAMIC_TABLE = "Dynamic table";

/** A table, a view, a stream or a job. */
export interface Node {
  /** The qualified name, after the kind for a job. */
  id: string;
  qualifiedName: string;
  name: string;
  /** `DATABASE.SCHEMA` */
  home: string;
  kind: string;
  state: State;
  /** The state in more exact words than its usual ones. */
  label?: string;
  inputs: string[];
  /** A count that only grows, of the rows that have changed in it or that it has moved. */
  rowsChanged?: number;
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

export interface Pipeline {
  now: number;
  nodes: Map<string, Node>;
  /** The jobs and webhooks that are in trouble. */
  troubledJobs: Node[];
}

export const MONITORING = "SNOWFLAKE.INFORMATION_SCHEMA";

export function labelOf(node: Node): string {
  return node.label ?? STATE_LABELS[node.state];
}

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

function idOf(kind: string, qualifiedName: string): string {
  return JOB_KINDS.includes(words(kind)) ? `${kind.toLowerCase()}:${qualifiedName}` : qualifiedName;
}

function plainNode(kind: string, qualifiedName: string): Node {
  const parts = nameParts(qualifiedName);
  return {
    id: idOf(kind, qualifiedName),
    qualifiedName,
    name: parts.at(-1) ?? qualifiedName,
    home: parts.slice(0, -1).join("."),
    kind: words(kind),
    state: "plain",
    inputs: [],
  };
}

/** Takes a row of DYNAMIC_TABLES(), and the table's row of HEALTH() if a source holds it back. */
function dynamicNode(plain: Node, row: Fields, health?: Fields): Node {
  const dataTimestamp = numberOf(row.latest_data_timestamp);
  const node: Node = {
    ...plain,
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

const JOB_STATES: Partial<Record<string, State>> = { ok: "healthy", failed: "failed", stopped: "failed", late: "late" };

/** Takes a row of HEALTH(). */
function jobNode(plain: Node, { state, error, lag_seconds: lag }: Fields): Node {
  return {
    ...plain,
    state: JOB_STATES[state ?? ""] ?? "suspended",
    label: state === "ok" ? undefined : words(state?.toUpperCase() ?? ""),
    error: error ?? undefined,
    lag: numberOf(lag),
  };
}

export async function fetchPipeline(session: Session): Promise<Pipeline> {
  const ask = async (sql: string) => records(await session.watch(sql));
  const [graph, tables, health] = await Promise.all([
    ask(`SELECT * FROM TABLE(${MONITORING}.PIPELINE_GRAPH())`),
    ask(
      `SELECT CURRENT_TIMESTAMP() AS now, * FROM TABLE(${MONITORING}.DYNAMIC_TABLES(RESULT_LIMIT => 10000, REFRESH_DATA_TIMESTAMP_START => CURRENT_TIMESTAMP()))`,
    ),
    ask(`SELECT * FROM TABLE(${MONITORING}.HEALTH()) WHERE kind <> 'DYNAMIC TABLE' OR lagging_source IS NOT NULL`),
  ]);
  const plainOf = (row: Fields) => plainNode(row.kind ?? "", row.qualified_name ?? "");
  const statusOf = new Map(tables.map((row) => [row.qualified_name, row]));
  const healthOf = new Map(health.map((row) => [plainOf(row).id, row]));
  const withState = (plain: Node, row: Fields) => {
    const [status, own] = [statusOf.get(plain.id), healthOf.get(plain.id)];
    if (plain.kind === DYNAMIC_TABLE) return dynamicNode(plain, status ?? {}, own);
    const node = own ? jobNode(plain, own) : plain;
    if (row.problem && !node.error) return { ...node, state: "failed" as const, label: "Broken", error: row.problem };
    return plain.kind === "Stream" ? { ...node, state: "healthy" as const } : node;
  };
  const nodes = new Map<string, Node>();
  for (const row of graph) {
    const inputs = JSON.parse(row.inputs ?? "[]") as { name: string; kind: string }[];
    const node = withState(plainOf(row), row);
    nodes.set(node.id, {
      ...node,
      inputs: inputs.map(({ kind, name }) => idOf(kind, name)),
      rowsChanged: numberOf(row.rows_changed),
    });
    for (const { kind, name } of inputs) {
      if (kind === "DROPPED" && !nodes.has(name)) nodes.set(name, { ...plainNode("INPUT", name), state: "dropped" });
    }
  }
  const troubledJobs = health
    .map((row) => jobNode(plainOf(row), row))
    .filter(({ kind, state }) => kind !== DYNAMIC_TABLE && (state === "failed" || state === "late"));
  const pipeline = { now: Number(tables[0]?.now ?? 0), nodes, troubledJobs };
  for (const node of nodes.values()) {
    if (node.state === "blocked" && isMendedUpstream(pipeline, node.id)) node.state = stateByLag(node);
  }
  return pipeline;
}

/** A table's last refresh stays UPSTREAM_FAILED until its next, though the table that failed has refreshed since. */
function isMendedUpstream(pipeline: Pipeline, id: string): boolean {
  const above = dynamicTablesAbove(pipeline, id);
  // If no dynamic table is in sight above it, the one that failed is hidden from the role.
  return above.length > 0 && !above.some((node) => ["failed", "hidden"].includes(node.state));
}

/** Those whose refreshes it waits for, nearest first. Only views can lie between. */
function dynamicTablesAbove({ nodes }: Pipeline, id: string): Node[] {
  const passesOn = (node?: Node) => node?.kind === DYNAMIC_TABLE || node?.kind === "View";
  return [...reachable(id, (each) => (passesOn(nodes.get(each)) ? (nodes.get(each)?.inputs ?? []) : []))]
    .slice(1)
    .flatMap((each) => nodes.get(each) ?? [])
    .filter((node) => node.kind === DYNAMIC_TABLE);
}

function reachable(start: string, next: (id: string) => string[]): Set<string> {
  const seen = new Set([start]);
  for (const id of seen) next(id).forEach((other) => seen.add(other));
  return seen;
}

export function readersOf({ nodes }: Pipeline, id: string): string[] {
  return [...nodes.values()].filter((node) => node.inputs.includes(id)).map((node) => node.id);
}

export function lineageOf(pipeline: Pipeline, id: string): Set<string> {
  const above = reachable(id, (each) => pipeline.nodes.get(each)?.inputs ?? []);
  return new Set([...above, ...reachable(id, (each) => readersOf(pipeline, each))]);
}

/** The table above this one whose own refresh failed. */
export function causeOfFailure(pipeline: Pipeline, id: string): Node | undefined {
  return dynamicTablesAbove(pipeline, id).find((node) => node.state === "failed");
}

/** The table above this one from which its suspension has spread, if any. */
export function causeOfSuspension(pipeline: Pipeline, id: string): Node | undefined {
  const nearest = dynamicTablesAbove(pipeline, id).find((node) => node.suspension);
  return nearest && (causeOfSuspension(pipeline, nearest.id) ?? nearest);
}
