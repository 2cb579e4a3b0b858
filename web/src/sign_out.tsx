// The button that ends the session. If that would lose something, it says what, and takes a second click.
import { useEffect, useState } from "preact/hooks";

import { pause, type Session } from "./api/session";
import { records } from "./api/sql";
import { oncePerPress } from "./ui/presses";
import { link } from "./ui/route";
import type { Sheets } from "./worksheet/sheets";

const LONGEST_WAIT_MS = 5000;

/** A failure to find out must not keep the user signed in. It asks as PUBLIC, which cannot have been revoked. */
async function hasTransaction(session: Session): Promise<boolean> {
  const asked = session.watch("SHOW TRANSACTIONS", {}, "PUBLIC").then(records, () => []);
  const open = await Promise.race([asked, pause(LONGEST_WAIT_MS).then(() => [])]);
  return open.some((row) => row.session === session.id);
}

/** Gives the button's words for what signing out would lose, if anything. */
async function warningOf(session: Session, sheets: Sheets): Promise<string | undefined> {
  const losses = [session.isBusy && "cancel", (await hasTransaction(session)) && "roll back"].filter(Boolean);
  const words = `Sign out${sheets.isSaved ? "" : " without saving"}${losses.map((loss) => ` and ${loss}`).join("")}`;
  return losses.length > 0 || !sheets.isSaved ? words : undefined;
}

/** This changes with each edit and each save. */
const stateOf = (sheets: Sheets) => `${sheets.isSaved} ${Math.max(...sheets.all.map(({ changed }) => changed))}`;

export function SignOut({ session, sheets }: { session: Session; sheets: Sheets }) {
  const [given, setGiven] = useState<{ words: string; state: string }>();
  // A warning holds only until the text changes, or a statement runs that may end the transaction.
  const warning = given?.state === stateOf(sheets) ? given.words : undefined;
  useEffect(() => setGiven(undefined), [session.isBusy]);
  const signOut = async () => {
    await sheets.save();
    const words = await warningOf(session, sheets);
    if (words === undefined || words === warning) return session.logOut();
    setGiven({ words, state: stateOf(sheets) });
    location.hash = link("worksheet");
  };
  return (
    <button class="quiet" {...oncePerPress(signOut)}>
      {warning ?? `Sign out ${session.user}`}
    </button>
  );
}
