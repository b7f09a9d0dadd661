import { useRef, useState } from "preact/hooks";
import type { Path } from "../data/catalog";
import { name } from "../data/sql";
import { Empty } from "../ui/basics";
import { Grid, type Pick } from "../ui/Grid";
import { type Filter, useHistory } from "../ui/paging";
import { Await } from "../ui/waiting";

/** New events wait for so many milliseconds after the pointer has moved, so that a row stays under it. */
const aimingTime = 2500;

/** A stream's events, the last to arrive first. */
export function EventList({ path, size, filter, pick }: { path: Path; size: number; filter?: Filter; pick?: Pick }) {
  const [through, setThrough] = useState<bigint>();
  const { loaded, pager, isNewest, newest } = useHistory({ table: name(...path), key: "_seq", size, filter, through });
  const release = useRef(0);
  function hold() {
    clearTimeout(release.current);
    release.current = setTimeout(() => setThrough(undefined), aimingTime);
    if (isNewest) setThrough(newest);
  }
  return (
    <Await loaded={loaded} label="Looking for events">
      {(table) => (
        <>
          <div onPointerMove={pick && hold}>
            {table.rows.length > 0 ? <Grid table={table} pick={pick} /> : <Empty title="No events" />}
          </div>
          {pager}
        </>
      )}
    </Await>
  );
}
