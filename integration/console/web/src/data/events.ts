import type { Client } from "./api";
import { type Field, isWritable, listFields, sameName } from "./catalog";
import { isCancellation, ServerError } from "./errors";
import { list, name, numeral, Sql, sql } from "./sql";

type Value = { text: string; isQuoted: boolean };
type TypedEvent = { line: number; stream: string; values: Value[] };

const opening = /\s*(?:`((?:[^`]|``)+)`|([\p{L}\p{N}_$]+))\s*\(/uy;
const item = /\s*(?:'((?:[^']|'')*)'|"((?:[^"]|"")*)"|(now\(\d?\)|[^\s,()'"][^,()]*))\s*([,)])/iy;
const closing = /[\s,;]*((--|#).*)?/y;

/** Reads events such as A(1, 100, 'text'). */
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
        const [, single, double, bare, end] = take(item, "a value and then a comma or a parenthesis");
        values.push({ text: bare?.trim() ?? single?.replaceAll("''", "'") ?? double!.replaceAll('""', '"'), isQuoted: !bare });
        more = end === ",";
      }
      events.push({ line: index + 1, stream: plain ?? quoted!.replaceAll("``", "`"), values });
    }
    return events;
  });
}

/** Spells what was typed for a column. Only a column of numbers gets a number, so that text keeps its zeros and signs. */
export function valueFor(field: Field | undefined, text: string): Sql | string {
  if (!field || !/^(\w*int|decimal|double|float|bit)\b/.test(field.type)) return text;
  const word = text.trim();
  const value = numeral(word) ?? (/^(true|false|b'[01]+'|0b[01]+)$/i.test(word) ? new Sql(word) : undefined);
  // As text, a BIT column would take the characters' codes.
  if (!value && field.type.startsWith("bit")) throw new Error(`${field.name} takes a number, or bits such as 0b101.`);
  return value ?? text;
}

function insertOf({ line, stream, values }: TypedEvent, fields: Field[]): Sql {
  const isKeyword = ({ text, isQuoted }: Value) => !isQuoted && /^(null|default|now\(\d?\))$/i.test(text);
  try {
    const spelt = values.map((value, i) => (isKeyword(value) ? new Sql(value.text) : valueFor(fields[i], value.text)));
    return sql`INSERT INTO ${name(stream)} VALUES (${list(spelt)})`;
  } catch (error) {
    throw new Error(`Line ${line}: ${(error as Error).message} Nothing was sent.`);
  }
}

/** Sends all of the events or none, and returns the warnings. */
export async function sendEvents(client: Client, events: TypedEvent[]): Promise<string[]> {
  const writable = (await listFields(client)).filter(isWritable);
  const streams = [...new Set(events.map((event) => event.stream))];
  const fields = new Map(streams.map((stream) => [stream, writable.filter((field) => sameName(field.table, stream))]));
  const inserts = events.map((event) => insertOf(event, fields.get(event.stream)!));
  const statements = [sql`START TRANSACTION`, ...inserts, sql`COMMIT`];
  try {
    return await client.change(list(statements, ";"));
  } catch (error) {
    if (!(error instanceof ServerError)) throw error;
    if (isCancellation(error)) throw new Error("Cancelled. Nothing was sent.");
    let from = 0;
    const failed = events[statements.findIndex(({ text }) => (from += text.length + 1) > error.statement.from) - 1];
    throw new Error(`${failed ? `Line ${failed.line}: ` : ""}${error.message}. Nothing was sent.`);
  }
}
