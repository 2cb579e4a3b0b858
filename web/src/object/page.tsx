// The page of a source, a pipe, a stream, a task, an alert or a sink.
import type { SQLDialect } from "@codemirror/lang-sql";
import { useCallback, useState } from "preact/hooks";

import { asError } from "../api/http";
import { fetchPipeline, type Node, type Pipeline } from "../api/pipeline";
import { READABLE, type Session } from "../api/session";
import type { Fields } from "../api/sql";
import { fetchSettings, sqlName } from "../api/table";
import { count, duration, words } from "../ui/format";
import { Grid } from "../ui/grid";
import { Heading } from "../ui/heading";
import { useFetched } from "../ui/hooks";
import { Code } from "../ui/language";
import { Card, Empty, Figure, Loaded, Problem } from "../ui/parts";
import { link } from "../ui/route";
import { KIND_PAGES, type KindPage } from "./kinds";

/** These columns of SHOW are in the heading, or say nothing here. */
const UNLISTED = ["name", "database_name", "schema_name", "id", "owner_role_type", "task_relations", "error"];

function Activity({ session, title, query }: { session: Session; title: string; query: string }) {
  const rows = useFetched(
    useCallback(() => session.watch(query, READABLE), [session, query]),
    3,
  );
  return (
    <Card title={title}>
      <Loaded from={rows}>
        {(value) =>
          value.rows.length > 0 ? (
            <Grid {...value} label={`${title}, as a table`} />
          ) : (
            <p class="hint">There are none.</p>
          )
        }
      </Loaded>
    </Card>
  );
}

function Settings({ row, code = [], dialect }: { row: Fields; code?: string[]; dialect: SQLDialect }) {
  return (
    <dl class="settings">
      {Object.entries(row)
        .filter(([column, value]) => value && !["[]", "null"].includes(value) && !UNLISTED.includes(column))
        .map(([column, value]) => (
          <div key={column}>
            <dt>{words(column.toUpperCase())}</dt>
            <dd>{code.includes(column) ? <Code text={value ?? ""} dialect={dialect} /> : value}</dd>
          </div>
        ))}
    </dl>
  );
}

interface Props {
  session: Session;
  id: string;
  dialect: SQLDialect;
}

interface DetailsProps extends Props {
  pipeline: Pipeline;
  node: Node;
  kind: KindPage;
  onChange: () => void;
}

function Details({ session, dialect, pipeline, node, kind, onChange }: DetailsProps) {
  const [error, setError] = useState<Error>();
  const { kind: noun, qualifiedName } = node;
  const settings = useFetched(
    useCallback(() => fetchSettings(session, noun, qualifiedName, READABLE), [session, noun, qualifiedName]),
    2,
  );
  const alter = (clause: string) =>
    void session
      .aside(`ALTER ${noun} ${sqlName(qualifiedName)} ${clause}`)
      .then(
        () => setError(undefined),
        (thrown) => setError(asError(thrown)),
      )
      .then(() => [onChange(), settings.reload()]);
  const [suspend, resume] = kind.switches ?? [];
  return (
    <div class="page">
      <Heading pipeline={pipeline} node={node}>
        {suspend && resume && (
          <div class="actions">
            <button onClick={() => alter(suspend)}>Suspend</button>
            <button onClick={() => alter(resume)}>Resume</button>
          </div>
        )}
      </Heading>
      {error && <Problem error={error} />}
      {node.error && <Problem error={new Error(node.error)} />}
      {noun !== "Stream" && noun !== "Alert" && (
        <dl class="figures">
          {node.lag !== undefined && (
            <Figure label="Lag" detail="The age of the oldest data that it has yet to move">
              {duration(node.lag)}
            </Figure>
          )}
          <Figure label="Rows moved" detail="Since Firn started">
            {count(node.rowsChanged)}
          </Figure>
        </dl>
      )}
      {Object.entries(kind.activity(node, settings.value ?? {})).map(([title, query]) => (
        <Activity key={title} session={session} title={title} query={query} />
      ))}
      <Card title="Settings">
        <Loaded from={settings}>{(row) => <Settings row={row ?? {}} code={kind.code} dialect={dialect} />}</Loaded>
      </Card>
    </div>
  );
}

export function ObjectPage(props: Props) {
  const { session, id } = props;
  const fetched = useFetched(
    useCallback(() => fetchPipeline(session), [session]),
    1,
  );
  return (
    <Loaded from={fetched}>
      {(pipeline) => {
        const node = pipeline.nodes.get(id);
        const kind = KIND_PAGES[node?.kind ?? ""];
        return node && kind ? (
          <Details {...props} pipeline={pipeline} node={node} kind={kind} onChange={fetched.reload} />
        ) : (
          <Empty title="No such object">
            <p>It was dropped or renamed, or the role {session.context.role} may not monitor it.</p>
            <a href={link("graph")}>Back to the graph</a>
          </Empty>
        );
      }}
    </Loaded>
  );
}
