import { useRef, useState } from "preact/hooks";
import type { Client, Query } from "../data/api";
import { type Pattern, streamsUnder } from "../data/catalog";
import { count, durationText, parseTime, shortTime } from "../data/format";
import { eventsBySeq, type Values } from "../data/match";
import type { Cell } from "../data/reply";
import { name, sql } from "../data/sql";
import { useLoad } from "../hooks";
import { Badge, Empty } from "../ui/basics";
import { Dialog } from "../ui/Dialog";
import { Listing, ValueList } from "../ui/Grid";
import { usePages } from "../ui/paging";
import { Await } from "../ui/waiting";
import { Explanation } from "./WhyNot";

/** Of each state, those with the nearest deadlines are shown. */
const shownOfEach = 200;

type Row = Record<"state" | "since" | "_seq" | "detail" | "total", string> & { deadline: Cell };
type Item = Row & { values: Values };

async function pendingOf(client: Client, pattern: string, query: Query): Promise<Item[]> {
  const rows = await client.records<Row>(sql`
    SELECT * FROM (
      SELECT p.*, COUNT(*) OVER (PARTITION BY state) AS total,
        ROW_NUMBER() OVER (PARTITION BY state ORDER BY deadline IS NULL, deadline, since DESC, _seq) AS place
      FROM pending(${name(pattern).text}) p) ranked
    WHERE place <= ${shownOfEach} ORDER BY state = 'open', state, place`);
  const seqs = rows.map((row) => BigInt(row._seq));
  const events = await eventsBySeq(client, rows.length > 0 ? await streamsUnder(client, query) : [], seqs);
  return rows.map((row) => ({ ...row, values: events.get(row._seq) ?? [] }) as Item);
}

type Props = { pattern: Pattern; query: Query };

/** What a pattern has open at its clock, and its episodes that are firing. */
export function Pending({ pattern, query }: Props) {
  // The answer costs a backtest, so it is asked for again only once the pattern has moved.
  const edition = useRef("");
  edition.current = [pattern.clock, pattern.state, pattern.cpu_seconds, pattern.open_attempts, pattern.last_match_id].join();
  const pending = useLoad<{ edition: string; items: Item[] }>(
    async (client, known) =>
      known?.edition === edition.current
        ? known
        : { edition: edition.current, items: await pendingOf(client, pattern.name, query) },
    [],
    { every: 1000 },
  );
  const [explained, setExplained] = useState<string>();
  const explain = query.kind === "window" ? undefined : setExplained;
  return (
    <>
      <Await loaded={pending} label="Finding what is open">
        {({ items }) =>
          items.length > 0 ? (
            [...new Set(items.map((item) => item.state))].map((state) => (
              <Section
                key={state}
                items={items.filter((item) => item.state === state)}
                clock={pattern.clock}
                onExplain={explain}
              />
            ))
          ) : (
            <Empty title="Nothing is pending" about="No attempt is open, and no episode is firing." />
          )
        }
      </Await>
      {explained && (
        <Dialog title={`${pattern.name} and event ${explained}`} wide onClose={() => setExplained(undefined)}>
          <Explanation target={name(pattern.name)} query={query} seq={BigInt(explained)} />
        </Dialog>
      )}
    </>
  );
}

function Section({ items, clock, onExplain }: { items: Item[]; clock: Cell; onExplain?: (seq: string) => void }) {
  const [page, pager] = usePages(items, 10);
  const { state, total } = items[0]!;
  const timeLeft = (deadline: string) =>
    clock && deadline >= clock ? `${durationText(parseTime(deadline) - parseTime(clock))} after the clock` : "";
  return (
    <section class="pending">
      <p class="hint">
        <span>
          <Badge>{state}</Badge> {count(total)}
        </span>
        {Number(total) > items.length && `The ${count(items.length)} with the nearest deadlines`}
      </p>
      <Listing headings={["_seq", "Event", "Since", "Deadline", "Outlook"]}>
        {page.map(({ _seq, values, since, deadline, detail }) => (
          <tr>
            <td>
              {onExplain ? (
                <button type="button" class="link" aria-label={`Explain event ${_seq}`} onClick={() => onExplain(_seq)}>
                  {_seq}
                </button>
              ) : (
                _seq
              )}
            </td>
            <td class="wrap wide">
              <ValueList values={values.filter(([, cell]) => cell !== shortTime(since))} />
            </td>
            <td>{shortTime(since)}</td>
            <td>
              {deadline ? shortTime(deadline) : "–"}
              {deadline && <small class="muted below">{timeLeft(deadline)}</small>}
            </td>
            <td class="wrap muted">{detail}</td>
          </tr>
        ))}
      </Listing>
      {pager}
    </section>
  );
}
