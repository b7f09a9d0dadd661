import type { Client, Query } from "./api";
import type { Cell, Column } from "./reply";
import { list, name, type Sql, sql } from "./sql";

export type Pattern = Record<"name" | "state" | "matches" | "late_events" | "lag_events" | "version" | "last_match_id", string> &
  Record<"clock" | "open_attempts" | "state_bytes" | "cpu_seconds" | "error" | "waiting_for", Cell>;
export type Stream = Record<"name" | "time_column", string> & Record<"events" | "oldest" | "newest" | "key" | "received", Cell>;
export type Field = Record<"table" | "name" | "type" | "nullable" | "extra", string> & { initial: Cell };

/** Something that a pattern reads or feeds. An indirect one is read by an inner pattern. */
export type Neighbour = { kind: string; schema: string; name: string; indirect?: boolean };
export type Links = { schema: string; name: string; inputs: Neighbour[]; readers: Neighbour[] };

export const listPatterns = (client: Client) => client.records<Pattern>(sql`SHOW PATTERNS`);
export const listStreams = (client: Client) => client.records<Stream>(sql`SHOW STREAMS`);

export const sameName = (a: string, b: string) => a.toLowerCase() === b.toLowerCase();

/** Makes text stand for itself in a pattern for LIKE. */
export const literally = (text: string) => text.replace(/[\\%_]/g, "\\$&");

export async function findPattern(
  client: Client,
  pattern: string,
  database = client.scope.database,
): Promise<Pattern | undefined> {
  return (await client.records<Pattern>(sql`SHOW PATTERNS FROM ${name(database)} LIKE ${literally(pattern)}`))[0];
}

export async function listDatabases(client: Client): Promise<string[]> {
  const { rows } = await client.table(sql`SHOW DATABASES`);
  return rows.map(([database]) => database!).filter((database) => !["information_schema", "mysql"].includes(database));
}

export const listFields = (client: Client, table?: string) =>
  client.records<Field>(sql`
    SELECT table_name AS ${name("table")}, column_name AS name, column_type AS type, is_nullable AS nullable, column_default AS initial, extra AS extra
    FROM information_schema.columns WHERE table_schema = DATABASE() ${table ? sql`AND table_name = ${table}` : sql``}
    ORDER BY table_name, ordinal_position`);

/** The columns that the server fills in. */
export const isStamp = (field: Field) => field.name === "_time" || field.name === "_seq";
export const isWritable = (field: Field) => !isStamp(field) && !field.extra.includes("STORED GENERATED");

export async function definitionOf(client: Client, kind: Sql, object: Sql): Promise<string> {
  return (await client.table(sql`SHOW CREATE ${kind} ${object}`)).rows[0]![1]!;
}

export async function queryOf(client: Client, pattern: Sql): Promise<Query> {
  return (await client.outline(await definitionOf(client, sql`PATTERN`, pattern))).query!;
}

/** What the patterns of some names, or all, read and feed. They may be in any database. */
export async function listLinks(client: Client, names?: string[]): Promise<Links[]> {
  const chosen = names ? sql`WHERE LOWER(name) IN (${list(["", ...names.map((name) => name.toLowerCase())])})` : sql``;
  const { rows } = await client.table(sql`SELECT schema_name, name, inputs, readers FROM information_schema.patterns ${chosen}`);
  return rows.map(([schema, name, inputs, readers]) => ({
    schema: schema!,
    name: name!,
    inputs: JSON.parse(inputs ?? "[]"),
    readers: JSON.parse(readers ?? "[]"),
  }));
}

export type Path = [database: string, name: string];

/** The streams that a query reads, also through patterns. Those that can start a match come first. */
export async function streamsUnder(client: Client, query: Query): Promise<Path[]> {
  const named = query.inputs.map((path): Path => [path.at(-2) ?? client.scope.database, path.at(-1)!]);
  const patterns = await listLinks(
    client,
    named.map(([, name]) => name),
  );
  const paths = named.flatMap(([database, name]): Path[] => {
    const inner = patterns.find((pattern) => sameName(pattern.schema, database) && sameName(pattern.name, name));
    if (!inner) return [[database, name]];
    return inner.inputs.filter((input) => input.kind === "stream").map((input) => [input.schema, input.name]);
  });
  return [...new Map(paths.map((path) => [JSON.stringify(path).toLowerCase(), path])).values()];
}

/** Leaves out the database if it is the current one. */
export const pathText = ([database, name]: Path, current: string) => (sameName(database, current) ? name : `${database}.${name}`);

/** Any other wait of a clock is in the ordinary course of things. */
export const waitsForSource = (pattern: Pattern) => /^(a )?source\b/.test(pattern.waiting_for ?? "");

/** The columns of whatever can follow FROM. */
export const columnsOf = async (client: Client, source: Sql): Promise<Column[]> =>
  (await client.table(sql`SELECT * FROM ${source} LIMIT 0`)).columns;
