// What the page of a job or a stream asks, and can do, for each kind.
import { MONITORING, type Node } from "../api/pipeline";
import { type Fields, literal, nameParts } from "../api/sql";
import { sqlName } from "../api/table";

export interface KindPage {
  /** The clauses of ALTER that suspend and resume it. */
  switches?: [suspend: string, resume: string];
  /** The columns of SHOW that hold SQL. */
  code?: string[];
  /** Queries of what it has done lately, by title. It is given its row of SHOW. */
  activity: (node: Node, settings: Fields) => Record<string, string>;
}

const LATEST = 50;
const WEEK_AGO = "DATEADD(day, -7, CURRENT_TIMESTAMP()) + INTERVAL '1 minute'";

function runs(kind: string, columns: string, { qualifiedName }: Node): string {
  const [database = "", schema = ""] = nameParts(qualifiedName);
  return `SELECT scheduled_time, state, completed_time, ${columns}
    FROM TABLE(${MONITORING}.${kind}_HISTORY(${kind}_NAME => ${literal(qualifiedName)}, SCHEDULED_TIME_RANGE_START => ${WEEK_AGO}, RESULT_LIMIT => ${LATEST}))
    WHERE database_name = ${literal(database)} AND schema_name = ${literal(schema)} ORDER BY scheduled_time DESC`;
}

function rejected({ qualifiedName }: Node): string {
  return `SELECT * FROM ERROR_TABLE(${sqlName(qualifiedName)}) ORDER BY 1 DESC LIMIT ${LATEST}`;
}

export const KIND_PAGES: Partial<Record<string, KindPage>> = {
  Source: {
    switches: ["SUSPEND", "RESUME"],
    activity: (node, { type }): Record<string, string> =>
      type === "KAFKA" ? { "Rejected records": rejected(node) } : {},
  },
  Sink: { switches: ["SUSPEND", "RESUME"], activity: () => ({}) },
  Pipe: {
    switches: ["SET PIPE_EXECUTION_PAUSED = TRUE", "SET PIPE_EXECUTION_PAUSED = FALSE"],
    code: ["definition"],
    activity: (node) => ({
      Status: `SELECT key, value::STRING AS value FROM TABLE(FLATTEN(PARSE_JSON(SYSTEM$PIPE_STATUS(${literal(node.qualifiedName)}))))`,
      "Rejected records": rejected(node),
    }),
  },
  Task: {
    switches: ["SUSPEND", "RESUME"],
    code: ["condition", "definition"],
    activity: (node) => ({ Runs: runs("TASK", "error_message, return_value", node) }),
  },
  Alert: {
    switches: ["SUSPEND", "RESUME"],
    code: ["condition", "action"],
    activity: (node) => ({ Runs: runs("ALERT", "sql_error_message", node) }),
  },
  // Reading a stream outside DML does not consume it.
  Stream: {
    activity: (node) => ({ "Unread changes": `SELECT * FROM ${sqlName(node.qualifiedName)} LIMIT ${LATEST}` }),
  },
};
