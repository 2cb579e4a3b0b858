import { useEffect, useMemo, useReducer, useState } from "preact/hooks";

import type { Setup } from "./api/http";
import type { Session } from "./api/session";
import { enter, noteEnd } from "./entry";
import { GraphPage } from "./graph/page";
import { Login } from "./login";
import { ObjectPage } from "./object/page";
import { SignOut } from "./sign_out";
import { TablePage } from "./table/page";
import { useFetched } from "./ui/hooks";
import { dialectOf } from "./ui/language";
import { Empty, Loaded } from "./ui/parts";
import { link, useRoute } from "./ui/route";
import { ThemeContext, useTheme } from "./ui/theme";
import { UsagePage } from "./usage/page";
import { WorksheetPage } from "./worksheet/page";
import { Picker } from "./worksheet/pickers";
import type { Sheets } from "./worksheet/sheets";

const PAGES = { graph: "Graph", worksheet: "Worksheet", usage: "Usage" } as const;

interface PagesProps {
  session: Session;
  sheets: Sheets;
  setup: Setup;
  notice: string;
  toggleTheme: () => void;
}

function Pages({ session, sheets, setup, notice, toggleTheme }: PagesProps) {
  const [isTold, setTold] = useState(!notice);
  const { page, subject } = useRoute();
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  const dialect = useMemo(() => dialectOf(setup), [setup]);
  const section = page === "table" || page === "object" ? "graph" : page;
  useEffect(() => {
    session.onChange = sheets.onChange = redraw;
  }, [session, sheets]);
  useEffect(() => {
    document.title = `${subject ?? PAGES[section as keyof typeof PAGES] ?? "Not found"} · Firn`;
  }, [section, subject]);
  // A page starts afresh under another role, which sees other things.
  const key = `${session.context.role}`;
  return (
    <>
      <header class="top">
        <a class="brand" href={link("graph")}>
          <img src="/console/icon.svg" alt="" />
          Firn
        </a>
        <nav aria-label="Pages">
          {Object.entries(PAGES).map(([each, label]) => (
            <a key={each} href={link(each as keyof typeof PAGES)} aria-current={each === section ? "page" : undefined}>
              {label}
            </a>
          ))}
        </nav>
        {page !== "worksheet" && <Picker session={session} kind="role" />}
        <button
          class="quiet"
          onClick={toggleTheme}
          aria-label="Switch between light and dark"
          title="Switch between light and dark"
        >
          <span class="contrast" />
        </button>
        {!setup.open && <SignOut session={session} sheets={sheets} />}
      </header>
      <main>
        {!isTold && (
          <div class="notice failed" role="alert">
            <span>{notice}</span>
            <div class="actions">
              <button onClick={() => setTold(true)}>Dismiss</button>
            </div>
          </div>
        )}
        {page === "graph" && <GraphPage key={key} session={session} focus={subject} />}
        {page === "table" && (
          <TablePage key={`${key} ${subject}`} session={session} id={subject ?? ""} dialect={dialect} />
        )}
        {page === "object" && (
          <ObjectPage key={`${key} ${subject}`} session={session} id={subject ?? ""} dialect={dialect} />
        )}
        {page === "usage" && <UsagePage key={key} session={session} />}
        <WorksheetPage session={session} sheets={sheets} setup={setup} dialect={dialect} shown={page === "worksheet"} />
        {!(section in PAGES) && (
          <Empty title="There is no such page">
            <a href={link("graph")}>Go to the graph</a>
          </Empty>
        )}
      </main>
    </>
  );
}

export function App() {
  const [theme, toggleTheme] = useTheme();
  const entry = useFetched(enter);
  const [ended, setEnded] = useState<Session>();
  const session = entry.value?.user?.session === ended ? undefined : entry.value?.user?.session;
  const { reload } = entry;
  useEffect(() => {
    if (!session) return;
    session.onEnd = (wasAsked) => {
      session.onEnd = () => {};
      noteEnd(wasAsked);
      setEnded(session);
      reload();
    };
  }, [session, reload]);
  return (
    <ThemeContext.Provider value={theme}>
      <Loaded from={entry}>
        {({ setup, user, notice }) =>
          user ? (
            session && <Pages {...user} setup={setup} notice={notice} toggleTheme={toggleTheme} />
          ) : (
            <Login notice={notice} onDone={reload} />
          )
        }
      </Loaded>
    </ThemeContext.Provider>
  );
}
