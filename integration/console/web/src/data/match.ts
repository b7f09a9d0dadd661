import type { Client } from "./api";
import type { Path } from "./catalog";
import { ServerError } from "./errors";
import { parseTime, timeText } from "./format";
import { type Cell, recordsOf, shownAs } from "./reply";
import { list, name, type Sql, sql } from "./sql";

export type Match = Record<string, Cell>;
export type Values = [column: string, cell: Cell][];

/** A row of match_timeline(). */
export type Step = {
  variable: string;
  kind: "event" | "erased" | "absence" | "left out" | "window" | "condition";
  path: Path;
  number: number;
  seq: Cell;
  from?: bigint;
  to?: bigint;
  values: Values;
};
export type Story = { steps: Step[]; events: number; warnings: string[] };

export type Band = { from: bigint; to: bigint; holds: boolean };
export type Truth = {
  from: bigint;
  to: bigint;
  parts: { text: string; bands: Band[] }[];
  truncated: boolean;
  warnings: string[];
};

/** A longer match shows so many of its first events, and of its last. */
const eventsAtEachEnd = 250;
const maxBands = 5000;

/** Takes a JSON object apart. JSON.parse would round its numbers, and reorder names that are digits. */
function valuesOf(json: string): Values {
  const values: Values = [];
  let [depth, column, start] = [0, "", 0];
  for (const { 0: token, index } of json.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],:]/g)) {
    if (depth === 1 && start === 0 && token.startsWith('"')) column = JSON.parse(token);
    if (depth === 1 && token === ":") start = index + 1;
    if (depth === 1 && start > 0 && (token === "," || token === "}")) {
      const text = json.slice(start, index);
      values.push([column, text === "null" || text.startsWith('"') ? JSON.parse(text) : text]);
      start = 0;
    }
    depth += { "{": 1, "[": 1, "}": -1, "]": -1 }[token] ?? 0;
  }
  return values;
}

type StepRow = Record<"variable" | "kind" | "stream" | "events", string> &
  Record<"schema_name" | "event_index" | "_seq" | "from_time" | "to_time" | "event", Cell>;

export async function storyOf(client: Client, pattern: string, id: bigint): Promise<Story> {
  const table = await client.table(sql`
    SELECT * FROM (SELECT t.*, ROW_NUMBER() OVER () AS place, MAX(event_index) OVER () AS events FROM match_timeline(${name(pattern).text}, ${id}) t) s
    WHERE event_index IS NULL OR event_index <= ${eventsAtEachEnd} OR event_index > events - ${eventsAtEachEnd} ORDER BY place`);
  const rows = recordsOf<StepRow>(table);
  const timeOf = (cell: Cell) => (cell === null ? undefined : parseTime(cell));
  const steps = rows.map((row): Step => ({
    variable: row.variable,
    kind: row.kind as Step["kind"],
    path: [row.schema_name ?? client.scope.database, row.stream],
    number: Number(row.event_index),
    seq: row._seq,
    from: timeOf(row.from_time),
    to: timeOf(row.to_time),
    values: valuesOf(row.event ?? ""),
  }));
  return { steps, events: Number(rows[0]?.events), warnings: table.warnings };
}

/** Reads some events, which may be in any of the streams. */
export async function eventsBySeq(client: Client, streams: Path[], seqs: bigint[]): Promise<Map<string, Values>> {
  const found = new Map<string, Values>();
  const sorted = seqs.toSorted((a, b) => Number(a - b));
  for (const path of sorted.length > 0 ? streams : []) {
    const events = await client.table(sql`
      SELECT * FROM ${name(...path)} WHERE _seq BETWEEN ${sorted[0]!} AND ${sorted.at(-1)!} AND _seq IN (${list(sorted)})`);
    for (const row of events.rows) {
      const values: Values = events.columns.map((column, i) => [column.name, shownAs(column, row[i] ?? null)]);
      found.set(values.pop()![1]!, values); // _seq is last
    }
  }
  return found;
}

/** Asks about the key of one event, over a span of time that ends at a moment. A version is that of a pattern's row. */
type TruthQuestion = { target: Sql; seq: bigint; moment: bigint; span: bigint; version?: bigint };

/** Reads the truth of a condition's parts. It gives nothing for an event that is no longer stored. */
export async function truthOf(client: Client, { target, seq, moment, span, version }: TruthQuestion): Promise<Truth | undefined> {
  const [from, to] = [moment - span - span / 3n - 1n, moment + span / 4n + 1n];
  const given = [target.text, seq, timeText(from), timeText(to), ...(version ? [version] : [])];
  const table = await client.table(sql`SELECT * FROM timeline(${list(given)})`, maxBands).catch((error: unknown) => {
    if (error instanceof ServerError && error.message.startsWith("no such event")) return undefined;
    throw error;
  });
  if (!table?.rows.length) return undefined;
  const parts: Truth["parts"] = [];
  for (const [index, text, from, to, holds] of table.rows) {
    const band = { from: parseTime(from!), to: parseTime(to!), holds: holds === "1" };
    (parts[Number(index)] ??= { text: text!, bands: [] }).bands.push(band);
  }
  return { from, to, parts, truncated: table.truncated, warnings: table.warnings };
}

/** Whether a column of a pattern's table is one of its query's results. Every pattern has the others. */
export const isResult = (column: string) => !/^match_(id|start|time|version|events)$/.test(column);
