import { type Cell, type Client, type Lane, type Outline, recordOf, ServerError } from "./api";
import { clockOf, sameName } from "./catalog";
import { longestDuration, parseTime, SECOND, timeText } from "./format";
import { list, name, sql } from "./sql";

type Reference = { variable: string; stream: string; _seq: number };
export type Match = Record<string, Cell>;
export type MatchEvent = Reference & { time: bigint; values: Record<string, Cell> };
export type Band = { from: bigint; to: bigint; holds: boolean };
export type Truth = { from: bigint; to: bigint; parts: { text: string; bands: Band[] }[]; truncated: boolean };

/** A longer match shows its first and last events. */
const maxEvents = 500;
const maxBands = 5000;

export const referencesOf = (match: Match): Reference[] => JSON.parse(match.match_events ?? "[]");

/** Reads a match's events in their order, as far as they are still stored. */
export async function eventsOf(client: Client, match: Match, lanes: Lane[]): Promise<MatchEvent[]> {
  const references = referencesOf(match).filter((_, i, all) => i < maxEvents / 2 || i >= all.length - maxEvents / 2);
  const found = new Map<Reference, MatchEvent>();
  for (const stream of new Set(references.map((reference) => reference.stream))) {
    const path = lanes.flatMap((lane) => lane.streams).find((path) => sameName(path.at(-1)!, stream)) ?? [stream];
    const own = references.filter((reference) => reference.stream === stream);
    const seqs = own.map((reference) => reference._seq);
    const { columns } = await client.table(sql`SELECT * FROM ${name(...path)} LIMIT 0`);
    const isPattern = columns.at(-1)?.name === "match_events";
    const events = await (isPattern ? innerMatches(client, path, match) : storedEvents(client, path, seqs));
    for (const reference of own) {
      const event = events.get(reference._seq);
      if (event) found.set(reference, { ...reference, ...event });
    }
  }
  return references.flatMap((reference) => found.get(reference) ?? []);
}

type BySeq = Map<number, Pick<MatchEvent, "time" | "values">>;

async function storedEvents(client: Client, path: string[], seqs: number[]): Promise<BySeq> {
  const timeOf = await clockOf(client, path);
  const events = await client.records(sql`
    SELECT * FROM ${name(...path)} WHERE _seq BETWEEN ${Math.min(...seqs)} AND ${Math.max(...seqs)} AND _seq IN (${list(seqs)})`);
  return new Map(events.map(({ _seq, ...values }) => [Number(_seq), { time: timeOf(values), values }]));
}

/** As an event, another pattern's match has the _seq of its last event. */
async function innerMatches(client: Client, path: string[], outer: Match): Promise<BySeq> {
  const table = await client.table(sql`
    SELECT * FROM ${name(...path)} WHERE match_time BETWEEN ${outer.match_start!} AND ${outer.match_time!}`);
  return new Map(
    table.rows.map((row) => {
      const inner = recordOf(table, row);
      const values = Object.fromEntries(Object.entries(inner).filter(([column]) => !/^match_(version|events)$/.test(column)));
      return [referencesOf(inner).at(-1)?._seq ?? 0, { time: parseTime(inner.match_time!), values }];
    }),
  );
}

/** Reads the truth of a condition's parts around a span of time, for the key of one event. */
export async function truthOf(
  client: Client,
  outline: Outline,
  seq: bigint,
  start: bigint,
  end: bigint,
): Promise<Truth | undefined> {
  const span = end > start ? end - start : (longestDuration(outline.query) ?? 60n * SECOND);
  const [from, to] = [end - span - span / 3n - 1n, end + span / 4n + 1n];
  const table = await client
    .table(sql`SELECT * FROM timeline(${outline.query}, ${seq}, ${timeText(from)}, ${timeText(to)})`, maxBands)
    .catch((error: unknown) => {
      if (error instanceof ServerError && error.message.startsWith("no such event")) return undefined;
      throw error;
    });
  if (!table?.rows.length) return undefined;
  const parts: Truth["parts"] = [];
  for (const [index, text, from, to, holds] of table.rows) {
    (parts[Number(index)] ??= { text: text!, bands: [] }).bands.push({
      from: parseTime(from!),
      to: parseTime(to!),
      holds: holds === "1",
    });
  }
  return { from, to, parts, truncated: table.truncated };
}
