import { autocompletion, closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, linter, setDiagnostics } from "@codemirror/lint";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { classHighlighter, highlightCode } from "@lezer/highlight";
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { Field } from "../data/catalog";
import type { ServerError } from "../data/errors";
import { complete, takeCompletion } from "./completion";
import { blanked, language } from "./language";

/** Highlighted text that cannot be edited. */
export function Code({ children: text, block }: { children: string; block?: boolean }) {
  const pieces = useMemo(() => {
    const pieces: ComponentChildren[] = [];
    const add = (piece: string, classes?: string) => pieces.push(classes ? <span class={classes}>{piece}</span> : piece);
    highlightCode(text, language.parser.parse(text), classHighlighter, add, () => add("\n"));
    return pieces;
  }, [text]);
  return block ? <pre class="code">{pieces}</pre> : <code>{pieces}</code>;
}

/** Where an error with no place of its own points: at the first name that it quotes, or else at its statement's first line. */
function guessPlace({ message, script, statement }: ServerError): { from: number; to: number } {
  const text = blanked(script.slice(statement.from, statement.to));
  const quoted = /[`']([\p{L}\p{N}_$]+)[`']/u.exec(message)?.[1]?.replaceAll("$", "\\$");
  const found = (quoted && new RegExp(`(?<![\\w$])${quoted}(?![\\w$])`, "iu").exec(text)) || /\S.*/.exec(text);
  const from = statement.from + (found?.index ?? 0);
  return { from, to: from + (found?.[0].length ?? 0) };
}

/** Marks the word that an error points at. */
function diagnosticOf(error: ServerError): Diagnostic {
  const { message, script, statement, at } = error;
  if (at === undefined) return { severity: "error", message, ...guessPlace(error) };
  const word = /^(`[^`\n]*`|[\p{L}\p{N}_$.]+|\S)/u.exec(script.slice(at, statement.to))?.[0];
  const from = word ? at : Math.max(0, script.slice(0, at).trimEnd().length - 1);
  return { severity: "error", message, from, to: Math.min(script.length, from + (word?.length ?? 1)) };
}

type Props = {
  /** The text to start with. */
  initial: string;
  fields: Field[];
  /** The error of the last run. */
  failure?: ServerError;
  check: (text: string) => Promise<ServerError | undefined>;
  onChange: (text: string) => void;
  onRun: () => void;
};

export function Editor(props: Props) {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const latest = useRef(props);
  latest.current = props;
  useLayoutEffect(() => {
    async function lint({ state }: EditorView) {
      const text = state.doc.toString();
      const mistake = await latest.current.check(text);
      // A run may have failed during the check.
      const { failure } = latest.current;
      const error = mistake ?? (failure?.script === text ? failure : undefined);
      return error ? [diagnosticOf(error)] : [];
    }
    const run = () => (latest.current.onRun(), true);
    const editor = new EditorView({
      doc: props.initial,
      selection: { anchor: props.initial.replaceAll("\r\n", "\n").length },
      parent: parent.current!,
      extensions: [
        EditorView.cspNonce.of(document.querySelector<HTMLElement>("meta[name=style-nonce]")?.nonce ?? ""),
        EditorView.contentAttributes.of({ "aria-label": "Query" }),
        EditorView.lineWrapping,
        EditorView.updateListener.of((update) => update.docChanged && latest.current.onChange(update.state.doc.toString())),
        // Tab takes a completion, and otherwise leaves the editor.
        keymap.of([
          { key: "Mod-Enter", run },
          { key: "Tab", run: takeCompletion },
          ...closeBracketsKeymap,
          ...defaultKeymap,
          ...historyKeymap,
        ]),
        [language, syntaxHighlighting(classHighlighter), bracketMatching(), closeBrackets(), history(), lineNumbers()],
        placeholder("EVENT SEQ(A a, B b) WHERE [id] WITHIN 5 MINUTES"),
        autocompletion({ override: [(context) => complete(context, latest.current.fields)], icons: false, selectOnOpen: false }),
        linter(lint, { delay: 500 }),
      ],
    });
    view.current = editor;
    editor.focus();
    return () => editor.destroy();
  }, []);
  useEffect(() => {
    const [editor, { failure }] = [view.current!, props];
    if (failure?.script === editor.state.doc.toString()) editor.dispatch(setDiagnostics(editor.state, [diagnosticOf(failure)]));
  }, [props.failure]);
  return <div ref={parent} class="editor" />;
}
