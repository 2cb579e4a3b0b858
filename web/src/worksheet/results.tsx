import { useState } from "preact/hooks";

import { asError } from "../api/http";
import type { Result } from "../api/session";
import { count, duration, plural, shortened } from "../ui/format";
import { Grid } from "../ui/grid";
import { Choice, Problem } from "../ui/parts";
import { downloadCsv } from "./csv";

const PAGE_ROWS = 500;
const MOST_DOWNLOADED = 5_000_000;

export interface Outcome {
  text: string;
  seconds: number;
  result: Result | Error;
}

function Table({ result, seconds }: { result: Result; seconds: number }) {
  const [shown, setShown] = useState(PAGE_ROWS);
  const [error, setError] = useState<Error>();
  const withRows = (wanted: number, use: () => void) =>
    void result.fetchUpTo(wanted).then(use, (thrown) => setError(asError(thrown)));
  const save = () =>
    result.total > MOST_DOWNLOADED
      ? setError(
          new Error(`A download takes up to ${plural(MOST_DOWNLOADED, "row")}. Use firn sql --format csv for more.`),
        )
      : withRows(result.total, () => downloadCsv(result));
  const rows = result.rows.slice(0, shown);
  return (
    <>
      <Grid columns={result.columns} rows={rows} label="Result" />
      {error && <Problem error={error} />}
      <footer>
        <span role="status">
          {rows.length < result.total && `${count(rows.length)} of `}
          {plural(result.total, "row")} in {duration(seconds)}
        </span>
        {rows.length < result.total && (
          <button onClick={() => withRows(shown + PAGE_ROWS, () => setShown(shown + PAGE_ROWS))}>Show more</button>
        )}
        <button class="end" onClick={save}>
          Download CSV
        </button>
      </footer>
    </>
  );
}

/** The last of them is shown first. */
export function Results({ outcomes }: { outcomes: Outcome[] }) {
  const [chosen, setChosen] = useState<number>();
  const index = chosen ?? outcomes.length - 1;
  const outcome = outcomes[index];
  if (!outcome) return null;
  const options = outcomes.map(({ text }, i): [string, string] => [
    `${i}`,
    `${i + 1}. ${shortened(text.replace(/\s+/g, " "), 70)}`,
  ]);
  return (
    <>
      {outcomes.length > 1 && (
        <header>
          <Choice
            label="Statement"
            value={`${index}`}
            options={options}
            onChange={(value) => setChosen(Number(value))}
          />
        </header>
      )}
      {outcome.result instanceof Error ? (
        <Problem error={outcome.result} />
      ) : (
        <Table key={index} result={outcome.result} seconds={outcome.seconds} />
      )}
    </>
  );
}
