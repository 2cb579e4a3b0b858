// A user's worksheets. The server keeps them, and nothing of them is left in the browser's storage.
import { asError, FirnError } from "../api/http";
import { type Context, NO_CONTEXT, randomId, type Session } from "../api/session";

const PATH = "/console/worksheets";
const CHANGED_ELSEWHERE = "390409";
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

export class Sheets {
  all: Sheet[] = [];
  current: Sheet;
  /** Why the last save failed. It is tried again by itself. */
  error?: Error;
  onChange = () => {};
  private unsaved = new Set<Sheet>();
  private saving = Promise.resolve();
  private timer?: number;

  constructor(
    private session: Session,
    stored: Sheet[],
  ) {
    this.all = stored;
    this.current = [...stored].sort((a, b) => b.changed - a.changed)[0] ?? this.add();
  }

  /** `earlier` is what the tab had when its last session ended. It is kept only for the same user. */
  static async open(session: Session, earlier?: Sheets): Promise<Sheets> {
    const stored = await session.fetch<Sheet[]>(PATH);
    if (earlier?.session.user.toUpperCase() !== session.user.toUpperCase()) return new Sheets(session, stored);
    earlier.session = session;
    // A server without a data directory has lost them all.
    const lost = earlier.all.filter(({ id, revision }) => revision > 0 && !stored.some((each) => each.id === id));
    if (stored.length === 0) lost.forEach((sheet) => earlier.unsaved.add(sheet));
    void earlier.save();
    return earlier;
  }

  get isSaved(): boolean {
    return this.unsaved.size === 0;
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
    this.unsaved.add(Object.assign(this.current, change, { changed: Date.now() }));
    this.saveAfter(SAVE_AFTER_MS);
    this.onChange();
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
    return (this.saving = this.saving.then(async () => {
      try {
        for (const sheet of this.unsaved) await this.saveOne(sheet);
        this.error = undefined;
      } catch (thrown) {
        this.error = asError(thrown);
        this.saveAfter(SAVE_AGAIN_AFTER_MS);
      }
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
