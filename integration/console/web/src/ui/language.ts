import { StreamLanguage, type StringStream } from "@codemirror/language";
import { units } from "../data/format";
import { functions, keywords, reserved, strategies } from "../data/words";

export const durations = Object.keys(units).flatMap((unit) => [unit + "S", unit]);

const kinds = new Map([
  ...[...reserved, ...keywords].map((word) => [word, "keyword"] as const),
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

/** Puts spaces in place of the comments, and perhaps of what is quoted. */
export function blanked(text: string, alsoQuotes = false): string {
  let [result, done] = ["", 0];
  language.parser.parse(text).iterate({
    enter({ name, from, to }) {
      if (name !== "comment" && !(alsoQuotes && (name === "string" || name === "variableName"))) return;
      [result, done] = [result + text.slice(done, from) + " ".repeat(to - from), to];
    },
  });
  return result + text.slice(done);
}

/** The lines of a text's comments, without their marks. */
export function commentsIn(text: string): string[] {
  const lines: string[] = [];
  language.parser.parse(text).iterate({
    enter({ name, from, to }) {
      if (name === "comment") lines.push(text.slice(from, to).replace(/^\s*(--|#|\/\*+|\*(?!\/))?\s*|\s*(\*+\/)?$/g, ""));
    },
  });
  return lines.filter((line) => line !== "");
}
