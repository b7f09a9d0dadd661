import { clauseWords, reserved } from "./words";

/** A piece of a statement. Plain strings never get into one unquoted. */
export class Sql {
  constructor(readonly text: string) {}
}

type Part = Sql | string | number | bigint | null;

function spell(part: Part): string {
  if (part instanceof Sql) return part.text;
  if (typeof part === "string") return `'${part.replace(/[\\']/g, "$&$&").replaceAll("\0", "\\0")}'`;
  return part === null ? "NULL" : String(part);
}

/** Builds a statement in which every string is a literal. */
export const sql = (fixed: TemplateStringsArray, ...parts: Part[]) =>
  new Sql(parts.reduce<string>((text, part, i) => text + spell(part) + fixed[i + 1], fixed[0] ?? ""));

export const name = (...path: string[]) => new Sql(path.map((part) => "`" + part.replaceAll("`", "``") + "`").join("."));

export const list = (parts: Part[], separator = ", ") => new Sql(parts.map(spell).join(separator));

/** SQL that the user wrote as SQL. It may end in a comment, hence the line break. */
export const written = (text: string) => new Sql(text + "\n");

const needsQuotes = new Set([...reserved, ...clauseWords]);

/** A name for the editor, where backquotes would be clutter unless they are needed. */
export const readableName = (text: string) =>
  /^[a-z_]\w*$/i.test(text) && !needsQuotes.has(text.toUpperCase()) ? text : name(text).text;

/** A number as it was typed, which keeps all its digits. */
export const numeral = (text: string) => (/^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i.test(text) ? new Sql(text) : undefined);
