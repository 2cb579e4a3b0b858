import type { ComponentChildren } from "preact";

import { DYNAMIC_TABLE, labelOf, type Node, type Pipeline, readersOf } from "../api/pipeline";
import { Badge } from "./parts";
import { link, linkTo } from "./route";

function Neighbours({ label, ids, pipeline }: { label: string; ids: string[]; pipeline: Pipeline }) {
  const nodes = ids.flatMap((id) => pipeline.nodes.get(id) ?? []);
  return nodes.length === 0 ? null : (
    <span>
      {label}{" "}
      {nodes.map((node) => (
        <a key={node.id} class={`badge ${node.state}`} title={`${node.kind} ${node.qualifiedName}`} href={linkTo(node)}>
          {node.name}
          {node.state === "dropped" && " (dropped)"}
        </a>
      ))}
    </span>
  );
}

/** The top of a table's or a job's page: its name, its state and its neighbours, beside its actions. */
export function Heading({
  pipeline,
  node,
  children,
}: {
  pipeline: Pipeline;
  node: Node;
  children?: ComponentChildren;
}) {
  const isTable = node.kind === DYNAMIC_TABLE;
  return (
    <div class="heading">
      <div>
        <p class="hint">{isTable ? node.home : `${node.kind} in ${node.home}`}</p>
        <h1>
          {node.name} <Badge state={node.state} label={labelOf(node)} />
        </h1>
        <p class="neighbours">
          <Neighbours label={isTable ? "Reads" : "Follows"} ids={node.inputs} pipeline={pipeline} />
          <Neighbours label="Feeds" ids={readersOf(pipeline, node.id)} pipeline={pipeline} />
          <a href={link("graph", node.id)}>Show lineage</a>
        </p>
      </div>
      {children}
    </div>
  );
}
