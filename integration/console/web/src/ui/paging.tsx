import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Client } from "../data/api";
import { messageIn } from "../data/errors";
import { count } from "../data/format";
import { recordOf, type Table } from "../data/reply";
import { list, name, type Sql, sql } from "../data/sql";
import { useLoad } from "../hooks";
import { Button } from "./basics";

/** A move is false where it leads nowhere. */
export const Pager = ({ about, moves }: { about?: string; moves: Record<string, false | (() => void)> }) => (
  <footer class="pager">
    <span class="muted">{about}</span>
    {Object.entries(moves).map(([label, move]) => (
      <Button key={label} repeats disabled={!move} onClick={move || undefined}>
        {label}
      </Button>
    ))}
  </footer>
);

/** Cuts what is already loaded into pages. */
export function usePages<T>(all: T[], size: number): [page: T[], footer: ComponentChildren] {
  const [wanted, setPage] = useState(0);
  const page = Math.max(0, Math.min(wanted, Math.ceil(all.length / size) - 1));
  const [from, to] = [page * size, Math.min(all.length, (page + 1) * size)];
  const footer = all.length > size && (
    <Pager
      about={`${count(from + 1)}–${count(to)} of ${count(all.length)}`}
      moves={{ Previous: page > 0 && (() => setPage(page - 1)), Next: to < all.length && (() => setPage(page + 1)) }}
    />
  );
  return [all.slice(from, to), footer];
}

/** A condition on rows. typed is the part of it that is the user's own SQL, in which a mistake is placed. */
export type Filter = { where: Sql; typed?: string };

export const mistakeIn = (filter?: Filter) => (error: unknown) => {
  throw filter?.typed ? new Error(messageIn(error, filter.typed, filter.where.text)) : error;
};

/** Neither is set on the newest page. */
type Place = { below?: bigint; above?: bigint };
type Page = Table & { hasOlder: boolean; hasNewer: boolean };

type History = {
  table: Sql;
  /** A column that grows. */
  key: string;
  size: number;
  filter?: Filter;
  /** Keeps later rows off the newest page. */
  through?: bigint;
  /** Waits for a row after those of the newest page, which is else read at intervals. */
  awaitNews?: (client: Client, newest: bigint) => Promise<unknown>;
};

async function readPage(client: Client, { table, key, size, filter, through }: History, { below, above }: Place): Promise<Page> {
  const column = name(key);
  const conditions = [filter ? sql`(${filter.where})` : sql`TRUE`];
  if (below !== undefined) conditions.push(sql`${column} < ${below}`);
  else if (above !== undefined) conditions.push(sql`${column} > ${above}`);
  else if (through !== undefined) conditions.push(sql`${column} <= ${through}`);
  const order = above === undefined ? sql`DESC` : sql`ASC`;
  const statement = sql`SELECT * FROM ${table} WHERE ${list(conditions, " AND ")} ORDER BY ${column} ${order} LIMIT ${size + 1}`;
  const found = await client.table(statement, size).catch(mistakeIn(filter));
  if (above === undefined) return { ...found, hasOlder: found.truncated, hasNewer: below !== undefined };
  return { ...found, rows: found.rows.toReversed(), hasOlder: above > 0n, hasNewer: found.truncated };
}

/** Pages through a table, the latest rows first. The page is kept up to date, and stays while the next is on its way. */
export function useHistory(history: History) {
  const subject = `${history.table.text} ${history.filter?.where.text}`;
  const [visit, setVisit] = useState<Place & { subject?: string }>({});
  const place: Place = visit.subject === subject ? visit : {};
  const goTo = (place: Place) => setVisit({ ...place, subject });
  const isNewest = place.below === undefined && place.above === undefined;
  const awaitNews = isNewest && !history.filter && history.through === undefined ? history.awaitNews : undefined;
  const keyAt = (page: Table, index: number) => BigInt(recordOf(page, page.rows.at(index) ?? [])[history.key] ?? 0);
  const loaded = useLoad<Page>(
    async (client, shown) => {
      if (shown) await awaitNews?.(client, keyAt(shown, 0));
      const page = await readPage(client, history, place);
      if (page.rows.length > 0 ? isNewest || page.hasNewer : isNewest && history.through === undefined) return page;
      // Its rows have gone, or are among the newest.
      goTo({});
      return readPage(client, { ...history, through: undefined }, {});
    },
    [subject, place.below, place.above, isNewest && history.through],
    { every: awaitNews ? 300 : 1500, keep: true },
  );
  const page = loaded.value;
  const pager = page && (page.hasOlder || page.hasNewer || !isNewest) && (
    <Pager
      moves={{
        Newest: !isNewest && (() => goTo({})),
        Newer: page.hasNewer && (() => goTo({ above: keyAt(page, 0) })),
        Older: page.hasOlder && (() => goTo({ below: keyAt(page, -1) })),
        Oldest: page.hasOlder && (() => goTo({ above: 0n })),
      }}
    />
  );
  return { loaded, pager, isNewest, newest: page && keyAt(page, 0) };
}
