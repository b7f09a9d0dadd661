import type { ComponentChildren } from "preact";
import type { Values } from "../data/match";
import { type Cell, type Column, isNumeric, recordOf, shownAs, type Table } from "../data/reply";

const maxCellLength = 2000;

function Value({ cell }: { cell: Cell }) {
  if (cell === null) return <span class="null">NULL</span>;
  return <>{cell.length > maxCellLength ? cell.slice(0, maxCellLength) + "…" : cell}</>;
}

const manyColumns = 8;

/** Some named values in a line. Of many, those that are NULL are only counted. */
export function ValueList({ values }: { values: Values }) {
  const shown = values.filter(([, cell]) => cell !== null || values.length <= manyColumns);
  if (shown.length < values.length) shown.push([`${values.length - shown.length} more`, null]);
  return (
    <dl class="values">
      {shown.map(([column, cell]) => (
        <div>
          <dt>{column}</dt>
          <dd>
            <Value cell={cell} />
          </dd>
        </div>
      ))}
    </dl>
  );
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

export type Pick = { key: string; verb: string; current?: Cell; onPick: (row: Record<string, Cell>) => void };

/** Moves between the rows' buttons with the arrow keys. */
function moveFocus(event: KeyboardEvent) {
  const row = (event.target as Element).closest("tr");
  const next = { ArrowUp: row?.previousElementSibling, ArrowDown: row?.nextElementSibling }[event.key];
  if (!next) return;
  event.preventDefault();
  next.querySelector("button")?.focus();
}

/** A result's rows. With pick, the column that tells them apart comes first, as a button. */
export function Grid({ table, hide = [], wrap = [], pick }: { table: Table; hide?: string[]; wrap?: string[]; pick?: Pick }) {
  const keyAt = table.columns.findIndex((column) => column.name === pick?.key);
  const shown = [...table.columns.entries()].filter(([i, column]) => i !== keyAt && !hide.includes(column.name));
  function choose(element: HTMLElement, row: Cell[]) {
    element.querySelector("button")?.focus({ preventScroll: true });
    pick?.onPick(recordOf(table, row));
  }
  const classOf = (column: Column) => (isNumeric(column) ? "number" : wrap.includes(column.name) ? "wrap" : "");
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
                    <Value cell={shownAs(column, row[i] ?? null)} />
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
