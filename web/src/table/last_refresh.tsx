// Where the last refresh that had work spent its time.
import { useCallback, useEffect } from "preact/hooks";

import type { Session } from "../api/session";
import { fetchProfile, type Refresh } from "../api/table";
import { duration, instant, words } from "../ui/format";
import { useFetched } from "../ui/hooks";
import { Bar, Card } from "../ui/parts";

interface Step {
  label: string;
  depth: number;
  seconds: number;
  time: string;
}

/** Each line of EXPLAIN ANALYZE ends with its time. */
function stepsOf(lines: string[]): Step[] {
  return lines.flatMap((line) => {
    const [, indent = "", label, ms] = /^( *)(.*)[:,] (-?[\d.]+) ms$/.exec(line) ?? [];
    return label ? { label, depth: 1 + indent.length / 2, seconds: Number(ms) / 1000, time: `${ms} ms` } : [];
  });
}

export function LastRefresh({ session, id, refresh }: { session: Session; id: string; refresh: Refresh }) {
  const { value: lines = [], reload } = useFetched(useCallback(() => fetchProfile(session, id), [session, id]));
  useEffect(reload, [reload, refresh.id]);
  const { queued = 0, planning = 0, seconds = 0 } = refresh;
  const phase = (label: string, time: number) => ({
    label,
    depth: 0,
    seconds: time,
    time: time > 0 ? duration(time) : "< 1 ms",
  });
  const steps = [
    phase("Waiting for the warehouse", queued),
    phase("Planning", planning),
    phase("Running", seconds - planning),
    // The profile is that of the last refresh from a change, and says nothing of a rebuild.
    ...(refresh.action === "INCREMENTAL" ? stepsOf(lines) : []),
  ];
  const longest = Math.max(...steps.map((step) => step.seconds));
  const aside = (
    <span class="hint">
      {words(refresh.action)}, as of {instant(refresh.dataTimestamp)}
    </span>
  );
  return (
    <Card title="Time of the last refresh" aside={aside}>
      <div class="scroll" tabIndex={0} role="region" aria-label="Steps">
        <table class="steps">
          <tbody>
            {steps.map((step, i) => (
              <tr key={i}>
                <td style={{ paddingLeft: `${16 + 12 * step.depth}px` }}>{step.label}</td>
                <td>
                  <Bar share={step.seconds / longest} />
                </td>
                <td class="number">{step.time}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </Card>
  );
}
