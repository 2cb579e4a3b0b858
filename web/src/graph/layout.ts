import dagre from "@dagrejs/dagre";

/** The size of a table's box, and the gaps between boxes. */
export interface Spacing {
  width: number;
  height: number;
  across: number;
  down: number;
}
export const CARDS: Spacing = { width: 212, height: 88, across: 64, down: 26 };
/** For many tables: a line each. */
export const LABELS: Spacing = { width: 168, height: 24, across: 36, down: 5 };

/** Of the space that the graph is usually shown in. */
const ASPECT = 1.45;

export interface Point {
  x: number;
  y: number;
}

/** Each table with its inputs. */
export type Structure = [id: string, inputs: string[]][];

export interface Layout {
  width: number;
  height: number;
  /** Of their top left corners. */
  places: Map<string, Point>;
  edges: { from: string; to: string; points: Point[] }[];
}

function connectedParts(structure: Structure): Structure[] {
  const neighbours = new Map(structure.map(([id, inputs]) => [id, [...inputs]]));
  for (const [id, inputs] of structure) inputs.forEach((input) => neighbours.get(input)?.push(id));
  const parts: Structure[] = [];
  for (const [start] of structure) {
    if (!neighbours.has(start)) continue;
    const members = new Set([start]);
    for (const id of members) {
      neighbours.get(id)?.forEach((other) => members.add(other));
      neighbours.delete(id);
    }
    parts.push(structure.filter(([id]) => members.has(id)));
  }
  return parts;
}

function layOutPart(structure: Structure, spacing: Spacing): Layout {
  const graph = new dagre.graphlib.Graph()
    .setGraph({ rankdir: "LR", nodesep: spacing.down, edgesep: spacing.down / 3, ranksep: spacing.across })
    .setDefaultEdgeLabel(() => ({}));
  for (const [id] of structure) graph.setNode(id, { width: spacing.width, height: spacing.height });
  for (const [id, inputs] of structure) inputs.forEach((input) => graph.setEdge(input, id));
  dagre.layout(graph);
  const centre = (id: string) => graph.node(id) as Point;
  const side = (id: string, direction: number) => ({
    x: centre(id).x + (direction * spacing.width) / 2,
    y: centre(id).y,
  });
  const { width = 0, height = 0 } = graph.graph() as { width?: number; height?: number };
  return {
    width,
    height,
    places: new Map(structure.map(([id]) => [id, { x: side(id, -1).x, y: centre(id).y - spacing.height / 2 }])),
    edges: structure.flatMap(([to, inputs]) =>
      inputs.map((from) => {
        // An edge has a point in each gap and in each column that it crosses. It runs level through the columns.
        const crossings = (graph.edge(from, to) as { points: Point[] }).points
          .slice(1, -1)
          .filter((_, i) => i % 2 === 1);
        const level = crossings.flatMap(({ x, y }) => [
          { x: x - spacing.width / 2, y },
          { x: x + spacing.width / 2, y },
        ]);
        return { from, to, points: [side(from, 1), ...level, side(to, -1)] };
      }),
    ),
  };
}

/** Left to right. Separate pipelines are stacked in columns, so that many together fill a screen and not a strip. */
export function layOut(structure: Structure, spacing: Spacing): Layout {
  const parts = connectedParts(structure)
    .map((part) => layOutPart(part, spacing))
    .sort((a, b) => b.width - a.width || b.height - a.height);
  const area = parts.reduce((sum, part) => sum + (part.width + spacing.across) * (part.height + spacing.across), 0);
  const tallest = Math.max(700, Math.sqrt(area / ASPECT) * 1.15, ...parts.map((part) => part.height));
  const whole: Layout = { width: 0, height: 0, places: new Map(), edges: [] };
  let corner = { x: 0, y: 0 };
  for (const part of parts) {
    if (corner.y + part.height > tallest) corner = { x: whole.width + spacing.across * 1.5, y: 0 };
    const moved = ({ x, y }: Point) => ({ x: x + corner.x, y: y + corner.y });
    for (const [id, place] of part.places) whole.places.set(id, moved(place));
    for (const edge of part.edges) whole.edges.push({ ...edge, points: edge.points.map(moved) });
    whole.width = Math.max(whole.width, corner.x + part.width);
    whole.height = Math.max(whole.height, corner.y + part.height);
    corner = { x: corner.x, y: corner.y + part.height + spacing.across };
  }
  return whole;
}

export function pathThrough(points: Point[]): string {
  return points
    .map(({ x, y }, i) => {
      const last = points[i - 1];
      return last ? `C${(last.x + x) / 2},${last.y} ${(last.x + x) / 2},${y} ${x},${y}` : `M${x},${y}`;
    })
    .join("");
}
