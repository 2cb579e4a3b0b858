import {
  acceptCompletion,
  autocompletion,
  closeBrackets,
  closeBracketsKeymap,
  completionKeymap,
  type CompletionSource,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyField, historyKeymap } from "@codemirror/commands";
import type { SQLDialect } from "@codemirror/lang-sql";
import { bracketMatching, syntaxHighlighting } from "@codemirror/language";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { EditorState, Prec } from "@codemirror/state";
import { EditorView, highlightActiveLineGutter, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";

import type { Span } from "./script";

export type Scope = "statement" | "all";

interface Options {
  text: string;
  /** The state in which an earlier editor left the same text. Its selection and what can be undone are taken over. */
  earlier?: EditorState;
  dialect: SQLDialect;
  completions: CompletionSource[];
  run: (scope: Scope) => void;
  onEdit: (text: string) => void;
}

/** Enter always starts a line. Tab takes a completion if one is on offer, and otherwise leaves the editor. */
export class Editor {
  readonly view: EditorView;

  constructor(parent: HTMLElement, { text, earlier, dialect, completions, run, onEdit }: Options) {
    const runs = (scope: Scope) => () => {
      run(scope);
      return true;
    };
    const extensions = [
      // A key that is held down runs a statement once.
      Prec.highest(
        EditorView.domEventHandlers({
          keydown: ({ repeat, key, ctrlKey, metaKey }) => repeat && key === "Enter" && (ctrlKey || metaKey),
        }),
      ),
      keymap.of([
        { key: "Mod-Enter", run: runs("statement"), shift: runs("all") },
        { key: "Tab", run: acceptCompletion },
        ...completionKeymap.filter(({ key }) => key !== "Enter"),
        ...closeBracketsKeymap,
        ...defaultKeymap,
        ...historyKeymap,
        ...searchKeymap,
      ]),
      dialect.language,
      syntaxHighlighting(classHighlighter),
      autocompletion({ override: completions, defaultKeymap: false }),
      lintGutter(),
      lineNumbers(),
      highlightActiveLineGutter(),
      history(),
      bracketMatching(),
      closeBrackets(),
      placeholder("SHOW DYNAMIC TABLES;"),
      EditorView.contentAttributes.of({ "aria-label": "SQL" }),
      EditorView.updateListener.of((update) => {
        if (update.docChanged) onEdit(update.state.doc.toString());
      }),
    ];
    const kept = { history: historyField };
    const state =
      earlier?.doc.toString() === text
        ? EditorState.fromJSON(earlier.toJSON(kept), { extensions }, kept)
        : EditorState.create({ doc: text, extensions });
    this.view = new EditorView({ parent, state });
  }

  mark(fault?: Span & { message: string }): void {
    this.view.dispatch(setDiagnostics(this.view.state, fault ? [{ ...fault, severity: "error" }] : []), {
      effects: fault ? EditorView.scrollIntoView(fault.from) : [],
    });
  }
}
