import { useEffect, useState } from "preact/hooks";
import type { Client, Query } from "../data/api";
import { columnsOf, type Pattern } from "../data/catalog";
import { isResult, type Match } from "../data/match";
import { type Column, recordOf, type Table } from "../data/reply";
import { name, sql } from "../data/sql";
import { useLoad } from "../hooks";
import { Empty } from "../ui/basics";
import { condition, equalTo, upToNumber, upToTime, useFinder } from "../ui/Finder";
import { Grid } from "../ui/Grid";
import { useHistory } from "../ui/paging";
import { Await } from "../ui/waiting";
import { MatchDetail } from "./MatchDetail";

const pageSize = 25;

type Props = { pattern: Pattern; query: Query; mayExplain: boolean };

/**
 * Returns when a pattern has a match after an id. The wait is short, so that many windows can take
 * turns on a browser's few connections. It fails after a REBUILD, which calls for a new read just the same.
 */
const nextMatch = (client: Client, pattern: string, after: bigint) =>
  client
    .table(sql`SUBSCRIBE ${name(pattern)} AFTER ${after} LIMIT 1 TIMEOUT 2 SECONDS`)
    .catch(() => new Promise((wake) => setTimeout(wake, 1000)));

export function Matches(props: Props) {
  const { pattern } = props;
  const shape = useLoad((client) => columnsOf(client, name(pattern.name)), [pattern.version], {
    keep: true,
  });
  return <Await loaded={shape}>{(columns) => <MatchList {...props} columns={columns} />}</Await>;
}

function MatchList({ pattern, query, mayExplain, columns }: Props & { columns: Column[] }) {
  const results = columns.filter((column) => isResult(column.name));
  const ways = [upToNumber("match_id"), upToTime("match_time"), ...results.map(equalTo), condition("match_version = 1")];
  const { form, filter, mistake } = useFinder("matches/" + pattern.name, ways);
  const [open, setOpen] = useState<Match>();
  const [follows, setFollows] = useState(true);
  const [through, setThrough] = useState<bigint>();
  const { loaded, pager, isNewest, newest } = useHistory({
    table: name(pattern.name),
    key: "match_id",
    size: pageSize,
    filter,
    through,
    awaitNews: (client, after) => nextMatch(client, pattern.name, after),
  });
  // Rows stay where they are while one is open.
  const isStill = (!follows || !!open) && isNewest && !filter;
  useEffect(() => setThrough(isStill && newest ? newest : undefined), [isStill, newest]);
  return (
    <>
      <div class="picker">
        {form}
        {isNewest && !filter && (
          <label class="check muted">
            <input type="checkbox" checked={follows} onChange={() => setFollows(!follows)} /> Follow new matches
          </label>
        )}
      </div>
      {mistake}
      <Await loaded={loaded}>
        {(table) => {
          const at = table.rows.findIndex(([id]) => id === open?.match_id);
          const opener = (row?: Table["rows"][number]) => (at >= 0 && row ? () => setOpen(recordOf(table, row)) : undefined);
          return (
            <>
              {table.rows.length > 0 ? (
                <Grid
                  table={table}
                  hide={["match_events", "match_version"]}
                  pick={{ key: "match_id", verb: "Open match", current: open?.match_id, onPick: setOpen }}
                />
              ) : filter ? (
                <Empty title="No such match" />
              ) : (
                <Empty title="No matches yet" about="They appear here as they happen." />
              )}
              {pager}
              {open && (
                <MatchDetail
                  match={open}
                  pattern={pattern.name}
                  version={pattern.version}
                  query={query}
                  mayExplain={mayExplain}
                  onNewer={opener(table.rows[at - 1])}
                  onOlder={opener(table.rows[at + 1])}
                  onClose={() => setOpen(undefined)}
                />
              )}
            </>
          );
        }}
      </Await>
    </>
  );
}
