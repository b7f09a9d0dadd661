import type { Client } from "./api";
import type { Pattern } from "./catalog";
import { floorTo, parseTime, roundStep, timeText } from "./format";
import type { Cell } from "./reply";
import { name, type Sql, sql } from "./sql";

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
