import type { SQLDialect } from "@codemirror/lang-sql";
import type { EditorState } from "@codemirror/state";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";

import { asError, type Setup } from "../api/http";
import type { Session } from "../api/session";
import { useLatest } from "../ui/hooks";
import { oncePerPress } from "../ui/presses";
import { completionSources, namesOnDemand } from "./completion";
import { Editor, type Scope } from "./editor";
import { Picker } from "./pickers";
import { type Outcome, Results } from "./results";
import { rejoinedRun, type Run, scriptRun, statementRun } from "./run";
import { SheetBar } from "./sheet_bar";
import type { Sheet, Sheets } from "./sheets";
import { OpenTransactions } from "./transactions";

const MODIFIER = navigator.userAgent.includes("Mac") ? "⌘" : "Ctrl";

interface Props {
  session: Session;
  sheets: Sheets;
  setup: Setup;
  dialect: SQLDialect;
  /** It stays while another page is shown, and so keeps its results and goes on running. */
  shown: boolean;
}

export function WorksheetPage({ session, sheets, setup, dialect, shown }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  const [leftStates] = useState(() => new WeakMap<Sheet, EditorState>());
  const [editor, setEditor] = useState<Editor>();
  const [running, setRunning] = useState<AbortController>();
  const [outcomes, setOutcomes] = useState<Outcome[]>([]);
  const [runs, setRuns] = useState(0);

  const [notice, setNotice] = useState("");
  const sheet = sheets.current;

  const start = async (steps: Run) => {
    if (session.isBusy) return;
    session.isBusy = true;
    session.onChange();
    const controller = new AbortController();
    const note = (step: Outcome | string) =>
      typeof step === "string" ? setNotice(step) : setOutcomes((old) => [...old, step]);
    setRunning(controller);
    setOutcomes([]);
    setNotice("");
    try {
      for await (const step of steps(controller.signal)) note(step);
    } catch (thrown) {
      note({ text: "", seconds: 0, result: asError(thrown) });
    }
    session.isBusy = false;
    session.onChange();
    setRunning(undefined);
    setRuns((old) => old + 1);
  };
  const run = (scope: Scope) => {
    if (!editor || session.isBusy) return;
    const before = session.context;
    void start(scriptRun(session, editor, scope)).then(
      () => sheets.current === sheet && sheets.noteContext(before, session.context),
    );
  };
  const choose = (chosen: Sheet) =>
    void start(async function* () {
      const problems = await session.use(chosen.context);
      sheets.current = chosen;
      yield problems.join(" ");
    });
  const rollBack = () => void start(statementRun(session, "ROLLBACK"));
  const latest = useLatest({ run, start });
  useEffect(() => {
    if (session.wasRunning) void latest.current.start(rejoinedRun(session));
    const save = () => void sheets.save();
    // The browser asks before it closes a tab whose text could not be saved, or whose script is still running.
    const askFirst = (event: Event) => {
      if (sheets.isSafeToLeave && !session.isBusy) return;
      save();
      event.preventDefault();
    };
    addEventListener("pagehide", save);
    addEventListener("beforeunload", askFirst);
    return () => {
      removeEventListener("pagehide", save);
      removeEventListener("beforeunload", askFirst);
    };
  }, [session, sheets, latest]);
  const { context } = session;
  const { role, database, schema } = context;
  const latestNames = useLatest(
    // eslint-disable-next-line react-hooks/exhaustive-deps -- the names depend on the context and on what has run
    useMemo(() => namesOnDemand(session, dialect), [session, dialect, role, database, schema, shown, runs]),
  );
  useEffect(() => {
    if (!frame.current) return;
    const completions = completionSources(setup, () => latestNames.current());
    const own = new Editor(frame.current, {
      text: sheet.text,
      earlier: leftStates.get(sheet),
      dialect,
      completions,
      run: (scope) => latest.current.run(scope),
      onEdit: (text) => sheets.change({ text }),
    });
    setEditor(own);
    setOutcomes([]);
    return () => {
      leftStates.set(sheet, own.view.state);
      own.view.destroy();
    };
  }, [setup, dialect, sheets, sheet, leftStates, latestNames, latest]);
  useEffect(() => {
    if (shown) editor?.view.focus();
  }, [shown, editor]);

  return (
    <div class="worksheet" hidden={!shown}>
      {shown && <h1 class="unseen">Worksheet</h1>}
      {shown && <SheetBar sheets={sheets} onChoose={choose} isLocked={!!running} />}
      {shown && <OpenTransactions session={session} revision={runs} onRollBack={rollBack} />}
      <div class="toolbar">
        {shown &&
          (["role", "warehouse", "database", "schema"] as const).map((kind) => (
            <Picker
              key={kind}
              session={session}
              kind={kind}
              revision={runs}
              onUse={(before) => sheets.noteContext(before, session.context)}
            />
          ))}
        <div class="actions end" aria-busy={!!running}>
          {running && <button onClick={() => running.abort()}>Cancel</button>}
          <button title={`${MODIFIER}+Shift+Enter`} {...oncePerPress(() => run("all"))}>
            Run all
          </button>
          <button class="primary" title={`${MODIFIER}+Enter`} {...oncePerPress(() => run("statement"))}>
            Run
          </button>
        </div>
      </div>
      <div class="editor" ref={frame} />
      <section class="results" aria-label="Results">
        {notice && !running && <p class="notice">{notice}</p>}
        {running ? (
          <p class="loading">Running statement {outcomes.length + 1}…</p>
        ) : outcomes.length > 0 ? (
          <Results outcomes={outcomes} />
        ) : (
          <p class="empty hint">
            <span>
              <kbd>{MODIFIER}</kbd> <kbd>Enter</kbd> runs the statement under the cursor, or the selection. With{" "}
              <kbd>Shift</kbd> it runs them all.
            </span>
            <span>
              <kbd>Ctrl</kbd> <kbd>Space</kbd> completes names.
            </span>
          </p>
        )}
      </section>
    </div>
  );
}
