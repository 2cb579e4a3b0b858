// Where a script's statements, and their errors, stand in the editor.
import type { Text } from "@codemirror/state";

import { FirnError } from "../api/http";
import type { Session } from "../api/session";

export interface Span {
  from: number;
  to: number;
}

export interface Statement extends Span {
  text: string;
}

export async function statementsIn(session: Session, doc: Text, within: Span): Promise<Statement[]> {
  const script = doc.sliceString(within.from, within.to);
  const firstLine = doc.lineAt(within.from).number;
  let end = 0;
  return (await session.split(script)).map(({ text, line }) => {
    const start = Math.max(end, doc.line(firstLine + line - 1).from - within.from);
    const from = Math.max(start, script.indexOf(text, start));
    end = from + text.trimEnd().length;
    return { text, from: within.from + from, to: within.from + end };
  });
}

/** The one that the cursor is in, or else the nearest above it. */
export function statementAt(statements: Statement[], doc: Text, cursor: number): Statement[] {
  const line = doc.lineAt(cursor);
  const before = statements.findLast(({ from }) => from <= cursor);
  const sameLine =
    before && before.to >= line.from ? before : statements.find(({ from }) => from >= line.from && from <= line.to);
  const found = sameLine ?? before ?? statements[0];
  return found ? [found] : [];
}

/** The word that an error names, or else the whole statement. */
export function spanOfError(statement: Statement, error: Error): Span {
  const place = error instanceof FirnError ? error.place : undefined;
  if (!place) return statement;
  const lines = statement.text.split("\n");
  const above = lines.slice(0, place.line - 1).reduce((length, line) => length + line.length + 1, 0);
  const offset = above + [...(lines[place.line - 1] ?? "")].slice(0, place.position).join("").length;
  // A misspelt keyword is often read as a name, so the parser stumbles only on the word after it.
  const misspelt = /Did you mean \w+ for '(\w+)'/.exec(error.message)?.[1] ?? "";
  const start = misspelt ? statement.text.lastIndexOf(misspelt, offset) : -1;
  if (start >= 0) return { from: statement.from + start, to: statement.from + start + misspelt.length };
  // Within `$$`, places count from the inner text, so the word that the message quotes is looked for instead.
  const quoted = /unexpected '(\w+)'/.exec(error.message)?.[1] ?? "";
  const found = quoted && statement.text.includes("$$") ? statement.text.indexOf(quoted, above) : -1;
  if (found >= 0 && !statement.text.startsWith(quoted, offset))
    return { from: statement.from + found, to: statement.from + found + quoted.length };
  const word = /^("[^"]*"|'[^']*'|[\w$.]+|\S)/.exec(statement.text.slice(offset))?.[0];
  if (!word) return { from: Math.max(statement.from, statement.to - 1), to: statement.to };
  return { from: statement.from + offset, to: statement.from + offset + word.length };
}

/** The error, with the editor's line in place of the one that counts from the statement's start. */
export function placedIn(doc: Text, span: Span, error: Error): Error {
  if (!(error instanceof FirnError) || !error.place) return error;
  const line = doc.lineAt(span.from);
  const position = [...doc.sliceString(line.from, span.from)].length;
  const message = error.message.replace(
    `line ${error.place.line} at position ${error.place.position}`,
    `line ${line.number} at position ${position}`,
  );
  return new FirnError(message, error.code);
}
