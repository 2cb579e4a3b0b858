// The button that ends the session. If that would lose something, it says what, and takes a second click.
import { useEffect, useState } from "preact/hooks";

import type { Session } from "./api/session";
import { records } from "./api/sql";
import { link } from "./ui/route";
import type { Sheets } from "./worksheet/sheets";

async function hasTransaction(session: Session): Promise<boolean> {
  // A failure to find out must not keep the user signed in.
  const open = await session.watch("SHOW TRANSACTIONS").then(records, () => []);
  return open.some((row) => row.session === session.id);
}

/** Gives the button's words for what signing out would lose, if anything. */
async function warningOf(session: Session, sheets: Sheets): Promise<string | undefined> {
  const losses = [session.isBusy && "cancel", (await hasTransaction(session)) && "roll back"].filter(Boolean);
  const words = `Sign out${sheets.isSaved ? "" : " without saving"}${losses.map((loss) => ` and ${loss}`).join("")}`;
  return losses.length > 0 || !sheets.isSaved ? words : undefined;
}

export function SignOut({ session, sheets }: { session: Session; sheets: Sheets }) {
  const [warning, setWarning] = useState<string>();
  // A statement may have ended the transaction.
  useEffect(() => setWarning(undefined), [session.isBusy]);
  const signOut = async () => {
    await sheets.save();
    const latest = await warningOf(session, sheets);
    if (latest === undefined || latest === warning) return session.logOut();
    setWarning(latest);
    location.hash = link("worksheet");
  };
  return (
    <button class="quiet" onClick={(event) => event.detail < 2 && void signOut()}>
      {warning ?? `Sign out ${session.user}`}
    </button>
  );
}
