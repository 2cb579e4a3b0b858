// The open transactions and waiting statements that the user can end, above the editor.
import { useCallback, useEffect, useState } from "preact/hooks";

import { asError } from "../api/http";
import type { Session } from "../api/session";
import { type Fields, records } from "../api/sql";
import { instant } from "../ui/format";
import { useFetched } from "../ui/hooks";
import { Problem } from "../ui/parts";

interface Transaction {
  id: string;
  user: string;
  isOwn: boolean;
  started: number;
  held: string[];
  /** Its row of SHOW LOCKS, if it waits for one. */
  awaited?: Fields;
}

/** Another session's shows only from its second sighting, so that quick statements do not flicker past. */
function watcher(session: Session): () => Promise<Transaction[]> {
  let seen = new Set<string>();
  return async () => {
    const open = records(await session.watch("SHOW TRANSACTIONS IN ACCOUNT"));
    const locks = open.length > 0 ? records(await session.watch("SHOW LOCKS IN ACCOUNT")) : [];
    const all = open.map((row) => {
      const own = locks.filter((lock) => lock.transaction === row.id);
      return {
        id: row.id ?? "",
        user: row.user ?? "",
        isOwn: row.session === session.id,
        started: Number(row.started_on),
        held: own.filter((lock) => lock.status === "HOLDING").map((lock) => lock.resource ?? ""),
        awaited: own.find((lock) => lock.status === "WAITING"),
      };
    });
    const lasting = all.filter(({ id, isOwn, awaited }) => seen.has(id) || (isOwn && (!!awaited || !session.isBusy)));
    seen = new Set(all.map(({ id }) => id));
    return lasting;
  };
}

function sentenceOf({ id, user, isOwn, started, held, awaited }: Transaction): string {
  const subject = isOwn ? "This tab's transaction" : `Transaction ${id} of ${user}, in another session,`;
  const holds = held.length > 0 ? `, and locks ${held.join(", ")}` : "";
  const waits = awaited
    ? ` It waits for ${awaited.resource}, which transaction ${awaited.blocked_by} of ${awaited.blocked_by_user} has locked.`
    : "";
  return `${subject} has been open since ${instant(started)}${holds}.${waits}`;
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
  const abort = (id: string) =>
    session
      .aside(`SELECT SYSTEM$ABORT_TRANSACTION(${BigInt(id)})`)
      .then(
        () => setError(undefined),
        (thrown) => setError(asError(thrown)),
      )
      .then(reload);
  return value.length === 0 || staleSince !== undefined ? null : (
    <section class="transactions" aria-label="Open transactions">
      {value.map((each) => (
        <div key={each.id} class="notice late">
          <span>{sentenceOf(each)}</span>
          {!(each.isOwn && session.isBusy) && (
            <button onClick={() => (each.isOwn ? onRollBack() : void abort(each.id))}>Roll it back</button>
          )}
        </div>
      ))}
      {error && <Problem error={error} />}
    </section>
  );
}
