import type { Completion, CompletionSource } from "@codemirror/autocomplete";
import { StreamLanguage, type StringStream } from "@codemirror/language";
import { type Field, sameName } from "../data/catalog";
import { units } from "../data/format";
import { readableName } from "../data/sql";

const words = (text: string) => text.trim().split(/\s+/);

const keywords = words(`
  ADD ADVANCE AFTER AHEAD ALTER ALWAYS ANALYZE AND ANY AS ASC AT BACKTEST BETWEEN BY CASE COLUMN COMMIT CREATE DATABASE DEFAULT DELAY
  DELETE DESC DESCRIBE DISTINCT DIV DROP DURING ELSE END EVALUATE EVENT EXISTS EXPIRE EXPLAIN FALSE FOR FROM GROUP HAVING IF IN INSERT
  INTERVAL INTO IS JOIN KAFKA KEY LAST LATENESS LEAST LEFT LIKE LIMIT MATCH MAX MISS NEVER NOT NOW NULL OF ON ONCE OR ORDER PARTITION
  PAST PATTERN PATTERNS PAUSE PERCENT PRIMARY REBUILD REPLACE RESUME RETENTION RETURN SELECT SEQ SET SHOW SINK SKIP SOURCE STRATEGY
  STREAM STREAMS SUBSCRIBE SUPPRESS TABLE THE THEN TICK TIME TIMEOUT TIMES TO TRUE TYPE UNION UNIQUE UPDATE USE VALUES VIEW WHEN WHERE
  WITH WITHIN ALL DEFINE EMPTY FINAL MATCH_RECOGNIZE MATCHES MEASURES OMIT ONE PER PERMUTE ROW ROWS RUNNING SUBSET UNMATCHED
  EVERY HOP OPTIONAL REPEAT RESOLVED SESSION TUMBLE UNTIL WINDOW ZONE`);
const strategies = words("skip_till_any_match skip_till_next_match partition_contiguity strict_contiguity");
const functions = words(`
  AT_LEAST_ONCE AT_LEAST_PERCENT AT_LEAST_TIMES AVG AVG_DURING COUNT COUNT_DISTINCT_DURING COUNT_DURING JSON_ARRAYAGG MAX_DURING MIN
  MIN_DURING ON_LAST PERCENT_OF_TIME SUM SUM_DURING CLASSIFIER FIRST MATCH_NUMBER NEXT PREV CIDR_MATCH MEDIAN PERCENTILE
  PERCENTILE_DURING PREVIOUS STDDEV STDDEV_DURING VALUES_DURING WILDCARD`);
const durations = Object.keys(units).flatMap((unit) => [unit + "S", unit]);

const kinds = new Map([
  ...keywords.map((word) => [word, "keyword"] as const),
  ...[...strategies, ...functions].map((word) => [word.toUpperCase(), "typeName"] as const),
  ...durations.map((word) => [word, "number"] as const),
]);

/** What ends the quote or comment that a line stops in. */
type State = { closer: string };

function readToCloser(stream: StringStream, state: State): string {
  const kind = { "*/": "comment", "`": "variableName" }[state.closer] ?? "string";
  while (!stream.eol() && state.closer) {
    if (stream.match(state.closer)) state.closer = "";
    else if (stream.next() === "\\" && kind === "string") stream.next();
  }
  return kind;
}

export const language = StreamLanguage.define<State>({
  startState: () => ({ closer: "" }),
  token(stream, state) {
    if (!state.closer && stream.match(/^(['"`]|\/\*)/)) state.closer = stream.current().replace("/*", "*/");
    if (state.closer) return readToCloser(stream, state);
    if (stream.match(/^(--(\s|$)|#).*/)) return "comment";
    if (stream.match(/^\d+(\.\d+)?(e[-+]?\d+)?\b/i)) return "number";
    if (stream.match(/^\.[\p{L}_][\p{L}\p{N}_$]*/u)) return null;
    if (stream.match(/^[\p{L}\p{N}_$]+/u)) return kinds.get(stream.current().toUpperCase()) ?? null;
    stream.next();
    return null;
  },
  languageData: { commentTokens: { line: "--" }, closeBrackets: { brackets: ["(", "[", "'", "`"] } },
});

const fixedWords: Completion[] = [
  ...[...keywords, ...strategies, ...durations].map((label) => ({ label, boost: -2 })),
  ...functions.map((label) => ({ label, detail: "function", boost: -3 })),
];

const escaped = (text: string) => text.replace(/[^\p{L}\p{N}_]/gu, (c) => `\\u{${c.codePointAt(0)!.toString(16)}}`);

/** Completes streams, the columns of those that the text names, and after a variable and a dot, that variable's. */
export const completion =
  (fields: () => Field[]): CompletionSource =>
  (context) => {
    const word = context.matchBefore(/[\p{L}\p{N}_$]*/u)!;
    const text = context.state.doc.toString();
    const variable = /([\p{L}\p{N}_$]+)(\[[^\]]*\])?\.$/u.exec(text.slice(Math.max(0, word.from - 200), word.from))?.[1];
    if (!variable && !context.explicit && !/^\D/.test(word.text)) return null;

    const tables = [...new Set(fields().map((field) => field.table))];
    const isIn = (part: string) => (table: string) => new RegExp(`(?<![\\w.])${escaped(table)}(?!\\w)`, "iu").test(part);
    let owners = tables.filter(isIn(text));
    if (variable) {
      const declaration = `(ANY\\s*\\([^)]*\\)|\`[^\`]+\`|[\\p{L}\\p{N}_$]+)\\s*(?:\\+|\\{[^}]*\\})?\\s+(?:AS\\s+)?${escaped(variable)}(?![\\w.])`;
      const declared = Array.from(text.matchAll(new RegExp(declaration, "giu")), (found) => found[1]).join(" ");
      const own = owners.filter((table) => isIn(declared)(table) || sameName(table, variable));
      if (own.length > 0) owners = own;
    }
    const columns = fields()
      .filter((field) => owners.includes(field.table))
      .map((field) => ({
        label: field.name,
        apply: readableName(field.name),
        detail: field.type,
        boost: field.name[0] === "_" ? -1 : 1,
      }));
    const streams = tables.map((label) => ({ label, apply: readableName(label) }));
    return {
      from: word.from,
      options: variable ? columns : [...columns, ...streams, ...fixedWords],
      validFor: /^[\p{L}\p{N}_$]*$/u,
    };
  };
