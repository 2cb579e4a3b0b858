// How many rows a second pass along each edge, from the counts of the last few seconds.
import { DYNAMIC_TABLE, JOB_KINDS, type Node } from "../api/pipeline";

const WINDOW_MS = 10_000;

type Nodes = Map<string, Node>;

export class Flow {
  private samples: { time: number; nodes: Nodes }[] = [];
  private rates = new Map<string, number>();

  note(nodes: Nodes): void {
    if (this.samples.at(-1)?.nodes === nodes) return;
    this.rates.clear();
    const time = performance.now();
    this.samples = [...this.samples.filter((sample) => sample.time > time - WINDOW_MS), { time, nodes }];
  }

  between(from: Node, to: Node): number {
    const isJob = (node: Node) => JOB_KINDS.includes(node.kind);
    if (isJob(from) && isJob(to)) return 0;
    // A source fills several tables, and a job that is stopped takes nothing.
    if (isJob(from)) return Math.min(this.rateOf(from.id), this.rateOf(to.id));
    if (isJob(to))
      return to.state === "healthy" && this.rateOf(to.id) > 0 ? this.rateOf(from.id) || this.rateOf(to.id) : 0;
    // A dynamic table takes rows only as it refreshes.
    const isAtRest = to.kind === DYNAMIC_TABLE && this.samples[0]?.nodes.get(to.id)?.dataTimestamp === to.dataTimestamp;
    return isAtRest ? 0 : this.rateOf(from.id);
  }

  private rateOf(id: string): number {
    if (!this.rates.has(id)) this.rates.set(id, 0).set(id, this.measure(id));
    return this.rates.get(id) ?? 0;
  }

  /** A view or a stream has no rows of its own, and passes on those of its inputs. */
  private measure(id: string): number {
    const [first, last] = [this.samples[0], this.samples.at(-1)];
    const node = last?.nodes.get(id);
    if (!first || !last || first === last || !node) return 0;
    if (node.kind === "View" || node.kind === "Stream")
      return node.inputs.reduce((sum, input) => sum + this.rateOf(input), 0);
    const before = first.nodes.get(id)?.rowsChanged;
    return before === undefined ? 0 : (Math.max(0, (node.rowsChanged ?? 0) - before) * 1000) / (last.time - first.time);
  }
}

/** `1.2K/s` */
export function rateText(rate: number): string {
  return `${rate.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 2 })}/s`;
}
