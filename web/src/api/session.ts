import { FirnError, send } from "./http";
import type { Cell, Column, Rows } from "./sql";

export interface Context {
  role: string | null;
  warehouse: string | null;
  database: string | null;
  schema: string | null;
}

export interface Result extends Rows {
  total: number;
  /** Fetches rows until there are this many, or all. */
  fetchUpTo(count: number): Promise<void>;
}

interface Saved {
  user: string;
  token: string;
  masterToken: string;
}

interface Envelope<Data> {
  success: boolean;
  code: string | null;
  message: string | null;
  data: Data & { line?: number; pos?: number };
}

interface QueryData {
  getResultUrl?: string;
  rowtype: Column[];
  rowset: Cell[][];
  total: number;
  chunks?: { url: string }[];
  chunkHeaders?: Record<string, string>;
  finalRoleName: string | null;
  finalWarehouseName: string | null;
  finalDatabaseName: string | null;
  finalSchemaName: string | null;
}

interface ApiReply {
  code: string;
  message: string;
  statementStatusUrl: string;
  resultSetMetaData: { rowType: Column[]; partitionInfo: unknown[] };
  data: Cell[][];
}

const STORAGE_KEY = "firn.session";
const TOKEN_EXPIRED = "390112";
const SESSION_GONE = new Set(["390111", "390114"]);
const CANCEL_AGAIN_MS = 500;

/** The code of a login whose password is right, but must be changed. */
export const PASSWORD_EXPIRED = "390106";

/** Has the SQL API write dates and times for people, and not as counts. */
export const READABLE = {
  DATE_OUTPUT_FORMAT: "YYYY-MM-DD",
  TIME_OUTPUT_FORMAT: "HH24:MI:SS",
  TIMESTAMP_OUTPUT_FORMAT: "YYYY-MM-DD HH24:MI:SS.FF3 TZHTZM",
};

function unwrap<Data>({ success, code, message, data }: Envelope<Data>): Data {
  if (success) return data;
  const place = data.line !== undefined && data.line > 0 ? { line: data.line, position: data.pos ?? 0 } : undefined;
  throw new FirnError(message ?? "The request failed.", code ?? "", place);
}

function resultOf({ rowtype, rowset, total, chunks = [], chunkHeaders }: QueryData): Result {
  let fetching = Promise.resolve();
  const fetchChunks = async (count: number) => {
    for (let chunk; result.rows.length < count && (chunk = chunks[0]); chunks.shift()) {
      const response = await fetch(new URL(chunk.url).pathname, { headers: chunkHeaders });
      if (!response.ok) throw new FirnError("The rest of this result is no longer kept. Run the query again.");
      result.rows = result.rows.concat(JSON.parse(`[${await response.text()}]`) as Cell[][]);
    }
  };
  const result: Result = {
    columns: rowtype,
    rows: rowset,
    total,
    fetchUpTo: (count) =>
      (fetching = fetching.then(
        () => fetchChunks(count),
        () => fetchChunks(count),
      )),
  };
  return result;
}

/** A login. It outlasts a reload of the tab. */
export class Session {
  context: Context = { role: null, warehouse: null, database: null, schema: null };
  onChange = () => {};
  onEnd = () => {};

  private constructor(private saved: Saved) {
    this.save(saved);
  }

  static async logIn(user: string, password: string, newPassword?: string): Promise<Session> {
    const data = {
      LOGIN_NAME: user,
      PASSWORD: password,
      CHOSEN_NEW_PASSWORD: newPassword,
      CLIENT_APP_ID: "FirnConsole",
    };
    const reply = await send<Envelope<Saved>>("/session/v1/login-request", {
      method: "POST",
      body: JSON.stringify({ data }),
    });
    const { token, masterToken } = unwrap(reply.body);
    return new Session({ user, token, masterToken }).start();
  }

  static async resume(): Promise<Session | undefined> {
    const saved = sessionStorage.getItem(STORAGE_KEY);
    return saved ? new Session(JSON.parse(saved) as Saved).start().catch(() => undefined) : undefined;
  }

  get user(): string {
    return this.saved.user;
  }

  async logOut(): Promise<void> {
    await this.call("/session?delete=true", "{}").catch(() => undefined);
    sessionStorage.clear();
    this.onEnd();
  }

  /** Runs a statement in the session itself. */
  async execute(sql: string, signal?: AbortSignal): Promise<Result> {
    const requestId = crypto.getRandomValues(new Uint32Array(4)).join("-");
    let reminder: number | undefined;
    // It is repeated, since it can reach the server before the statement does.
    const cancel = () => {
      this.call("/queries/v1/abort-request", JSON.stringify({ requestId })).catch(() => undefined);
      reminder = setTimeout(cancel, CANCEL_AGAIN_MS);
    };
    signal?.addEventListener("abort", cancel);
    try {
      let data = await this.call<QueryData>(
        `/queries/v1/query-request?requestId=${requestId}`,
        JSON.stringify({ sqlText: sql }),
      );
      while (data.getResultUrl) data = await this.call<QueryData>(data.getResultUrl);
      this.context = {
        role: data.finalRoleName,
        warehouse: data.finalWarehouseName,
        database: data.finalDatabaseName,
        schema: data.finalSchemaName,
      };
      this.onChange();
      return resultOf(data);
    } finally {
      signal?.removeEventListener("abort", cancel);
      clearTimeout(reminder);
    }
  }

  /** Runs one beside it, with its role, so that the worksheet's transaction and last query stay as they are. */
  async aside(statement: string, parameters: Record<string, string> = {}): Promise<Rows> {
    let reply = await this.callApi(
      "/api/v2/statements",
      JSON.stringify({ statement, role: this.context.role, parameters }),
    );
    while (reply.status === 202) {
      await new Promise((resolve) => setTimeout(resolve, 500));
      reply = await this.callApi(reply.body.statementStatusUrl);
    }
    const { resultSetMetaData, statementStatusUrl, data } = reply.body;
    let rows = data;
    for (let i = 1; i < resultSetMetaData.partitionInfo.length; i++) {
      rows = rows.concat((await this.callApi(`${statementStatusUrl}?partition=${i}`)).body.data);
    }
    return { columns: resultSetMetaData.rowType, rows };
  }

  /** The same, tagged as the console's own look at the state of things. */
  watch(statement: string): Promise<Rows> {
    return this.aside(statement, { QUERY_TAG: "firn-console" });
  }

  /** The statements of a script, as Firn cuts it. */
  async split(script: string): Promise<{ text: string; line: number }[]> {
    const headers = { Authorization: `Snowflake Token="${this.saved.token}"` };
    const { body } = await send<{ text: string; line: number }[] | Envelope<never[]>>("/console/split", {
      method: "POST",
      body: script,
      headers,
    });
    return Array.isArray(body) ? body : unwrap(body);
  }

  private async start(): Promise<Session> {
    await this.execute("SELECT CURRENT_ROLE()");
    return this;
  }

  private save(saved: Saved): void {
    this.saved = saved;
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify(saved));
  }

  private async call<Data>(path: string, body?: string, master = false): Promise<Data> {
    const headers = { Authorization: `Snowflake Token="${master ? this.saved.masterToken : this.saved.token}"` };
    const reply = (await send<Envelope<Data>>(path, { method: body ? "POST" : "GET", body, headers })).body;
    if (reply.code === TOKEN_EXPIRED && !master) {
      await this.renew();
      return this.call(path, body);
    }
    if (SESSION_GONE.has(reply.code ?? "")) {
      sessionStorage.removeItem(STORAGE_KEY);
      this.onEnd();
    }
    return unwrap(reply);
  }

  private async renew(): Promise<void> {
    const { token } = await this.call<Saved>("/session/token-request", "{}", true);
    this.save({ ...this.saved, token });
  }

  private async callApi(path: string, body?: string, renewed = false): Promise<{ status: number; body: ApiReply }> {
    const headers = { Authorization: `Snowflake Token="${this.saved.token}"` };
    const reply = await send<ApiReply>(path, { method: body ? "POST" : "GET", body, headers });
    if (reply.status === 401 && !renewed) {
      await this.renew();
      return this.callApi(path, body, true);
    }
    if (reply.status >= 400) throw new FirnError(reply.body.message, reply.body.code);
    return reply;
  }
}
