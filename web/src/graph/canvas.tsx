import { select } from "d3-selection";
import { type D3ZoomEvent, zoom, zoomIdentity } from "d3-zoom";
import { useCallback, useEffect, useMemo, useRef, useState } from "preact/hooks";

import { DYNAMIC_TABLE, JOB_KINDS, labelOf, type Node } from "../api/pipeline";
import { lagText } from "../ui/parts";
import { linkTo } from "../ui/route";
import { fitted, fittedNames } from "./fitted";
import { type Flow, rateText } from "./flow";
import { CARDS, LABELS, layOut, pathThrough, type Point, type Structure } from "./layout";

const MOST_CARDS = 30;
/** The graph opens no smaller than this, so that its names can be read. */
const READABLE = 0.66;
const SMALLEST = 0.02;
const MARGIN = 24;
const STEP = 200;
/** The list beside the drawing has the same links. SVG knows the attribute only in lower case. */
const OUT_OF_TAB_ORDER = { tabindex: -1 };

/** What holds rows has round corners, and what moves them has square ones. */
function cornerOf({ kind }: Node, radius: number): number {
  return JOB_KINDS.includes(kind) ? 1 : radius;
}

/** It shows the rows a second that pass along it. */
function Edge({ points, rate, look, hasText }: { points: Point[]; rate: number; look: string; hasText: boolean }) {
  const [start, next] = points;
  return (
    <>
      <path class={`edge ${look} ${rate > 0 ? "flowing" : ""}`} d={pathThrough(points)} marker-end="url(#arrow)">
        {rate > 0 && <title>{`Rows: ${rateText(rate)}`}</title>}
      </path>
      {rate > 0 && hasText && start && next && (
        <text class={`rate ${look}`} x={(start.x + next.x) / 2 - 2} y={(start.y + next.y) / 2 - 6}>
          {rateText(rate)}
        </text>
      )}
    </>
  );
}

function Card({ node, name }: { node: Node; name?: string }) {
  const { width, height } = CARDS;
  const isPlain = node.state === "plain";
  const share = node.lag !== undefined && node.targetLag ? Math.min(1, node.lag / node.targetLag) : 0;
  return (
    <>
      <rect class="box" width={width} height={height} rx={cornerOf(node, 10)} />
      <text class="name" x={14} y={isPlain ? 38 : 23}>
        {name}
      </text>
      <text class="lag" x={14} y={isPlain ? 56 : 40}>
        {fitted(node.kind === DYNAMIC_TABLE ? node.home : `${node.kind} in ${node.home}`, width - 28, "12.5px")}
      </text>
      {!isPlain && (
        <>
          <circle class={node.refreshing ? "dot busy" : "dot"} cx={width - 18} cy={19} r={4} />
          <text class="state" x={14} y={59}>
            {labelOf(node)}
          </text>
          <text class="lag" x={14} y={77}>
            {lagText(node)}
          </text>
        </>
      )}
      {node.targetLag !== undefined && (
        <>
          <rect class="track" x={width - 74} y={53} width={60} height={4} rx={2} />
          <rect class="used" x={width - 74} y={53} width={60 * share} height={4} rx={2} />
        </>
      )}
    </>
  );
}

function Label({ name, node }: { node: Node; name?: string }) {
  return (
    <>
      <rect class="box" width={LABELS.width} height={LABELS.height} rx={cornerOf(node, 5)} />
      <text class="name" x={8} y={17}>
        {name}
      </text>
    </>
  );
}

interface Props {
  nodes: Map<string, Node>;
  flow: Flow;
  focus?: string;
  /** Those that a search has found; the others fade. */
  found?: Set<string>;
  /** The best of those, to which the drawing moves. */
  match?: string;
}

export function Canvas({ nodes, flow, focus, found, match }: Props) {
  const svg = useRef<SVGSVGElement>(null);
  const stage = useRef<SVGGElement>(null);
  /** Once the user has moved or zoomed the drawing, a new table no longer fits it anew. */
  const isMoved = useRef(false);
  const many = nodes.size > MOST_CARDS;
  const names = many
    ? fittedNames([...nodes.values()], LABELS.width - 16, "500 14.5px")
    : fittedNames([...nodes.values()], CARDS.width - 44, "600 14px");
  const [pointed, setPointed] = useState<string>();
  // As text, so that the layout stays while only states and lags change.
  const structure = JSON.stringify(
    [...nodes.keys()].sort().map((id) => [id, nodes.get(id)?.inputs.filter((input) => nodes.has(input))]),
  );
  const layout = useMemo(() => layOut(JSON.parse(structure) as Structure, many ? LABELS : CARDS), [structure, many]);
  const behaviour = useMemo(
    () =>
      zoom<SVGSVGElement, unknown>()
        .scaleExtent([SMALLEST, 2])
        .on("zoom", (event: D3ZoomEvent<SVGSVGElement, unknown>) => {
          if (event.sourceEvent) isMoved.current = true;
          stage.current?.setAttribute("transform", event.transform.toString());
        }),
    [],
  );

  const fit = useCallback(
    (least: number) => {
      if (!svg.current) return;
      const { clientWidth: width, clientHeight: height } = svg.current;
      const scale = Math.max(
        least,
        Math.min(1.1, (width - 2 * MARGIN) / layout.width, (height - 2 * MARGIN) / layout.height),
      );
      const start = (room: number, size: number) => Math.max(MARGIN, (room - scale * size) / 2);
      behaviour.transform(
        select(svg.current),
        zoomIdentity.translate(start(width, layout.width), start(height, layout.height)).scale(scale),
      );
    },
    [behaviour, layout],
  );
  useEffect(() => {
    isMoved.current = false;
  }, [focus]);
  const { x: matchX, y: matchY } = layout.places.get(match ?? "") ?? {};
  useEffect(() => {
    if (!svg.current || matchX === undefined || matchY === undefined) return;
    isMoved.current = true;
    behaviour.translateTo(select(svg.current), matchX + LABELS.width / 2, matchY);
  }, [behaviour, matchX, matchY]);
  useEffect(() => {
    if (!svg.current) return;
    select(svg.current).call(behaviour);
    const observer = new ResizeObserver(() => isMoved.current || fit(READABLE));
    observer.observe(svg.current);
    return () => observer.disconnect();
  }, [behaviour, fit]);

  const scale = (factor: number) => {
    isMoved.current = true;
    if (svg.current) behaviour.scaleBy(select(svg.current), factor);
  };
  const move = (x: number, y: number) => {
    isMoved.current = true;
    if (svg.current) behaviour.translateBy(select(svg.current), x * STEP, y * STEP);
  };
  const keys: Partial<Record<string, () => unknown>> = {
    ArrowLeft: () => move(1, 0),
    ArrowRight: () => move(-1, 0),
    ArrowUp: () => move(0, 1),
    ArrowDown: () => move(0, -1),
    "+": () => scale(1.4),
    "=": () => scale(1.4),
    "-": () => scale(1 / 1.4),
    "0": () => fit(SMALLEST),
  };
  const press = (event: KeyboardEvent) => {
    const action = event.ctrlKey || event.metaKey || event.altKey ? undefined : keys[event.key];
    if (action) event.preventDefault();
    action?.();
  };

  return (
    <div class="canvas">
      <svg
        ref={svg}
        class={many ? "many" : undefined}
        tabindex={0}
        role="group"
        aria-label="The pipeline. Arrows move it, plus and minus zoom, and 0 fits it."
        onKeyDown={press}
      >
        <marker
          id="arrow"
          viewBox="0 0 8 8"
          refX={8}
          refY={4}
          markerWidth={8}
          markerHeight={8}
          markerUnits="userSpaceOnUse"
          orient="auto"
        >
          <path d="M0,0.5 8,4 0,7.5z" />
        </marker>
        <g ref={stage}>
          {layout.edges.map(({ from, to, points }, i) => {
            const [input, reader] = [nodes.get(from), nodes.get(to)];
            const look = `${from === pointed || to === pointed ? "pointed" : ""} ${found ? "faded" : ""}`;
            const rate = input && reader ? flow.between(input, reader) : 0;
            return <Edge key={i} points={points} rate={rate} look={look} hasText={!many} />;
          })}
          {[...layout.places].map(([id, place]) => {
            const node = nodes.get(id);
            return (
              node && (
                <a
                  key={id}
                  href={linkTo(node)}
                  {...OUT_OF_TAB_ORDER}
                  data-table={id}
                  onMouseEnter={() => setPointed(id)}
                  onMouseLeave={() => setPointed(undefined)}
                >
                  <g
                    class={`node ${node.state} ${id === focus ? "focused" : ""} ${found && !found.has(id) ? "faded" : ""}`}
                    transform={`translate(${place.x},${place.y})`}
                  >
                    <title>{`${node.kind} ${node.qualifiedName}\n${labelOf(node)} ${lagText(node)}`}</title>
                    {many ? <Label node={node} name={names.get(id)} /> : <Card node={node} name={names.get(id)} />}
                  </g>
                </a>
              )
            );
          })}
        </g>
      </svg>
      <div class="zoom">
        <button onClick={() => scale(1.4)} aria-label="Zoom in">
          +
        </button>
        <button onClick={() => scale(1 / 1.4)} aria-label="Zoom out">
          −
        </button>
        <button onClick={() => fit(SMALLEST)}>Fit</button>
      </div>
    </div>
  );
}
