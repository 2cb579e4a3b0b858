import { useCallback, useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";

import {
  fetchPipeline,
  DYNAMIC_TABLE,
  labelOf,
  lineageOf,
  type Node,
  type Pipeline,
  type State,
  STATE_LABELS,
} from "../api/pipeline";
import type { Session } from "../api/session";
import { useFetched } from "../ui/hooks";
import { Empty, lagText, Loaded } from "../ui/parts";
import { link, linkTo } from "../ui/route";
import { Canvas } from "./canvas";
import { Flow } from "./flow";

const STATES = Object.keys(STATE_LABELS) as State[];

const EXAMPLE = `CREATE TABLE readings (sensor STRING, value INT);

CREATE DYNAMIC TABLE totals TARGET_LAG = '1 second' AS
SELECT sensor, SUM(value) AS total FROM readings GROUP BY sensor;

INSERT INTO readings VALUES ('north', 3), ('north', 4);`;

function Entry({ node, focused }: { node: Node; focused: boolean }) {
  return (
    <li class={node.state} aria-current={focused}>
      <a href={linkTo(node)} title={node.qualifiedName}>
        <span class="name">{node.name}</span>
        <span class="detail">{node.home}</span>
        <span class="detail">
          {[node.kind === DYNAMIC_TABLE ? "" : node.kind, labelOf(node), lagText(node)].filter(Boolean).join(" · ")}
        </span>
      </a>
      <a class="lineage" href={link("graph", node.id)} aria-label={`Lineage of ${node.name}`}>
        Lineage
      </a>
    </li>
  );
}

function TroubledJobs({ jobs }: { jobs: Node[] }) {
  return jobs.length === 0 ? null : (
    <section class="notice failed jobs" aria-label="Jobs in trouble" tabIndex={0}>
      {jobs.map((job) => (
        <span key={job.id}>
          <strong>
            {job.kind} {job.home ? <a href={linkTo(job)}>{job.qualifiedName}</a> : job.qualifiedName}:{" "}
            {labelOf(job).toLowerCase()}.
          </strong>{" "}
          {job.error}
        </span>
      ))}
    </section>
  );
}

function Overview({ pipeline, focus }: { pipeline: Pipeline; focus?: string }) {
  const box = useRef<HTMLInputElement>(null);
  const [flow] = useState(() => new Flow());
  flow.note(pipeline.nodes);
  const [search, setSearch] = useState("");
  const [only, setOnly] = useState<State>();
  // Before the first paint: a key pressed as the graph appears must not be lost.
  useLayoutEffect(() => {
    const press = (event: KeyboardEvent) => {
      if (event.key === "Escape") {
        location.hash = link("graph");
        setSearch("");
        setOnly(undefined);
      }
      if (event.key !== "/" || event.target === box.current) return;
      event.preventDefault();
      box.current?.focus();
    };
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  }, []);

  // A lineage that is chosen among the matches is shown whole.
  useEffect(() => {
    if (focus !== undefined) setSearch("");
  }, [focus]);

  const focused = focus === undefined ? undefined : pipeline.nodes.get(focus);
  const lineage = focused && lineageOf(pipeline, focused.id);
  const shown = [...pipeline.nodes.values()].filter((node) => !lineage || lineage.has(node.id));
  const wanted = search.trim().toLowerCase();
  const exact = (node: Node) => Number(node.name.toLowerCase() === wanted);
  const found = (wanted ? [...pipeline.nodes.values()] : shown)
    .filter(
      (node) =>
        [node.id, `${node.home}.${node.name}`].some((name) => name.toLowerCase().includes(wanted)) &&
        (only ? node.state === only : wanted || node.state !== "plain"),
    )
    .sort(
      (a, b) =>
        exact(b) - exact(a) ||
        STATES.indexOf(a.state) - STATES.indexOf(b.state) ||
        a.name.localeCompare(b.name, "en", { numeric: true }),
    );
  const tally = (state: State) => shown.filter((node) => node.state === state).length;
  const focusOnFirst = (event: Event) => {
    event.preventDefault();
    if (!found[0]) return;
    location.hash = link("graph", found[0].id);
    setSearch("");
  };

  return (
    <div class="overview">
      <aside aria-label="Tables">
        <form role="search" onSubmit={focusOnFirst}>
          <input
            ref={box}
            type="search"
            placeholder="Search tables"
            aria-label="Search tables"
            aria-keyshortcuts="/"
            value={search}
            onInput={(event) => setSearch(event.currentTarget.value)}
          />
          <kbd>/</kbd>
        </form>
        <ul>
          {found.map((node) => (
            <Entry key={node.id} node={node} focused={node === focused} />
          ))}
        </ul>
        {found.length === 0 && <p class="hint">No table matches.</p>}
      </aside>
      <div class="stage">
        <div class="toolbar">
          <h1>{focused ? `Lineage of ${focused.name}` : "Pipeline"}</h1>
          {focused && <a href={link("graph")}>Show all</a>}
          <div class="tallies" role="group" aria-label="Filter by state">
            {STATES.filter((state) => state !== "plain" && (tally(state) > 0 || state === only)).map((state) => (
              <button
                key={state}
                class={`badge ${state}`}
                aria-pressed={state === only}
                onClick={() => setOnly(state === only ? undefined : state)}
              >
                {tally(state)} {STATE_LABELS[state].toLowerCase()}
              </button>
            ))}
          </div>
        </div>
        <Canvas
          nodes={new Map(shown.map((node) => [node.id, node]))}
          flow={flow}
          focus={focused?.id}
          found={wanted || only ? new Set(found.map((node) => node.id)) : undefined}
          match={wanted ? found[0]?.id : undefined}
        />
      </div>
    </div>
  );
}

export function GraphPage({ session, focus }: { session: Session; focus?: string }) {
  const pipeline = useFetched(
    useCallback(() => fetchPipeline(session), [session]),
    1,
  );
  return (
    <Loaded from={pipeline}>
      {(value) => (
        <>
          <TroubledJobs jobs={value.troubledJobs} />
          {value.nodes.size > 0 ? (
            <Overview pipeline={value} focus={focus} />
          ) : (
            <Empty title="No dynamic tables yet">
              <p>
                The role {session.context.role} sees none. Run this in the <a href={link("worksheet")}>worksheet</a>,
                and it will appear here.
              </p>
              <pre class="code">{EXAMPLE}</pre>
            </Empty>
          )}
        </>
      )}
    </Loaded>
  );
}
