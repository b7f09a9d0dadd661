import { type Cell, type Client, type Outline } from "./api";
import { floorTo, parseTime, roundStep, timeText, units } from "./format";
import { name, type Sql, sql } from "./sql";

export type Pattern = Record<"name" | "state" | "matches" | "late_events" | "lag_events" | "version" | "last_match_id", string> &
  Record<"clock" | "open_attempts" | "state_bytes" | "error", Cell>;
export type Stream = Record<"name" | "time_column", string> & Record<"events" | "oldest" | "newest" | "key" | "received", Cell>;
export type Field = Record<"table" | "name" | "type" | "nullable", string> & { initial: Cell };

export const listPatterns = (client: Client) => client.records<Pattern>(sql`SHOW PATTERNS`);
export const listStreams = (client: Client) => client.records<Stream>(sql`SHOW STREAMS`);

export const sameName = (a: string, b: string) => a.toLowerCase() === b.toLowerCase();

/** A pattern for LIKE that finds one name. */
export const only = (text: string) => text.replace(/[\\%_]/g, "\\$&");

export async function listDatabases(client: Client): Promise<string[]> {
  const { rows } = await client.table(sql`SHOW DATABASES`);
  return rows.map(([database]) => database!).filter((database) => !["information_schema", "mysql"].includes(database));
}

export const listFields = (client: Client, table?: string) =>
  client.records<Field>(sql`
    SELECT table_name AS ${name("table")}, column_name AS name, column_type AS type, is_nullable AS nullable, column_default AS initial
    FROM information_schema.columns WHERE table_schema = DATABASE() ${table ? sql`AND table_name = ${table}` : sql``}
    ORDER BY table_name, ordinal_position`);

/** The columns that the server fills in. */
export const isStamp = (field: Field) => field.name === "_time" || field.name === "_seq";

export async function definitionOf(client: Client, kind: Sql, ...path: string[]): Promise<string> {
  return (await client.table(sql`SHOW CREATE ${kind} ${name(...path)}`)).rows[0]![1]!;
}

export async function outlineOf(client: Client, pattern: string): Promise<Outline> {
  return (await client.outline(await definitionOf(client, sql`PATTERN`, pattern)))!;
}

/** Returns how to read the time of a stream's events, which may be a number of some unit. */
export async function clockOf(client: Client, path: string[]): Promise<(event: Record<string, Cell>) => bigint> {
  const definition = await definitionOf(client, sql`STREAM`, ...path);
  const [, quoted, unit] = [
    ...definition.matchAll(/^\) TIME (?:`((?:[^`]|``)+)`|_time)(?: (\w*SECOND|MINUTE|HOUR|DAY|WEEK))?/gm),
  ].at(-1)!;
  const column = quoted?.replaceAll("``", "`") ?? "_time";
  return (event) => {
    const value = event[column]!;
    if (!unit) return parseTime(value);
    return /^-?\d+$/.test(value) ? BigInt(value) * units[unit]! : BigInt(Math.round(Number(value) * Number(units[unit])));
  };
}

/** Counts of matches in consecutive spans of time. */
export type Histogram = { start: bigint; step: bigint; counts: number[] };

function emptyHistogram(first: bigint, last: bigint, bins: number): Histogram {
  const step = roundStep(last > first ? last - first : BigInt(bins - 1) * 1_000_000n, bins);
  const length = Math.max(Number((floorTo(last, step) - floorTo(first, step)) / step) + 1, Math.floor(bins / 3));
  return { start: floorTo(last, step) - BigInt(length - 1) * step, step, counts: Array<number>(length).fill(0) };
}

export function histogramOfTimes(times: bigint[], bins: number): Histogram {
  const histogram = emptyHistogram(times[0]!, times.at(-1)!, bins);
  for (const time of times) histogram.counts[Number((time - histogram.start) / histogram.step)]!++;
  return histogram;
}

/** Has the server count the rows of a table that has match_time. */
export async function histogramOf(client: Client, matches: Sql, bins: number, until?: Cell): Promise<Histogram | undefined> {
  const [first, last] = (await client.table(sql`SELECT MIN(match_time), MAX(match_time) FROM ${matches}`)).rows[0]!;
  if (!first || !last) return undefined;
  const histogram = emptyHistogram(parseTime(first), parseTime(until && until > last ? until : last), bins);
  const { rows } = await client.table(sql`
    SELECT TIMESTAMPDIFF(MICROSECOND, ${timeText(histogram.start)}, match_time) DIV ${histogram.step} AS bin, COUNT(*)
    FROM ${matches} GROUP BY bin`);
  for (const [bin, matches] of rows) if (Number(bin) in histogram.counts) histogram.counts[Number(bin)] = Number(matches);
  return histogram;
}

export type Recent = { edition: string; histogram?: Histogram };

/** The histogram of a pattern's latest matches, up to its clock. It is read again only for a new match or a new minute. */
export async function recentMatches(
  client: Client,
  pattern: Pattern,
  latest: number,
  bins: number,
  known?: Recent,
): Promise<Recent> {
  const last = BigInt(pattern.last_match_id);
  const edition = `${last} ${pattern.clock?.slice(0, 16)}`;
  if (known?.edition === edition) return known;
  const matches = sql`${name(pattern.name)} WHERE match_id > ${last - BigInt(latest)} AND match_id <= ${last}`;
  return { edition, histogram: await histogramOf(client, matches, bins, pattern.clock) };
}
