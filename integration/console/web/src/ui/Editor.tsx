import { acceptCompletion, autocompletion, closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, linter, setDiagnostics } from "@codemirror/lint";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { classHighlighter, highlightCode } from "@lezer/highlight";
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { ServerError } from "../data/api";
import type { Field } from "../data/catalog";
import { completion, language } from "./language";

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

/** Marks the word that an error's line and column point at, or else the first line of its statement. */
function diagnosticOf(text: string, { message, statement }: ServerError): Diagnostic {
  const lines = text.slice(statement.from, statement.to).split("\n");
  const place = /^line (\d+), column (\d+), (?:at the end|near ".{0,24}?"): (.*)/su.exec(message);
  const line = place && lines[Number(place[1]) - 1];
  if (!place || typeof line !== "string")
    return { severity: "error", message, from: statement.from, to: statement.from + lines[0]!.length };
  // The server counts characters, and the editor UTF-16 units.
  const before = [...lines.slice(0, Number(place[1]) - 1), [...line].slice(0, Number(place[2]) - 1).join("")].join("\n");
  const at = statement.from + before.length;
  const word = /^(`[^`\n]*`|[\p{L}\p{N}_$.]+|\S)/u.exec(text.slice(at, statement.to))?.[0];
  const from = word ? at : Math.max(0, text.slice(0, at).trimEnd().length - 1);
  return { severity: "error", message: place[3]!, from, to: Math.min(text.length, from + (word?.length ?? 1)) };
}

type Props = {
  /** The text to start with. */
  initial: string;
  fields: Field[];
  /** The error of the last run of a text. */
  failure?: { text: string; error: ServerError };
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
      const error = mistake ?? (failure?.text === text ? failure.error : undefined);
      return error ? [diagnosticOf(text, error)] : [];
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
          { key: "Tab", run: acceptCompletion },
          ...closeBracketsKeymap,
          ...defaultKeymap,
          ...historyKeymap,
        ]),
        [language, syntaxHighlighting(classHighlighter), bracketMatching(), closeBrackets(), history(), lineNumbers()],
        placeholder("EVENT SEQ(A a, B b) WHERE [id] WITHIN 5 MINUTES"),
        autocompletion({ override: [completion(() => latest.current.fields)], icons: false }),
        linter(lint, { delay: 500 }),
      ],
    });
    view.current = editor;
    editor.focus();
    return () => editor.destroy();
  }, []);
  useEffect(() => {
    const [editor, { failure }] = [view.current!, props];
    if (failure?.text === editor.state.doc.toString())
      editor.dispatch(setDiagnostics(editor.state, [diagnosticOf(failure.text, failure.error)]));
  }, [props.failure]);
  return <div ref={parent} class="editor" />;
}
