import { useCallback, useState } from "preact/hooks";

import { asError } from "../api/http";
import type { Context, Session } from "../api/session";
import { quotedName, records } from "../api/sql";
import { words } from "../ui/format";
import { useFetched } from "../ui/hooks";
import { Choice } from "../ui/parts";

async function fetchNames(session: Session, kind: keyof Context, database: string | null): Promise<string[]> {
  if (kind === "role") {
    // The session's own role may have been revoked.
    const { rows } = await session.watch("SELECT CURRENT_AVAILABLE_ROLES()", {}, "PUBLIC");
    return JSON.parse(rows[0]?.[0] ?? "[]") as string[];
  }
  if (kind === "schema" && database === null) return [];
  const scope = kind === "schema" ? ` IN DATABASE ${quotedName(database ?? "")}` : "";
  return records(await session.watch(`SHOW ${kind}S${scope}`)).map((row) => row.name ?? "");
}

interface Props {
  session: Session;
  kind: keyof Context;
  /** The list is fetched again whenever this changes. */
  revision?: unknown;
  /** It is called after a choice, with the context that the session had before. */
  onUse?: (before: Context) => void;
}

export function Picker({ session, kind, revision, onUse }: Props) {
  const { context } = session;
  const { role, database, [kind]: value } = context;
  const [error, setError] = useState<Error>();
  const names = useFetched(
    // eslint-disable-next-line react-hooks/exhaustive-deps -- the names depend on the role and on what has run
    useCallback(() => fetchNames(session, kind, database), [session, kind, database, role, revision]),
    30,
  );
  const options = [...new Set([...(names.value ?? []), value ?? ""])].sort();
  const use = (name: string) =>
    session.execute(`USE ${kind} ${quotedName(name)}`).then(
      () => {
        setError(undefined);
        onUse?.(context);
      },
      (thrown) => setError(asError(thrown)),
    );
  return (
    <div class="picker">
      <Choice
        label={words(kind.toUpperCase())}
        value={value ?? ""}
        options={options.map((name) => [name, name || "None"])}
        disabled={session.isBusy}
        onChange={(name) => void use(name)}
      />
      {error && (
        <button class="notice failed" role="alert" onClick={() => setError(undefined)}>
          {error.message}
        </button>
      )}
    </div>
  );
}
