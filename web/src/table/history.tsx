import type uPlot from "uplot";

import type { State } from "../api/pipeline";
import type { Refresh } from "../api/table";
import { Chart, type Series } from "../ui/chart";
import { count, duration, instant, plural, words } from "../ui/format";
import { Badge, Bar } from "../ui/parts";

const SERIES: Series[] = [
  { label: "Lag", colour: "--accent", shape: "area" },
  { label: "Target", colour: "--late", shape: "dashes" },
];
const LOOKS: Partial<Record<string, State>> = {
  SUCCEEDED: "fresh",
  FAILED: "failed",
  UPSTREAM_FAILED: "blocked",
  CANCELLED: "suspended",
};
const MOST_ROWS = 500;

/** The lag climbs until a refresh ends, and then falls to the age of that refresh's data timestamp. */
function sawtooth(history: Refresh[], now: number, targetLag?: number): uPlot.AlignedData {
  const data: [number[], number[], (number | null)[]] = [[], [], []];
  const add = (time: number, dataTimestamp: number, target?: number) => {
    data[0].push(Math.max(time, (data[0].at(-1) ?? 0) + 1e-4));
    data[1].push(Math.max(0, time - dataTimestamp));
    data[2].push(target ?? null);
  };
  let last: Refresh | undefined;
  for (const refresh of history.toReversed()) {
    if (refresh.state !== "SUCCEEDED" || refresh.end === undefined) continue;
    if (last) add(refresh.end, last.dataTimestamp, last.targetLag);
    add(refresh.end, refresh.dataTimestamp, refresh.targetLag);
    last = refresh;
  }
  if (last) add(now, last.dataTimestamp, targetLag);
  return data;
}

export function LagChart({ history, now, targetLag }: { history: Refresh[]; now: number; targetLag?: number }) {
  const data = sawtooth(history, now, targetLag);
  if (data[0].length === 0) return <p class="hint">There is no successful refresh here to draw the lag from.</p>;
  return <Chart label="Lag over time, against the target" series={SERIES} data={data} />;
}

/** Refreshes in a row that found no data count as one, the newest. */
function folded(history: Refresh[]): { refresh: Refresh; repeats: number }[] {
  const rows: ReturnType<typeof folded> = [];
  const isIdle = (refresh?: Refresh) =>
    refresh?.action === "NO_DATA" && refresh.state === "SUCCEEDED" && refresh.trigger === "SCHEDULED";
  for (const refresh of history) {
    const last = rows.at(-1);
    if (last && isIdle(last.refresh) && isIdle(refresh)) last.repeats++;
    else rows.push({ refresh, repeats: 1 });
  }
  return rows;
}

export function HistoryTable({ history }: { history: Refresh[] }) {
  if (history.length === 0)
    return <p class="hint">There was no refresh in the last seven days, or this role lacks MONITOR.</p>;
  const all = folded(history);
  const rows = all.slice(0, MOST_ROWS);
  const longest = Math.max(...rows.map(({ refresh }) => refresh.seconds ?? 0));
  return (
    <div class="scroll" tabIndex={0} role="region" aria-label="Refreshes">
      <table>
        {all.length > rows.length && <caption>The latest {MOST_ROWS} are listed.</caption>}
        <thead>
          <tr>
            <th>Data timestamp</th>
            <th>State</th>
            <th>Action</th>
            <th>Trigger</th>
            <th class="number">Duration</th>
            <th>
              <span class="unseen">Duration as a bar</span>
            </th>
            <th class="number">Inserted</th>
            <th class="number">Deleted</th>
            <th class="wide">Detail</th>
          </tr>
        </thead>
        <tbody>
          {rows.map(({ refresh, repeats }) => {
            const worked = refresh.action !== "NO_DATA";
            return (
              <tr key={refresh.id} class={worked ? undefined : "idle"}>
                <td>{instant(refresh.dataTimestamp)}</td>
                <td>
                  <Badge state={LOOKS[refresh.state] ?? "waiting"} label={words(refresh.state)} />
                </td>
                <td>{words(refresh.action)}</td>
                <td>{words(refresh.trigger)}</td>
                <td class="number">{duration(worked ? refresh.seconds : undefined)}</td>
                <td>{worked && <Bar share={(refresh.seconds ?? 0) / longest} />}</td>
                <td class="number">{count(worked ? refresh.inserted : undefined)}</td>
                <td class="number">{count(worked ? refresh.deleted : undefined)}</td>
                <td class="wide">
                  {repeats > 1
                    ? `At least ${plural(repeats, "refresh", "refreshes")} in a row found no new data.`
                    : refresh.message}
                </td>
              </tr>
            );
          })}
        </tbody>
      </table>
    </div>
  );
}
