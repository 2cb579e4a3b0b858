// Small pieces that every page uses.
import type { ComponentChildren } from "preact";

import { FirnError } from "../api/http";
import { type Node, STATE_LABELS, type State } from "../api/pipeline";
import { duration, instant } from "./format";
import type { Fetched } from "./hooks";

export function Problem({ error, title }: { error: Error; title?: string }) {
  return (
    <div class="notice failed" role="alert">
      {title && <strong>{title}</strong>}
      <pre>{error instanceof FirnError && error.code ? `${error.code}: ${error.message}` : error.message}</pre>
    </div>
  );
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

/** What has arrived, under the error of the last attempt if that failed. What is out of date says so. */
export function Loaded<T>({ from, children }: { from: Fetched<T>; children: (value: T) => ComponentChildren }) {
  return (
    <>
      {from.error && <Problem error={from.error} />}
      {from.staleSince !== undefined && (
        <p class="notice stale">
          This is as it was at {instant(from.staleSince)}. Firn has not brought it up to date since.
        </p>
      )}
      {from.value === undefined ? !from.error && <p class="loading">Loading…</p> : children(from.value)}
    </>
  );
}

export function Card({
  title,
  aside,
  children,
}: {
  title: string;
  aside?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}

export function Figure({ label, detail, children }: { label: string; detail?: string; children: ComponentChildren }) {
  return (
    <div class="figure">
      <dt>{label}</dt>
      <dd>{children}</dd>
      {detail && <dd class="detail">{detail}</dd>}
    </div>
  );
}

export function Badge({ state, label = STATE_LABELS[state] }: { state: State; label?: string }) {
  return <span class={`badge ${state}`}>{label}</span>;
}

/** A share of its width, from 0 to 1. */
export function Bar({ share }: { share: number }) {
  return (
    <span class="bar" aria-hidden="true">
      <span style={{ width: `${100 * Math.min(1, share || 0)}%` }} />
    </span>
  );
}

interface ChoiceProps {
  label: string;
  value: string;
  options: [value: string, text: string][];
  disabled?: boolean;
  onChange: (value: string) => void;
}

export function Choice({ label, value, options, disabled, onChange }: ChoiceProps) {
  return (
    <label class="choice">
      <span>{label}</span>
      <select
        aria-label={label}
        value={value}
        disabled={disabled}
        onChange={(event) => onChange(event.currentTarget.value)}
      >
        {options.map(([each, text]) => (
          <option key={each} value={each}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

export function lagText({ lag, targetLag }: Node): string {
  if (lag === undefined) return "";
  return targetLag === undefined ? `${duration(lag)} behind` : `${duration(lag)} of ${duration(targetLag)}`;
}
