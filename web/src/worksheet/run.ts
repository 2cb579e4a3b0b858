// Runs the editor's statements, one after another.
import { asError, NoReply } from "../api/http";
import type { Result, Session } from "../api/session";
import { count, plural } from "../ui/format";
import type { Editor, Scope } from "./editor";
import type { Outcome } from "./results";
import { placedIn, spanOfError, statementAt, statementsIn } from "./script";

/** It gives each statement's outcome, and at last a sentence if some did not run. */
export type Run = (signal: AbortSignal) => AsyncGenerator<Outcome | string>;

async function timed(text: string, result: Promise<Result>): Promise<Outcome> {
  const start = performance.now();
  return { text, result: await result.catch(asError), seconds: (performance.now() - start) / 1000 };
}

/** Runs the selection if there is one. It stops at the first failure, and marks it. */
export function scriptRun(session: Session, editor: Editor, scope: Scope): Run {
  return async function* (signal) {
    const { doc, selection } = editor.view.state;
    const selected = scope === "statement" && !selection.main.empty;
    const all = await statementsIn(session, doc, selected ? selection.main : { from: 0, to: doc.length });
    if (all.length === 0) throw new Error("There is no statement to run.");
    editor.mark();
    const chosen = scope === "all" || selected ? all : statementAt(all, doc, selection.main.head);
    let ran = 0;
    let isUnknown = false;
    for (const statement of chosen) {
      if (signal.aborted) break;
      session.progress = chosen.length > 1 ? `${count(ran + 1)} of ${count(chosen.length)}` : undefined;
      const outcome = await timed(statement.text, session.execute(statement.text, signal));
      if (outcome.result instanceof Error) {
        isUnknown = outcome.result instanceof NoReply;
        const span = spanOfError(statement, outcome.result);
        const result = placedIn(doc, span, outcome.result);
        if (editor.view.state.doc === doc) editor.mark({ ...span, message: result.message });
        yield { ...outcome, result };
        break;
      }
      ran++;
      yield outcome;
    }
    if (ran === chosen.length || (chosen.length === 1 && !signal.aborted)) return;
    const share = `${count(ran)} of ${plural(chosen.length, "statement")} ran`;
    if (isUnknown) yield `${share}. Whether the next did is not known, and the rest did not.`;
    else if (signal.aborted) yield `Stopped: ${share}, and the rest did not.`;
    else yield `${share}. The next failed, and the rest did not run.`;
  };
}

export function statementRun(session: Session, text: string): Run {
  return async function* (signal) {
    yield await timed(text, session.execute(text, signal));
  };
}

/** Waits for the statement that was running when the tab was reloaded. */
export function rejoinedRun(session: Session): Run {
  return async function* (signal) {
    yield await timed("", session.rejoin(signal));
    yield `${session.progress ? `Statement ${session.progress}` : "This statement"} was running when the page was reloaded. Any that came after it did not run.`;
  };
}
