import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { type Cell, type Column, isNumeric, recordOf, type Table } from "../data/api";
import { count, shortTime } from "../data/format";
import { Button } from "./basics";

const maxCellLength = 2000;

export function Value({ cell, column }: { cell: Cell; column?: Column }) {
  if (cell === null) return <span class="null">NULL</span>;
  if (cell.length > maxCellLength) return <>{cell.slice(0, maxCellLength)}…</>;
  return <>{column && /^(DATETIME|TIMESTAMP)/.test(column.type) ? shortTime(cell) : cell}</>;
}

/** A table that scrolls sideways. A heading that starts with # is over numbers. */
export const Listing = ({ headings, children }: { headings: string[]; children: ComponentChildren }) => (
  <div class="scroll">
    <table>
      <thead>
        <tr>
          {headings.map((heading) => (
            <th class={heading.startsWith("#") ? "number" : ""}>{heading.replace("#", "")}</th>
          ))}
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  </div>
);

type Pick = { key: string; verb: string; current?: Cell; onPick: (row: Record<string, Cell>) => void };

/** Moves between the rows' buttons with the arrow keys. */
function moveFocus(event: KeyboardEvent) {
  const row = (event.target as Element).closest("tr");
  const next = { ArrowUp: row?.previousElementSibling, ArrowDown: row?.nextElementSibling }[event.key];
  if (!next) return;
  event.preventDefault();
  next.querySelector("button")?.focus();
}

/** A result's rows. With pick, the column that tells them apart comes first, as a button. */
export function Grid({ table, hide = [], pick }: { table: Table; hide?: string[]; pick?: Pick }) {
  const keyAt = table.columns.findIndex((column) => column.name === pick?.key);
  const shown = [...table.columns.entries()].filter(([i, column]) => i !== keyAt && !hide.includes(column.name));
  function choose(element: HTMLElement, row: Cell[]) {
    element.querySelector("button")?.focus({ preventScroll: true });
    pick?.onPick(recordOf(table, row));
  }
  const classOf = (column: Column) => (isNumeric(column) ? "number" : "");
  return (
    <div class="scroll grid">
      <table>
        <thead>
          <tr>
            {pick && <th>{pick.key}</th>}
            {shown.map(([, column]) => (
              <th class={classOf(column)}>{column.name}</th>
            ))}
          </tr>
        </thead>
        <tbody onKeyDown={moveFocus}>
          {table.rows.map((row, index) => {
            const [key, current] = [row[keyAt] ?? index, pick && row[keyAt] === pick.current];
            return (
              <tr
                key={key}
                class={pick && "pickable"}
                aria-current={current}
                onClick={(event) => choose(event.currentTarget, row)}
              >
                {pick && (
                  <td>
                    <button
                      type="button"
                      class="link"
                      aria-label={`${pick.verb} ${key}`}
                      tabIndex={index === 0 || current ? 0 : -1}
                    >
                      {key}
                    </button>
                  </td>
                )}
                {shown.map(([i, column]) => (
                  <td class={classOf(column)} title={row[i] && row[i].length > 40 ? row[i].slice(0, maxCellLength) : undefined}>
                    <Value cell={row[i] ?? null} column={column} />
                  </td>
                ))}
              </tr>
            );
          })}
        </tbody>
      </table>
    </div>
  );
}

/** Cuts what is already loaded into pages. */
export function usePages<T>(all: T[], size: number): [page: T[], footer: ComponentChildren] {
  const [wanted, setPage] = useState(0);
  const page = Math.max(0, Math.min(wanted, Math.ceil(all.length / size) - 1));
  const [from, to] = [page * size, Math.min(all.length, (page + 1) * size)];
  const footer = all.length > size && (
    <footer class="pager">
      <span class="muted">
        {count(from + 1)}–{count(to)} of {count(all.length)}
      </span>
      <Button disabled={page === 0} onClick={() => setPage(page - 1)}>
        Previous
      </Button>
      <Button disabled={to === all.length} onClick={() => setPage(page + 1)}>
        Next
      </Button>
    </footer>
  );
  return [all.slice(from, to), footer];
}

/** Pages back through a table by a column that grows. before is undefined on the newest page. */
export function useHistory(key: string) {
  const [starts, setStarts] = useState<bigint[]>([]);
  const reset = () => setStarts([]);
  const footer = (table: Table) =>
    (table.truncated || starts.length > 0) && (
      <footer class="pager">
        <Button disabled={starts.length === 0} onClick={reset}>
          Newest
        </Button>
        <Button disabled={starts.length === 0} onClick={() => setStarts(starts.slice(0, -1))}>
          Newer
        </Button>
        <Button
          disabled={!table.truncated}
          onClick={() => setStarts([...starts, BigInt(recordOf(table, table.rows.at(-1)!)[key]!)])}
        >
          Older
        </Button>
      </footer>
    );
  return { before: starts.at(-1), footer, reset };
}
