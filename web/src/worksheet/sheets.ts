// A user's worksheets. The server keeps them, and none of their text is left in the browser's storage.
import { asError, FirnError } from "../api/http";
import { type Context, NO_CONTEXT, outlivesTab, randomId, type Session } from "../api/session";

const PATH = "/console/worksheets";
const CHANGED_ELSEWHERE = "390409";
const CURRENT_KEY = "firn.worksheet";
const SAVE_AFTER_MS = 300;
const SAVE_AGAIN_AFTER_MS = 3000;

export interface Sheet {
  id: string;
  /** How often it has been saved. */
  revision: number;
  name: string;
  text: string;
  context: Context;
  /** When it was last changed, in milliseconds since 1970. */
  changed: number;
}

interface Stored {
  /** It differs for a new user who has a dropped one's name. */
  owner: string;
  sheets: Sheet[];
}

export class Sheets {
  all: Sheet[] = [];
  /** Why the last save failed. It is tried again by itself. */
  error?: Error;
  /** Whether the tab had the current one open before it was loaded, so that its session has that context already. */
  readonly wasOpen: boolean;
  onChange = () => {};
  private unsaved = new Set<Sheet>();
  private saving = Promise.resolve();
  private isSending = false;
  private timer?: number;
  private chosen: Sheet;
  private owner: string;

  constructor(
    private session: Session,
    { owner, sheets }: Stored,
  ) {
    this.owner = owner;
    this.all = sheets;
    const before = sessionStorage.getItem(CURRENT_KEY);
    this.chosen =
      sheets.find(({ id }) => id === before) ?? sheets.toSorted((a, b) => b.changed - a.changed)[0] ?? this.add();
    this.wasOpen = this.chosen.id === before;
    this.current = this.chosen;
  }

  /** `earlier` is what the tab had when its last session ended. It is kept only for the same user. */
  static async open(session: Session, earlier?: Sheets): Promise<Sheets> {
    const stored = await session.fetch<Stored>(PATH);
    if (earlier?.owner !== stored.owner) return new Sheets(session, stored);
    earlier.session = session;
    // A server without a data directory has lost them all.
    if (stored.sheets.length === 0) earlier.all.filter(({ text }) => text).forEach((each) => earlier.unsaved.add(each));
    void earlier.save();
    return earlier;
  }

  get current(): Sheet {
    return this.chosen;
  }

  set current(sheet: Sheet) {
    this.chosen = sheet;
    sessionStorage.setItem(CURRENT_KEY, sheet.id);
  }

  get isSaved(): boolean {
    return this.unsaved.size === 0;
  }

  /** Whether all is saved, or will be by a request that outlives the tab. */
  get isSafeToLeave(): boolean {
    const [first, ...more] = this.unsaved;
    return !first || (more.length === 0 && !this.error && !this.isSending && outlivesTab(JSON.stringify(first)));
  }

  /** An empty one is stored only once it is changed. */
  add(name = "Untitled", text = ""): Sheet {
    const context = this.session.isNew ? NO_CONTEXT : this.session.context;
    this.current = { id: randomId(), revision: 0, name: this.freeName(name), text, context, changed: Date.now() };
    this.all.push(this.current);
    if (text) this.change({});
    this.onChange();
    return this.current;
  }

  /** Changes the current one. */
  change(change: Partial<Pick<Sheet, "name" | "text" | "context">>): void {
    if (this.current.context.role === null) this.current.context = this.session.context;
    this.unsaved.add(Object.assign(this.current, change, { changed: Date.now() }));
    // Further keys do not put the save off, so that little waits for the tab to close.
    if (this.timer === undefined) this.saveAfter(SAVE_AFTER_MS);
    this.onChange();
  }

  /** Saves with the current one what an action in the worksheet has changed of the session's context, and no more. */
  noteContext(before: Context, after: Context): void {
    const kinds = (Object.keys(after) as (keyof Context)[]).filter((kind) => before[kind] !== after[kind]);
    if (kinds.length === 0) return;
    const context = { ...this.current.context, ...Object.fromEntries(kinds.map((kind) => [kind, after[kind]])) };
    if (this.current.text) this.change({ context });
    this.current.context = context;
  }

  async removeCurrent(): Promise<void> {
    const sheet = this.current;
    await this.save();
    await this.session.fetch(PATH, JSON.stringify({ id: sheet.id, revision: sheet.revision + 1 }));
    this.unsaved.delete(sheet);
    this.all = this.all.filter((each) => each !== sheet);
    this.current = this.all.at(-1) ?? this.add();
    this.onChange();
  }

  /** Saves go one after another, since each needs the revision of the last. It never rejects. */
  save(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    return (this.saving = this.saving.then(async () => {
      let error: Error | undefined;
      this.isSending = true;
      // One that is refused must not hold up the others.
      for (const sheet of this.unsaved)
        await this.saveOne(sheet).catch(
          (thrown) => (error = new Error(`${sheet.name} is not saved. ${asError(thrown).message}`)),
        );
      this.isSending = false;
      this.error = error;
      if (error && !this.session.hasEnded) this.saveAfter(SAVE_AGAIN_AFTER_MS);
      this.onChange();
    }));
  }

  private saveAfter(ms: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.save(), ms);
  }

  private async saveOne(sheet: Sheet): Promise<void> {
    const snapshot = () => JSON.stringify({ ...sheet, revision: sheet.revision + 1 });
    const body = snapshot();
    try {
      await this.session.fetch(PATH, body);
    } catch (thrown) {
      if (!(thrown instanceof FirnError) || thrown.code !== CHANGED_ELSEWHERE) throw thrown;
      // Another tab has saved its own text, so this one becomes a copy and neither is lost.
      Object.assign(sheet, { id: randomId(), revision: 0, name: this.freeName(`${sheet.name} (copy)`) });
      this.current = this.chosen;
      return this.saveOne(sheet);
    }
    const hasChangedSince = body !== snapshot();
    sheet.revision++;
    if (hasChangedSince) return this.saveOne(sheet);
    this.unsaved.delete(sheet);
  }

  private freeName(name: string): string {
    let free = name;
    for (let n = 2; this.all.some((sheet) => sheet.name === free); n++) free = `${name} ${n}`;
    return free;
  }
}
