import { useCallback, useMemo, useState } from "preact/hooks";

import type { Session } from "../api/session";
import { type Fields, records } from "../api/sql";
import { Chart, type Series } from "../ui/chart";
import { bytes, count, duration } from "../ui/format";
import { useFetched } from "../ui/hooks";
import { Bar, Card, Choice, Figure, Loaded } from "../ui/parts";
import { link } from "../ui/route";

const VIEWS = "SNOWFLAKE.ACCOUNT_USAGE";
const SERIES: Series[] = [{ label: "Refresh time in the hour", colour: "--accent", shape: "bars" }];
const HOUR = 3600;
const MOST_ROWS = 200;

async function fetchUsage(session: Session, hours: number) {
  const since = `DATEADD(hour, ${1 - hours}, DATE_TRUNC(hour, CURRENT_TIMESTAMP()))`;
  const metered = `FROM ${VIEWS}.WAREHOUSE_METERING_HISTORY WHERE start_time >= ${since} GROUP BY 1`;
  const ask = async (sql: string) => records(await session.watch(sql));
  const [clock, hourly, warehouses, tables, storage] = await Promise.all([
    ask(`SELECT ${since} AS since`),
    ask(`SELECT start_time, SUM(refresh_seconds) AS seconds ${metered}`),
    ask(
      `SELECT warehouse_name AS name, SUM(refresh_seconds) AS seconds, SUM(refresh_count) AS refreshes, SUM(query_seconds) AS query_seconds ${metered} ORDER BY 2 DESC`,
    ),
    ask(`SELECT qualified_name AS name, SUM(statistics:compilationTimeMs + statistics:executionTimeMs) / 1000 AS seconds, COUNT(*) AS refreshes,
           seconds / refreshes AS mean, SUM(statistics:numInsertedRows + statistics:numDeletedRows) AS changed
         FROM ${VIEWS}.DYNAMIC_TABLE_REFRESH_HISTORY WHERE warehouse IS NOT NULL AND refresh_end_time >= ${since} GROUP BY 1 ORDER BY 2 DESC`),
    ask(`SELECT table_catalog || '.' || table_schema || '.' || table_name || IFF(deleted, ' (dropped)', '') AS name, row_count, active_bytes, time_travel_bytes, refresh_state_bytes,
           active_bytes + time_travel_bytes + refresh_state_bytes AS total
         FROM ${VIEWS}.TABLE_STORAGE_METRICS ORDER BY total DESC`),
  ]);
  return { hours, since: Number(clock[0]?.since), hourly, warehouses, tables, storage };
}

type Measure = [field: string, heading: string, format: (value: number) => string];

/** Rows by their first measure, which a bar shows too. */
function Ranking({
  subject,
  rows,
  measures,
  linked,
}: {
  subject: string;
  rows: Fields[];
  measures: [Measure, ...Measure[]];
  linked?: boolean;
}) {
  if (rows.length === 0) return <p class="hint">There is nothing to show for this period.</p>;
  const share = (row: Fields) => Number(row[measures[0][0]]) / Number(rows[0]?.[measures[0][0]]);
  return (
    <div class="scroll" tabIndex={0} role="region" aria-label={`${measures[0][1]} of each ${subject.toLowerCase()}`}>
      <table class="ranking">
        {rows.length > MOST_ROWS && (
          <caption>
            The greatest {MOST_ROWS} of {count(rows.length)} are listed.
          </caption>
        )}
        <thead>
          <tr>
            <th>{subject}</th>
            <th class="wide">
              <span class="unseen">Share</span>
            </th>
            {measures.map(([field, heading]) => (
              <th key={field} class="number">
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, MOST_ROWS).map((row, i) => (
            <tr key={i}>
              <td>{linked ? <a href={link("table", row.name ?? "")}>{row.name}</a> : row.name}</td>
              <td class="wide">
                <Bar share={share(row)} />
              </td>
              {measures.map(([field, , format]) => (
                <td key={field} class="number">
                  {format(Number(row[field]))}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Report({ hours, since, hourly, warehouses, tables, storage }: Awaited<ReturnType<typeof fetchUsage>>) {
  const sum = (rows: Fields[], field: string) => rows.reduce((total, row) => total + Number(row[field]), 0);
  const span = useMemo((): [number, number] => [since, since + hours * HOUR], [since, hours]);
  const times = Array.from({ length: hours }, (_, i) => since + i * HOUR);
  const seconds = times.map((time) =>
    sum(
      hourly.filter((row) => Number(row.start_time) >= time && Number(row.start_time) < time + HOUR),
      "seconds",
    ),
  );
  return (
    <>
      <dl class="figures">
        <Figure label="Refresh time" detail="Measured">
          {duration(sum(warehouses, "seconds"))}
        </Figure>
        <Figure label="Refreshes" detail="That had work to do">
          {count(sum(warehouses, "refreshes"))}
        </Figure>
        <Figure label="Query time" detail="Queries, DML and loads">
          {duration(sum(warehouses, "query_seconds"))}
        </Figure>
        <Figure label="Storage" detail="With Time Travel and refresh state">
          {bytes(sum(storage, "total"))}
        </Figure>
      </dl>
      <Card title="Refresh time by hour">
        <Chart label="Refresh time by hour" series={SERIES} data={[times, seconds]} span={span} />
      </Card>
      <Card title="By warehouse">
        <Ranking
          subject="Warehouse"
          rows={warehouses}
          measures={[
            ["seconds", "Refresh time", duration],
            ["refreshes", "Refreshes", count],
            ["query_seconds", "Query time", duration],
          ]}
        />
      </Card>
      <Card title="By table" aside={<span class="hint">Of the refreshes that history still has</span>}>
        <Ranking
          subject="Table"
          linked
          rows={tables}
          measures={[
            ["seconds", "Refresh time", duration],
            ["refreshes", "Refreshes", count],
            ["mean", "Mean", duration],
            ["changed", "Rows changed", count],
          ]}
        />
      </Card>
      <Card title="Storage">
        <Ranking
          subject="Table"
          rows={storage}
          measures={[
            ["total", "Total", bytes],
            ["row_count", "Rows", count],
            ["active_bytes", "Active", bytes],
            ["time_travel_bytes", "Time Travel", bytes],
            ["refresh_state_bytes", "Refresh state", bytes],
          ]}
        />
      </Card>
    </>
  );
}

export function UsagePage({ session }: { session: Session }) {
  const [hours, setHours] = useState(24);
  const usage = useFetched(
    useCallback(() => fetchUsage(session, hours), [session, hours]),
    30,
  );
  return (
    <div class="page">
      <div class="heading">
        <div>
          <h1>Usage</h1>
          <p class="hint">The views of {VIEWS} give the same in SQL.</p>
        </div>
        <Choice
          label="Period"
          value={`${hours}`}
          options={[
            ["6", "6 hours"],
            ["24", "24 hours"],
            ["168", "7 days"],
          ]}
          onChange={(value) => setHours(Number(value))}
        />
      </div>
      <Loaded from={usage}>{(value) => <Report {...value} />}</Loaded>
    </div>
  );
}
