import type { Client } from "../data/api";
import { listStreams, type Stream } from "../data/catalog";
import { openInWorkbench } from "../data/drafts";
import { count, toSecond } from "../data/format";
import { to } from "../data/rights";
import { useIsAllowed, useLoad } from "../hooks";
import { link, useRoute } from "../route";
import { Button, Card, Heading } from "../ui/basics";
import { Sparkline } from "../ui/charts";
import { Listing } from "../ui/Grid";
import { usePages } from "../ui/paging";
import { Await } from "../ui/waiting";
import { Welcome } from "./Patterns";
import { SendButton } from "./Send";

const samples = 30;
const template =
  "CREATE STREAM readings (ts DATETIME(6), sensor VARCHAR(32), value DOUBLE)\n  TIME ts KEY sensor LATENESS 2 SECONDS";

/** rates are events a second between one look at the stream and the next. */
export type Watched = Stream & { at: number; rates: number[] };

async function watch(client: Client, before: Watched[] = []): Promise<Watched[]> {
  const [streams, at] = [await listStreams(client), performance.now() / 1000];
  const known = new Map(before.map((stream) => [stream.name, stream]));
  return streams.map((stream) => {
    const last = known.get(stream.name);
    const rates = last ? [...last.rates, Math.max(0, Number(stream.received) - Number(last.received)) / (at - last.at)] : [];
    return { ...stream, at, rates: rates.slice(-samples) };
  });
}

export const useStreams = () => useLoad(watch, [], { every: 1000 });

export function rateText({ rates, events }: Watched): string {
  if (rates.length === 0 || events === null) return "–";
  const recent = rates.slice(-5);
  const rate = recent.reduce((sum, rate) => sum + rate) / recent.length;
  return `${rate.toLocaleString("en", { maximumFractionDigits: rate < 10 ? 1 : 0 })}/s`;
}

export function Streams() {
  const { database } = useRoute();
  const streams = useStreams();
  const [page, pager] = usePages(streams.value ?? [], 50);
  const mayCreate = useIsAllowed(to.create);
  return (
    <>
      <Heading title="Streams" about="Append-only tables of events.">
        <SendButton streams={page.map((stream) => stream.name)} />
        {mayCreate && (
          <Button icon="plus" kind="primary" onClick={() => openInWorkbench(database, template)}>
            New stream
          </Button>
        )}
      </Heading>
      <Await loaded={streams}>
        {() => (
          <Card>
            {page.length === 0 ? (
              <Welcome mayCreate={mayCreate} />
            ) : (
              <Listing headings={["Name", "#Events", "#Rate", "", "Newest event", "Time", "Key"]}>
                {page.map((stream) => (
                  <tr key={stream.name}>
                    <td class="name">
                      <a href={link(database, "streams", stream.name)}>{stream.name}</a>
                    </td>
                    <td class="number">{count(stream.events)}</td>
                    <td class="number">{rateText(stream)}</td>
                    <td>
                      <Sparkline
                        values={[...Array<number>(samples).fill(0), ...stream.rates].slice(-samples)}
                        label="The rate since this page was opened"
                      />
                    </td>
                    <td class="muted">{toSecond(stream.newest)}</td>
                    <td>
                      <code>{stream.time_column}</code>
                    </td>
                    <td>
                      <code>{stream.key}</code>
                    </td>
                  </tr>
                ))}
              </Listing>
            )}
            {pager}
          </Card>
        )}
      </Await>
    </>
  );
}
