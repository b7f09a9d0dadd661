import type { Client, Query } from "../data/api";
import { columnsOf, sameName } from "../data/catalog";
import { count, counted } from "../data/format";
import type { Table } from "../data/reply";
import { list, name, type Sql, sql } from "../data/sql";
import { useLoad } from "../hooks";
import { Badge } from "../ui/basics";
import { Grid } from "../ui/Grid";
import { Await } from "../ui/waiting";

const differencesShown = 50;

type Side = { change: "gained" | "lost"; total: number; table: Table };

/** Compares the backtests of a pattern and of a query, by the columns that both have. */
async function differenceOf(client: Client, pattern: Sql, query: Query): Promise<Side[]> {
  const columnsFor = (target: string) => columnsOf(client, sql`backtest(${target}) b`);
  const [before, after] = [await columnsFor(pattern.text), await columnsFor(query.text)];
  const shared = list(
    before.filter((column) => after.some((other) => sameName(column.name, other.name))).map((column) => name(column.name)),
  );
  const side = (change: string, one: Sql, other: Sql) => sql`(
    SELECT ${change}, COUNT(*) OVER (), d.* FROM (SELECT * FROM ${one} EXCEPT ALL SELECT * FROM ${other}) d
    ORDER BY match_time DESC LIMIT ${differencesShown})`;
  const [older, newer] = [name("the old query"), name("the new query")];
  const both = await client.table(sql`
    WITH ${older} AS (SELECT ${shared} FROM backtest(${pattern.text}) b), ${newer} AS (SELECT ${shared} FROM backtest(${query.text}) b)
    ${side("gained", newer, older)} UNION ALL ${side("lost", older, newer)}`);
  return (["gained", "lost"] as const).map((change) => {
    const rows = both.rows.filter(([own]) => own === change);
    const table = { ...both, columns: both.columns.slice(2), rows: rows.map((row) => row.slice(2)) };
    return { change, total: Number(rows[0]?.[1] ?? 0), table };
  });
}

type Props = { pattern: Sql; query: Query };

/** The matches that a new query would gain and lose. */
export function Difference({ pattern, query }: Props) {
  const difference = useLoad((client) => differenceOf(client, pattern, query), [pattern.text, query.text]);
  return (
    <section class="stack difference">
      <h3>What the new query would change, over all stored events</h3>
      <Await loaded={difference} label="Comparing the two queries">
        {(sides) =>
          sides.map(({ change, total, table }) => (
            <div class="card">
              <p class="hint">
                <span>
                  <Badge>{change}</Badge> {counted(total, "match", "matches")}
                </span>
                {total > table.rows.length && `The latest ${count(table.rows.length)}`}
              </p>
              {total > 0 && <Grid table={table} />}
            </div>
          ))
        }
      </Await>
    </section>
  );
}
