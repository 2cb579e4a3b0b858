import { useRef, useState } from "preact/hooks";

import { asError } from "../api/http";
import type { Node } from "../api/pipeline";
import type { Session } from "../api/session";
import { literal, records } from "../api/sql";
import { sqlName } from "../api/table";
import { count, plural } from "../ui/format";
import { Problem } from "../ui/parts";

interface Verification {
  result: "EQUAL" | "DIFFERENT" | "UNCHECKED";
  rows: number;
  missing: number;
  extra: number;
  reason: string;
}

async function refresh(session: Session, name: string): Promise<string> {
  const statistics = records(await session.aside(`ALTER DYNAMIC TABLE ${name} REFRESH`))[0]?.statistics ?? "";
  if (!statistics.startsWith("{")) return "Refreshed. There was no new data.";
  const { insertedRows, deletedRows } = JSON.parse(statistics) as { insertedRows: number; deletedRows: number };
  return `Refreshed: ${plural(insertedRows, "row")} inserted and ${count(deletedRows)} deleted.`;
}

async function verify(session: Session, name: string): Promise<string> {
  const reply = await session.aside(`SELECT SYSTEM$VERIFY_DYNAMIC_TABLE(${literal(name)})`);
  const { result, rows, missing, extra, reason } = JSON.parse(reply.rows[0]?.[0] ?? "") as Verification;
  if (result === "DIFFERENT")
    throw new Error(`The table lacks ${plural(missing, "row")} of its query, and has ${count(extra)} too many.`);
  return result === "EQUAL"
    ? `Verified: the table equals its query, with ${plural(rows, "row")}.`
    : `It cannot be checked. ${reason}`;
}

interface Props {
  session: Session;
  node: Node;
  /** As SHOW has it. */
  lag: string;
  onDone: () => void;
}

export function Actions({ session, node, lag, onDone }: Props) {
  const [waiting, setWaiting] = useState(0);
  const queue = useRef(Promise.resolve());
  const [outcome, setOutcome] = useState<string | Error>();
  const [newLag, setNewLag] = useState<string>();
  const name = sqlName(node.id);
  /** An action that is asked for during another runs after it. */
  const act = (action: () => Promise<string>) => {
    setWaiting((old) => old + 1);
    queue.current = queue.current.then(async () => {
      setOutcome("Working…");
      setOutcome(await action().catch(asError));
      setWaiting((old) => old - 1);
      onDone();
    });
  };
  const alter = (clause: string, done: string) =>
    session.aside(`ALTER DYNAMIC TABLE ${name} ${clause}`).then(() => done);
  const saveLag = (event: Event) => {
    event.preventDefault();
    const text = newLag?.trim() ?? "";
    act(async () => {
      const done = await alter(
        `SET TARGET_LAG = ${text.toUpperCase() === "DOWNSTREAM" ? "DOWNSTREAM" : literal(text)}`,
        `The target lag is now ${text}.`,
      );
      setNewLag(undefined);
      return done;
    });
  };
  return (
    <>
      <div class="actions" aria-busy={waiting > 0}>
        <button class="primary" onClick={() => act(() => refresh(session, name))}>
          Refresh
        </button>
        <button
          onClick={({ detail }) =>
            detail < 2 && act(() => (node.suspension ? alter("RESUME", "Resumed.") : alter("SUSPEND", "Suspended.")))
          }
        >
          {node.suspension ? "Resume" : "Suspend"}
        </button>
        <button aria-expanded={newLag !== undefined} onClick={() => setNewLag(newLag === undefined ? lag : undefined)}>
          Change lag
        </button>
        <button onClick={() => act(() => verify(session, name))}>Verify</button>
      </div>
      {newLag !== undefined && (
        <form
          class="notice lag-form"
          onSubmit={saveLag}
          onKeyDown={(event) => event.key === "Escape" && setNewLag(undefined)}
        >
          <label>
            Target lag
            <input ref={takeFocus} value={newLag} onInput={(event) => setNewLag(event.currentTarget.value)} required />
          </label>
          <button class="primary">Save</button>
          <span class="hint">A duration such as 30 seconds or 5 minutes, or DOWNSTREAM.</span>
        </form>
      )}
      {outcome instanceof Error ? (
        <Problem error={outcome} />
      ) : (
        <p class="notice" role="status">
          {outcome}
        </p>
      )}
    </>
  );
}

function takeFocus(input: HTMLInputElement | null): void {
  queueMicrotask(() => {
    input?.focus();
    input?.select();
  });
}
