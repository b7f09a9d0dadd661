import {
  acceptCompletion,
  type Completion,
  type CompletionContext,
  type CompletionResult,
  completionStatus,
  selectedCompletion,
  setSelectedCompletion,
} from "@codemirror/autocomplete";
import { syntaxTree } from "@codemirror/language";
import type { EditorView } from "@codemirror/view";
import { type Field, sameName } from "../data/catalog";
import { name, readableName } from "../data/sql";
import { functions, keywords, strategies } from "../data/words";
import { durations } from "./language";

const fixedWords: Completion[] = [
  ...[...keywords, ...strategies, ...durations].map((label) => ({ label, boost: -2 })),
  ...functions.map((label) => ({ label, detail: "function", boost: -3 })),
];

const escaped = (text: string) => text.replace(/[^\p{L}\p{N}_]/gu, (c) => `\\u{${c.codePointAt(0)!.toString(16)}}`);

/** The tables that the text names, or those of them that a variable stands for. */
function ownersIn(text: string, tables: string[], variable?: string): string[] {
  const isIn = (part: string) => (table: string) => new RegExp(`(?<![\\w.])${escaped(table)}(?!\\w)`, "iu").test(part);
  const owners = tables.filter(isIn(text));
  if (!variable) return owners;
  const declaration = `(ANY\\s*\\([^)]*\\)|\`[^\`]+\`|[\\p{L}\\p{N}_$]+)\\s*(?:\\+|\\{[^}]*\\})?\\s+(?:AS\\s+)?${escaped(variable)}(?![\\w.])`;
  const declared = Array.from(text.matchAll(new RegExp(declaration, "giu")), (found) => found[1]).join(" ");
  const own = owners.filter((table) => isIn(declared)(table) || sameName(table, variable));
  return own.length > 0 ? own : owners;
}

/** Takes the place of the backquote before the word, and of the one that the editor has put after it. */
function applyInQuotes(view: EditorView, { label }: Completion, from: number, to: number) {
  const end = view.state.sliceDoc(to, to + 1) === "`" ? to + 1 : to;
  const insert = name(label).text;
  view.dispatch({ changes: { from: from - 1, to: end, insert }, selection: { anchor: from - 1 + insert.length } });
}

/** Completes streams, the columns of those that the text names, and after a variable and a dot, that variable's. */
export function complete(context: CompletionContext, fields: Field[]): CompletionResult | null {
  const token = syntaxTree(context.state).resolveInner(context.pos, -1);
  const quoted = token.name === "variableName" ? context.state.sliceDoc(token.from, context.pos) : undefined;
  if (token.name === "comment" || token.name === "string" || (quoted && !/^`[^`]*$/.test(quoted))) return null;
  const word = context.matchBefore(/[\p{L}\p{N}_$]*/u)!;
  const start = quoted ? token.from : word.from;
  const variable = /([\p{L}\p{N}_$]+)(\[[^\]]*\])?\.$/u.exec(context.state.sliceDoc(Math.max(0, start - 200), start))?.[1];
  if (!variable && !quoted && !context.explicit && !/^\D/.test(word.text)) return null;

  const tables = [...new Set(fields.map((field) => field.table))];
  const owners = ownersIn(context.state.doc.toString(), tables, variable);
  const named = (label: string) => ({ label, apply: quoted ? applyInQuotes : readableName(label) });
  const columns = fields
    .filter((field) => owners.includes(field.table))
    .map((field) => ({ ...named(field.name), detail: field.type, boost: field.name[0] === "_" ? -1 : 1 }));
  const names = variable ? columns : [...columns, ...tables.map(named)];
  if (quoted) return { from: start + 1, options: names };
  return { from: start, options: variable ? names : [...names, ...fixedWords], validFor: /^[\p{L}\p{N}_$]*$/u };
}

/** Nothing is chosen at first, so that Enter still ends a line. This takes the first offer in that case. */
export function takeCompletion(view: EditorView): boolean {
  if (completionStatus(view.state) === "active" && !selectedCompletion(view.state))
    view.dispatch({ effects: setSelectedCompletion(0) });
  return acceptCompletion(view);
}
