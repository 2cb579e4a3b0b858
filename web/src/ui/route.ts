import { useLayoutEffect, useState } from "preact/hooks";

import { DYNAMIC_TABLE, JOB_KINDS, type Node } from "../api/pipeline";

/** `#/page` or `#/page/subject`. */
export interface Route {
  page: string;
  subject?: string;
}

export function link(page: "graph" | "table" | "object" | "worksheet" | "usage", subject?: string): string {
  return subject === undefined ? `#/${page}` : `#/${page}/${encodeURIComponent(subject)}`;
}

/** A plain table or a view has no page, and leads to its lineage. */
export function linkTo({ id, kind }: Node): string {
  if (kind === DYNAMIC_TABLE) return link("table", id);
  return link(kind === "Stream" || JOB_KINDS.includes(kind) ? "object" : "graph", id);
}

function current(): Route {
  const [, page, subject] = location.hash.split("/");
  try {
    return { page: page || "graph", subject: subject ? decodeURIComponent(subject) : undefined };
  } catch {
    return { page: "graph" };
  }
}

export function useRoute(): Route {
  const [route, setRoute] = useState(current);
  useLayoutEffect(() => {
    const follow = () => setRoute(current());
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return route;
}
