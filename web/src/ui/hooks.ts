import { useCallback, useEffect, useRef, useState } from "preact/hooks";

import { asError } from "../api/http";

const LONGEST_WAIT_MS = 4000;

export interface Fetched<T> {
  /** The last that arrived, even if a later attempt has failed. */
  value?: T;
  error?: Error;
  /** If the value could not be renewed in time, this is when it arrived, in seconds since 1970. */
  staleSince?: number;
  reload: () => void;
}

/** Calls `load` whenever it changes, and again so many seconds after each reply while the tab is in view. */
export function useFetched<T>(load: () => Promise<T>, seconds?: number): Fetched<T> {
  const [state, setState] = useState<{
    from?: unknown;
    value?: T;
    error?: Error;
    arrived?: number;
    isOverdue?: boolean;
  }>({});
  const [round, setRound] = useState(0);
  useEffect(() => {
    let current = true;
    let timer: number | undefined;
    const later = () => {
      if (current && seconds) timer = setTimeout(() => (document.hidden ? later() : void attempt()), seconds * 1000);
    };
    const attempt = async () => {
      const overdue = setTimeout(() => current && setState((old) => ({ ...old, isOverdue: true })), LONGEST_WAIT_MS);
      try {
        const value = await load();
        if (current) setState({ from: load, value, arrived: Date.now() / 1000 });
      } catch (thrown) {
        if (current) setState((old) => ({ ...(old.from === load && old), from: load, error: asError(thrown) }));
      }
      clearTimeout(overdue);
      later();
    };
    void attempt();
    return () => {
      current = false;
      clearTimeout(timer);
    };
  }, [load, seconds, round]);
  const reload = useCallback(() => setRound((old) => old + 1), []);
  const staleSince = (state.error ?? state.isOverdue) ? state.arrived : undefined;
  return state.from === load ? { value: state.value, error: state.error, staleSince, reload } : { reload };
}

/** For a library's callback, which outlives the render that set it up. */
export function useLatest<T>(value: T): { readonly current: T } {
  const latest = useRef(value);
  latest.current = value;
  return latest;
}
