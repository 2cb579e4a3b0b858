// How a tab gets its session: the one that it had, or a new one that takes up where that left off.
import { fetchSetup, type Setup } from "./api/http";
import { Session } from "./api/session";
import { Sheets } from "./worksheet/sheets";

const ENDED =
  "Your session has ended, and any open transaction was rolled back. " +
  "That happens when the server restarts, a session is idle for too long, or its user or password changes.";

export interface Entry {
  setup: Setup;
  /** It is missing if the user must sign in. */
  user?: { session: Session; sheets: Sheets };
  /** What the user must be told before going on, if anything. */
  notice: string;
}

// These outlast a session, so that the next one can tell of its end, and save what it could not.
let earlier: Sheets | undefined;
let hasEnded = false;

export function noteEnd(wasAsked: boolean): void {
  hasEnded = !wasAsked;
  if (wasAsked) earlier = undefined;
}

export async function enter(): Promise<Entry> {
  const setup = await fetchSetup();
  const resumed = await Session.resume();
  const notices = hasEnded || resumed === "ended" ? [ENDED] : [];
  hasEnded = false;
  const session = resumed instanceof Session ? resumed : setup.open ? await Session.logIn("console", "") : undefined;
  if (!session) return { setup, notice: notices.join() };
  const sheets = (earlier = await Sheets.open(session, earlier));
  if (session.isNew || !(sheets.wasOpen || session.wasRunning))
    notices.push(...(await session.use(sheets.current.context)));
  return { setup, user: { session, sheets }, notice: notices.join(" ") };
}
