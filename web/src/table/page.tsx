import type { SQLDialect } from "@codemirror/lang-sql";
import { useCallback, useEffect, useState } from "preact/hooks";

import {
  causeOfFailure,
  causeOfSuspension,
  DYNAMIC_TABLE,
  fetchPipeline,
  type Node,
  type Pipeline,
} from "../api/pipeline";
import { READABLE, type Session } from "../api/session";
import { type Fields, numberOf } from "../api/sql";
import { fetchHistory, fetchPlan, fetchQuery, fetchSettings, sqlName } from "../api/table";
import { bytes, count, duration, instant, words } from "../ui/format";
import { Grid } from "../ui/grid";
import { Heading } from "../ui/heading";
import { useFetched } from "../ui/hooks";
import { Code } from "../ui/language";
import { Card, Choice, Empty, Figure, Loaded } from "../ui/parts";
import { link } from "../ui/route";
import { Actions } from "./actions";
import { HistoryTable, LagChart } from "./history";
import { LastRefresh } from "./last_refresh";

const PREVIEW_ROWS = 100;

function withBreakBefore(query: string, statement: string): string {
  const start = query ? statement.lastIndexOf(query) : -1;
  return start < 0 ? statement : `${statement.slice(0, start).trimEnd()}\n${statement.slice(start)}`;
}

function Trouble({ pipeline, node }: { pipeline: Pipeline; node: Node }) {
  const cause = node.state === "blocked" ? causeOfFailure(pipeline, node.id) : undefined;
  const suspendedAbove = causeOfSuspension(pipeline, node.id);
  return (
    <>
      {(node.state === "failed" || node.state === "blocked") && (
        <div class="notice failed" role="alert">
          <strong>
            {cause ? (
              <>
                Not refreshed, because the upstream table <a href={link("table", cause.id)}>{cause.id}</a> failed
              </>
            ) : node.state === "failed" ? (
              "The last refresh failed"
            ) : (
              "Not refreshed, because an upstream table failed"
            )}
          </strong>
          <pre>{(cause ?? node).error}</pre>
          {node.dataTimestamp !== undefined && (
            <span class="hint">The table keeps its rows as of {instant(node.dataTimestamp)}.</span>
          )}
        </div>
      )}
      {node.suspension && (
        <p class="notice">
          <span>
            {node.suspension} It is not refreshed until it is resumed.{" "}
            {suspendedAbove && (
              <>
                The upstream table <a href={link("table", suspendedAbove.id)}>{suspendedAbove.id}</a> is suspended, so
                resume that first.
              </>
            )}
          </span>
        </p>
      )}
      {node.laggingSource && node.state === "late" && (
        <p class="notice">It is late because {node.laggingSource} is behind.</p>
      )}
      {node.state === "undriven" && (
        <p class="notice">
          No lag drives this table, so it refreshes only when asked to. Give it, or a table that reads it, a target lag.
        </p>
      )}
      {node.state === "hidden" && (
        <p class="notice">Its state, history and definition take the MONITOR privilege, which this role lacks.</p>
      )}
    </>
  );
}

function Figures({ node, settings }: { node: Node; settings?: Fields }) {
  const target = node.downstream ? "Set by the tables that read it" : undefined;
  return (
    <dl class="figures">
      <Figure
        label="Lag"
        detail={node.dataTimestamp === undefined ? undefined : `Data as of ${instant(node.dataTimestamp)}`}
      >
        {duration(node.lag)}
      </Figure>
      <Figure label="Target lag" detail={node.targetLag === undefined ? undefined : target}>
        {node.targetLag === undefined ? words(settings?.target_lag ?? "–") : duration(node.targetLag)}
      </Figure>
      <Figure label="Rows" detail={settings?.bytes == null ? undefined : bytes(Number(settings.bytes))}>
        {count(numberOf(settings?.rows))}
      </Figure>
      <Figure label="Refresh mode" detail={settings?.configured_refresh_mode === "AUTO" ? "Chosen by AUTO" : undefined}>
        {words(settings?.refresh_mode ?? "–")}
      </Figure>
      <Figure label="Warehouse" detail={settings && `Owner: ${settings.owner}`}>
        {settings?.warehouse ?? "–"}
      </Figure>
    </dl>
  );
}

interface Props {
  session: Session;
  id: string;
  dialect: SQLDialect;
}

function Details({
  session,
  id,
  dialect,
  pipeline,
  node,
  onChange,
}: Props & { pipeline: Pipeline; node: Node; onChange: () => void }) {
  const [depth, setDepth] = useState(50);
  const settings = useFetched(
    useCallback(() => fetchSettings(session, DYNAMIC_TABLE, id), [session, id]),
    2,
  );
  const history = useFetched(
    useCallback(() => fetchHistory(session, id, depth), [session, id, depth]),
    Math.max(1, depth / 200),
  );
  const plan = useFetched(
    useCallback(() => fetchPlan(session, id), [session, id]),
    10,
  );
  const query =
    useFetched(
      useCallback(() => fetchQuery(session, id), [session, id]),
      10,
    ).value ?? "";
  const preview = useFetched(
    useCallback(() => session.aside(`SELECT * FROM ${sqlName(id)} LIMIT ${PREVIEW_ROWS}`, READABLE), [session, id]),
  );
  // The rows are read again whenever a refresh has changed them, or the table has been defined anew.
  const lastChange = [...(history.value?.latest ?? []), ...(history.value?.earlier ?? [])].find(
    ({ state, action }) => state === "SUCCEEDED" && action !== "NO_DATA",
  );
  const { created_on: created, text, rows } = settings.value ?? {};
  const { reload: reloadPreview } = preview;
  useEffect(() => reloadPreview(), [reloadPreview, lastChange?.id, created, text, rows]);
  const reload = () =>
    [onChange, settings.reload, history.reload, plan.reload, preview.reload].forEach((each) => each());
  const depths = (
    <Choice
      label="Last"
      value={`${depth}`}
      options={[50, 500, 5000].map((n) => [`${n}`, `${count(n)} refreshes`])}
      onChange={(n) => setDepth(Number(n))}
    />
  );
  return (
    <div class="page">
      <Heading pipeline={pipeline} node={node}>
        <Actions session={session} node={node} lag={settings.value?.target_lag ?? ""} onDone={reload} />
      </Heading>
      <Trouble pipeline={pipeline} node={node} />
      <Figures node={node} settings={settings.value} />
      <Card title="Lag" aside={depths}>
        <Loaded from={history}>
          {({ latest }) => <LagChart history={latest} now={pipeline.now} targetLag={node.targetLag} />}
        </Loaded>
      </Card>
      <Card title="Refresh history">
        <Loaded from={history}>{({ latest, earlier }) => <HistoryTable history={[...latest, ...earlier]} />}</Loaded>
      </Card>
      {lastChange && <LastRefresh session={session} id={id} refresh={lastChange} />}
      <div class="pair">
        <Card title="Definition">
          <Loaded from={settings}>
            {(row) =>
              row?.text ? (
                <Code text={withBreakBefore(query, row.text)} dialect={dialect} />
              ) : (
                <p class="hint">It takes MONITOR.</p>
              )
            }
          </Loaded>
        </Card>
        <Card title="Refresh plan">
          <Loaded from={plan}>
            {(lines) => (
              <div class="code">
                {lines.map((line, i) => (
                  <p key={i} class="step" style={{ marginLeft: `${line.search(/\S/)}ch` }}>
                    {line.trim()}
                  </p>
                ))}
              </div>
            )}
          </Loaded>
        </Card>
      </div>
      <Card title="Data" aside={<button onClick={preview.reload}>Reload</button>}>
        <Loaded from={preview}>
          {(data) =>
            data.rows.length > 0 ? (
              <Grid {...data} label={`Up to ${PREVIEW_ROWS} rows`} />
            ) : (
              <p class="hint">The table has no rows.</p>
            )
          }
        </Loaded>
      </Card>
    </div>
  );
}

export function TablePage(props: Props) {
  const { session, id } = props;
  const fetched = useFetched(
    useCallback(() => fetchPipeline(session), [session]),
    1,
  );
  return (
    <Loaded from={fetched}>
      {(pipeline) => {
        const node = pipeline.nodes.get(id);
        return node?.kind === DYNAMIC_TABLE ? (
          <Details {...props} pipeline={pipeline} node={node} onChange={fetched.reload} />
        ) : (
          <Empty title="No such dynamic table">
            <p>
              {id} was dropped or renamed, or the role {session.context.role} does not see it.
            </p>
            <a href={link("graph")}>Back to the graph</a>
          </Empty>
        );
      }}
    </Loaded>
  );
}
