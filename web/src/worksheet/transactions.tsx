// The open transactions and running statements that the user can end, above the editor.
import { useCallback, useEffect, useState } from "preact/hooks";

import { asError } from "../api/http";
import { MONITORING } from "../api/pipeline";
import type { Session } from "../api/session";
import { type Fields, literal, records } from "../api/sql";
import { instant } from "../ui/format";
import { useFetched } from "../ui/hooks";

/** An open transaction, or a running statement that has none. */
interface Work {
  id: string;
  sentence: string;
  isOwn: boolean;
  /** Whether it shows at once, and not only from its second sighting. */
  isUrgent: boolean;
  action: string;
  /** The statement by which another session ends it. */
  ending: string;
}

function transactionOf(session: Session, row: Fields, locks: Fields[]): Work {
  const isOwn = row.session === session.id;
  const own = locks.filter((lock) => lock.transaction === row.id);
  const held = own.filter((lock) => lock.status === "HOLDING").map((lock) => lock.resource);
  const awaited = own.find((lock) => lock.status === "WAITING");
  const subject = isOwn ? "This tab's transaction" : `Transaction ${row.id} of ${row.user}, in another session,`;
  const holds = held.length > 0 ? `, and locks ${held.join(", ")}` : "";
  const waits = awaited
    ? ` It waits for ${awaited.resource}, which transaction ${awaited.blocked_by} of ${awaited.blocked_by_user} has locked.`
    : "";
  return {
    id: row.id ?? "",
    sentence: `${subject} has been open since ${instant(Number(row.started_on))}${holds}.${waits}`,
    isOwn,
    isUrgent: isOwn && (!!awaited || !session.isBusy),
    action: "Roll it back",
    ending: `SELECT SYSTEM$ABORT_TRANSACTION(${BigInt(row.id ?? 0)})`,
  };
}

function statementOf({ query_id: id, user_name: user, start_time: start }: Fields): Work {
  return {
    id: id ?? "",
    sentence: `A statement of ${user}, in another session, has been running since ${instant(Number(start))}.`,
    isOwn: false,
    isUrgent: false,
    action: "Stop it",
    ending: `SELECT SYSTEM$CANCEL_QUERY(${literal(id ?? "")})`,
  };
}

/** It remembers what it has seen, so that quick statements do not flicker past. */
function watcher(session: Session): () => Promise<Work[]> {
  let seen = new Set<string>();
  const ask = async (sql: string) => records(await session.watch(sql));
  return async () => {
    const [open, running] = await Promise.all([
      ask("SHOW TRANSACTIONS IN ACCOUNT"),
      ask(`SELECT * FROM TABLE(${MONITORING}.RUNNING_STATEMENTS())`),
    ]);
    const locks = open.length > 0 ? await ask("SHOW LOCKS IN ACCOUNT") : [];
    const listed = new Set([session.id, ...open.map((row) => row.session)]);
    const all = [
      ...open.map((row) => transactionOf(session, row, locks)),
      ...running.filter((row) => !listed.has(row.session_id)).map(statementOf),
    ];
    const lasting = all.filter(({ id, isUrgent }) => isUrgent || seen.has(id));
    seen = new Set(all.map(({ id }) => id));
    return lasting;
  };
}

interface Props {
  session: Session;
  /** They are fetched again whenever this changes. */
  revision: number;
  onRollBack: () => void;
}

export function OpenTransactions({ session, revision, onRollBack }: Props) {
  const [error, setError] = useState<Error>();
  // eslint-disable-next-line react-hooks/exhaustive-deps -- the watcher remembers what it has seen
  const { value = [], staleSince, reload } = useFetched(useCallback(watcher(session), [session]), 1.5);
  useEffect(reload, [reload, revision]);
  const end = async ({ ending }: Work) => {
    const answer = await session.aside(ending).then(({ rows }) => rows[0]?.[0] ?? "", asError);
    const isDone = typeof answer === "string" && /^(Aborted|query)/.test(answer);
    setError(isDone ? undefined : asError(answer));
    reload();
  };
  if (staleSince !== undefined) return <p class="notice stale">Firn has not answered since {instant(staleSince)}.</p>;
  return value.length === 0 && !error ? null : (
    <section class="transactions" aria-label="Open transactions">
      {value.map((each) => (
        <div key={each.id} class="notice late">
          <span>{each.sentence}</span>
          {!(each.isOwn && session.isBusy) && (
            <button onClick={() => (each.isOwn ? onRollBack() : void end(each))}>{each.action}</button>
          )}
        </div>
      ))}
      {error && (
        <button class="notice failed" role="alert" onClick={() => setError(undefined)}>
          {error.message}
        </button>
      )}
    </section>
  );
}
