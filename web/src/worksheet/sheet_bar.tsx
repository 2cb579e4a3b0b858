import { useRef, useState } from "preact/hooks";

import { asError } from "../api/http";
import { download } from "../ui/download";
import { Choice, Problem } from "../ui/parts";
import { oncePerPress } from "../ui/presses";
import type { Sheet, Sheets } from "./sheets";

/** Editors on Windows save UTF-16 with a byte-order mark. Anything else must be UTF-8. */
async function textOf(file: File): Promise<string> {
  const bytes = new Uint8Array(await file.arrayBuffer());
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.slice(0, 2).join()] ?? "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes).replace(/\r\n?/g, "\n");
  } catch {
    throw new Error(`${file.name} is not UTF-8 text. Save it as UTF-8, and open it again.`);
  }
}

interface Props {
  sheets: Sheets;
  /** While a statement runs, the session cannot take another worksheet's role and schema. */
  isLocked: boolean;
  onChoose: (sheet: Sheet) => void;
}

/** Chooses, names, adds and deletes worksheets, and moves them to and from files. */
export function SheetBar({ sheets, isLocked, onChoose }: Props) {
  const picker = useRef<HTMLInputElement>(null);
  const [doomed, setDoomed] = useState<Sheet>();
  const [error, setError] = useState<Error>();
  const { current } = sheets;
  const attempt = (action: () => Promise<unknown>) =>
    void action().then(
      () => setError(undefined),
      (thrown) => setError(asError(thrown)),
    );
  const open = async (input: HTMLInputElement) => {
    const files = [...(input.files ?? [])];
    input.value = "";
    for (const file of files) sheets.add(file.name.replace(/\.sql$/i, ""), await textOf(file));
  };
  const remove = async () => {
    await sheets.removeCurrent();
    onChoose(sheets.current);
  };
  const problem = error ?? sheets.error;
  return (
    <>
      <div class="toolbar sheets">
        <Choice
          label="Worksheet"
          value={current.id}
          disabled={isLocked}
          options={sheets.all.map(({ id, name }) => [id, name])}
          onChange={(id) => onChoose(sheets.all.find((sheet) => sheet.id === id) ?? current)}
        />
        <input
          aria-label="Its name"
          value={current.name}
          maxLength={100}
          onInput={(event) => sheets.change({ name: event.currentTarget.value })}
        />
        <span class="hint">{sheets.error ? "Not saved" : sheets.isSaved ? "Saved" : "Saving…"}</span>
        <div class="actions end">
          <button onClick={() => sheets.add()}>New</button>
          <button onClick={() => picker.current?.click()}>Open a file</button>
          <button onClick={() => download(`${current.name}.sql`, "application/sql", [current.text])}>
            Save as a file
          </button>
          {doomed === current && !isLocked ? (
            <button {...oncePerPress(() => attempt(remove))} onBlur={() => setDoomed(undefined)}>
              Delete for good
            </button>
          ) : (
            <button disabled={isLocked} onClick={() => setDoomed(current)}>
              Delete
            </button>
          )}
        </div>
        <input
          ref={picker}
          type="file"
          accept=".sql,.txt"
          multiple
          hidden
          onChange={({ currentTarget }) => attempt(() => open(currentTarget))}
        />
      </div>
      {problem && <Problem error={problem} />}
    </>
  );
}
