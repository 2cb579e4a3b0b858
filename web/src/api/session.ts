import { FirnError, NoReply, send } from "./http";
import { type Cell, type Column, quotedName, type Rows } from "./sql";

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
  sessionId: number;
  token: string;
  masterToken: string;
  /** It is missing until the first statement has run. */
  context?: Context;
  /** The id of the worksheet's request that has had no reply yet. */
  running?: string;
  /** Its place in its script, such as `48 of 150`. */
  progress?: string;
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
const EMPTY_STATEMENT = "000900";
const CANCEL_AGAIN_MS = 500;
const PAUSES_BEFORE_ASKING_AGAIN_MS = [200, 1000, 3000];
export const NO_CONTEXT: Context = { role: null, warehouse: null, database: null, schema: null };

export const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));
export const randomId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** A browser goes on with a small request after its tab has closed. */
export const outlivesTab = (body: string) => body.length < 15_000;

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
  onChange = () => {};
  /** It is told whether the user asked for that. */
  onEnd: (wasAsked: boolean) => void = () => {};

  /** Whether the worksheet is running something, whose role and schema must not change under it. */
  isBusy = false;
  hasEnded = false;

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
    const { sessionId, token, masterToken } = unwrap(reply.body);
    return new Session({ user, sessionId, token, masterToken });
  }

  /** Gives the tab's session, or "ended" if it had one that the server no longer has. It runs no statement. */
  static async resume(): Promise<Session | "ended" | undefined> {
    const saved = sessionStorage.getItem(STORAGE_KEY);
    if (!saved) return undefined;
    const session = new Session(JSON.parse(saved) as Saved);
    return session.call("/session/heartbeat", "{}").then(
      () => session,
      () => "ended",
    );
  }

  get user(): string {
    return this.saved.user;
  }

  get id(): string {
    return `${this.saved.sessionId}`;
  }

  get context(): Context {
    return this.saved.context ?? NO_CONTEXT;
  }

  get isNew(): boolean {
    return !this.saved.context;
  }

  /** Whether the tab was reloaded while the worksheet ran a statement. */
  get wasRunning(): boolean {
    return !!this.saved.running;
  }

  get progress(): string | undefined {
    return this.saved.progress;
  }

  set progress(progress: string | undefined) {
    this.save({ ...this.saved, progress });
  }

  async logOut(): Promise<void> {
    await this.call("/session?delete=true", "{}").catch(() => undefined);
    this.end(true);
  }

  /** Takes what it can of a context, and gives the errors of the rest. */
  async use(wanted: Context): Promise<string[]> {
    const problems: string[] = [];
    if (this.isNew) await this.execute("SELECT CURRENT_ROLE()");
    for (const kind of ["role", "warehouse", "database", "schema"] as const) {
      const name = wanted[kind];
      if (name === null || name === this.context[kind]) continue;
      await this.execute(`USE ${kind} ${quotedName(name)}`).catch(() =>
        problems.push(`The ${kind} ${name} cannot be used, so it is ${this.context[kind] ?? "none"} now.`),
      );
    }
    return problems;
  }

  /** Runs a statement in the session itself. One that can be cancelled can also be rejoined after a reload. */
  async execute(sql: string, signal?: AbortSignal, requestId = randomId()): Promise<Result> {
    let reminder: number | undefined;
    // It is repeated, since it can reach the server before the statement does.
    const cancel = () => {
      this.call("/queries/v1/abort-request", JSON.stringify({ requestId })).catch(() => undefined);
      reminder = setTimeout(cancel, CANCEL_AGAIN_MS);
    };
    signal?.addEventListener("abort", cancel);
    if (signal) this.save({ ...this.saved, running: requestId });
    try {
      let data = await this.askUntilAnswered(
        `/queries/v1/query-request?requestId=${requestId}`,
        JSON.stringify({ sqlText: sql }),
      );
      while (data.getResultUrl) data = await this.askUntilAnswered(data.getResultUrl);
      const context = {
        role: data.finalRoleName,
        warehouse: data.finalWarehouseName,
        database: data.finalDatabaseName,
        schema: data.finalSchemaName,
      };
      this.save({ ...this.saved, context });
      this.onChange();
      return resultOf(data);
    } finally {
      signal?.removeEventListener("abort", cancel);
      clearTimeout(reminder);
      if (signal) this.save({ ...this.saved, running: undefined });
    }
  }

  /** Waits for the statement that was running before a reload. It sends no text, so nothing can run twice. */
  async rejoin(signal: AbortSignal): Promise<Result> {
    return this.execute("", signal, this.saved.running).catch((thrown) => {
      const isUnknown = thrown instanceof FirnError && thrown.code === EMPTY_STATEMENT;
      throw isUnknown
        ? new FirnError("The outcome of the last statement is not known. The query history has it.")
        : thrown;
    });
  }

  /** Gets or posts one of the console's own resources. */
  async fetch<Reply extends object>(path: string, body?: string, renewed = false): Promise<Reply> {
    const headers = { Authorization: `Snowflake Token="${this.saved.token}"` };
    const keepalive = body !== undefined && outlivesTab(body);
    const reply = await send<Reply | Envelope<never>>(path, {
      method: body ? "POST" : "GET",
      body,
      headers,
      keepalive,
    });
    if (reply.status === 401 && !renewed) {
      await this.renew();
      return this.fetch(path, body, true);
    }
    return reply.status < 400 && !("success" in reply.body) ? reply.body : unwrap(reply.body as Envelope<never>);
  }

  /** Runs one beside it, with its role, so that the worksheet's transaction and last query stay as they are. */
  async aside(statement: string, parameters: Record<string, string> = {}, role = this.context.role): Promise<Rows> {
    let reply = await this.callApi("/api/v2/statements", JSON.stringify({ statement, role, parameters }));
    while (reply.status === 202) {
      await pause(500);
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
  watch(statement: string, parameters: Record<string, string> = {}, role = this.context.role): Promise<Rows> {
    return this.aside(statement, { ...parameters, QUERY_TAG: "firn-console" }, role);
  }

  /** The statements of a script, as Firn cuts it. */
  split(script: string): Promise<{ text: string; line: number }[]> {
    return script ? this.fetch("/console/split", script) : Promise.resolve([]);
  }

  /** The server knows a request by its id, so asking again does not run a statement again. */
  private async askUntilAnswered(path: string, body?: string): Promise<QueryData> {
    for (const ms of [0, ...PAUSES_BEFORE_ASKING_AGAIN_MS]) {
      if (ms > 0) await pause(ms);
      try {
        return await this.call<QueryData>(path, body);
      } catch (thrown) {
        if (!(thrown instanceof NoReply)) throw thrown;
      }
    }
    throw new NoReply("Firn does not answer, so the statement may or may not have run. Is `firn serve` still running?");
  }

  private save(saved: Saved): void {
    this.saved = saved;
    if (!this.hasEnded) sessionStorage.setItem(STORAGE_KEY, JSON.stringify(saved));
  }

  /** Only the first call counts, since by a later one the storage may hold the next session. */
  private end(wasAsked: boolean): void {
    if (this.hasEnded) return;
    this.hasEnded = true;
    sessionStorage.removeItem(STORAGE_KEY);
    this.onEnd(wasAsked);
  }

  private async call<Data>(path: string, body?: string, master = false): Promise<Data> {
    const headers = { Authorization: `Snowflake Token="${master ? this.saved.masterToken : this.saved.token}"` };
    const reply = (await send<Envelope<Data>>(path, { method: body ? "POST" : "GET", body, headers })).body;
    if (reply.code === TOKEN_EXPIRED && !master) {
      await this.renew();
      return this.call(path, body);
    }
    if (SESSION_GONE.has(reply.code ?? "")) this.end(false);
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
