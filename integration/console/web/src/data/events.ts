import { type Client, ServerError } from "./api";
import { list, name, Sql, sql } from "./sql";

type Value = Sql | string;
type TypedEvent = { line: number; insert: Sql };

const opening = /\s*(?:`((?:[^`]|``)+)`|([\p{L}\p{N}_$]+))\s*\(/uy;
const item = /\s*(?:'((?:[^']|'')*)'|"((?:[^"]|"")*)"|(now\(\d?\)|[^\s,()'"][^,()]*))\s*([,)])/iy;
const closing = /[\s,;]*((--|#).*)?/y;
const constant = /^([-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|null|true|false|default|now\(\d?\))$/i;

/** Reads events such as A(1, 100, 'text'). A value that is no number or keyword is text, with or without quotes. */
export function parseEvents(text: string): TypedEvent[] {
  return text.split(/\r?\n/).flatMap((line, index) => {
    let at = 0;
    const take = (pattern: RegExp, expected = "") => {
      pattern.lastIndex = at;
      const found = pattern.exec(line);
      if (!found) throw new Error(`Line ${index + 1}, column ${at + 1}: expected ${expected}, as in A(1, 100, 'text').`);
      at = pattern.lastIndex;
      return found;
    };
    const events: TypedEvent[] = [];
    for (take(closing); at < line.length; take(closing)) {
      const [, quoted, plain] = take(opening, "a stream's name and a parenthesis");
      const values: Value[] = [];
      for (let more = true; more;) {
        const [, single, double, bare = "", end] = take(item, "a value and then a comma or a parenthesis");
        const word = bare.trim();
        values.push(
          single?.replaceAll("''", "'") ?? double?.replaceAll('""', '"') ?? (constant.test(word) ? new Sql(word) : word),
        );
        more = end === ",";
      }
      events.push({
        line: index + 1,
        insert: sql`INSERT INTO ${name(plain ?? quoted!.replaceAll("``", "`"))} VALUES (${list(values)})`,
      });
    }
    return events;
  });
}

/** Sends all of the events or none, and returns the warnings. */
export async function sendEvents(client: Client, events: TypedEvent[]): Promise<string[]> {
  const statements = [sql`START TRANSACTION`, ...events.map((event) => event.insert), sql`COMMIT`];
  try {
    return await client.change(list(statements, ";"));
  } catch (error) {
    if (!(error instanceof ServerError)) throw error;
    let from = 0;
    const failed = events[statements.findIndex(({ text }) => (from += text.length + 1) > error.statement.from) - 1];
    throw new Error(`${failed ? `Line ${failed.line}: ` : ""}${error.message}. Nothing was sent.`);
  }
}
