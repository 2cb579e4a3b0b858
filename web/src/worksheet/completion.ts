import { type Completion, type CompletionSource, completeFromList, ifNotIn } from "@codemirror/autocomplete";
import { schemaCompletionSource, type SQLDialect } from "@codemirror/lang-sql";

import type { Setup } from "../api/http";
import type { Session } from "../api/session";
import { quotedName, records } from "../api/sql";

/** The columns of each table in each schema. */
type Names = Record<string, Record<string, string[]>>;

interface NameSources {
  paths: CompletionSource;
  mentionedColumns: CompletionSource;
}

async function fetchNames(session: Session, database: string | null): Promise<Names> {
  const names = Object.create(null) as Names;
  if (database === null) return names;
  const columns = await session.watch(
    `SELECT table_schema, table_name, column_name FROM ${quotedName(database)}.INFORMATION_SCHEMA.COLUMNS
     WHERE table_schema <> 'INFORMATION_SCHEMA'`,
  );
  for (const row of records(columns)) {
    const tables = (names[row.table_schema ?? ""] ??= Object.create(null) as Names[string]);
    (tables[row.table_name ?? ""] ??= []).push(row.column_name ?? "");
  }
  return names;
}

const isPlain = (name: string) => /^[A-Z_][A-Z\d_$]*$/.test(name);
/** A plain name is offered in lower case, as most people type it. */
const typed = (name: string) => (isPlain(name) ? name.toLowerCase() : name);

function option(name: string, type: string, detail?: string): Completion {
  return {
    label: typed(name),
    apply: isPlain(name) ? undefined : quotedName(name),
    type,
    detail,
    boost: type === "property" ? 1 : 2,
  };
}

function nameSources(dialect: SQLDialect, names: Names, schema: string | null): NameSources {
  const nested = <T, U>(
    name: string,
    type: string,
    members: Record<string, T>,
    inner: (name: string, value: T) => U,
  ) => ({
    self: option(name, type),
    children: Object.fromEntries(
      Object.entries(members).map(([key, value]) => [typed(key).replaceAll(".", "\\."), inner(key, value)]),
    ),
  });
  const table = (name: string, columns: string[]) => ({
    self: option(name, "type"),
    children: columns.map((column) => option(column, "property")),
  });
  const all = nested("", "namespace", names, (name, tables) => nested(name, "namespace", tables, table)).children;
  const mentionedColumns: CompletionSource = (context) => {
    if (context.matchBefore(/\.[\w$]*$/)) return null;
    const text = context.state.doc.toString().toUpperCase();
    const tables = Object.values(names)
      .flatMap(Object.entries<string[]>)
      .filter(([name]) => text.includes(name.toUpperCase()));
    const columns = new Map(
      tables.flatMap(([name, own]) => own.map((column) => [column, option(column, "property", typed(name))] as const)),
    );
    return completeFromList([...columns.values()])(context);
  };
  return {
    paths: schemaCompletionSource({ dialect, schema: all, defaultSchema: typed(schema ?? "") }),
    mentionedColumns,
  };
}

/** Fetches the names of the current database when they are first wanted. After a failure it tries again. */
export function namesOnDemand(session: Session, dialect: SQLDialect): () => Promise<NameSources> {
  const { database, schema } = session.context;
  let sources: Promise<NameSources> | undefined;
  const failed = (): Names => {
    sources = undefined;
    return {};
  };
  return () =>
    (sources ??= fetchNames(session, database)
      .catch(failed)
      .then((names) => nameSources(dialect, names, schema)));
}

/** They wait for the names, so an editor keeps the same sources all its life. */
export function completionSources(setup: Setup, names: () => Promise<NameSources>): CompletionSource[] {
  const words = completeFromList([
    ...setup.keywords.map((label) => ({ label, type: "keyword" })),
    ...setup.functions.map(([label, info]) => ({ label, info, type: "function", boost: -1 })),
  ]);
  const general: CompletionSource = (context) => (context.matchBefore(/\.[\w$]*$/) ? null : words(context));
  const sources: CompletionSource[] = [
    async (context) => (await names()).paths(context),
    async (context) => (await names()).mentionedColumns(context),
    general,
  ];
  return sources.map((source) => ifNotIn(["String", "LineComment", "BlockComment"], source));
}
