import { useRef, useState } from "preact/hooks";
import { listPatterns, listStreams, type Pattern, type Recent, recentMatches } from "../data/catalog";
import { example } from "../data/example";
import { count, counted, durationText, toSecond } from "../data/format";
import { useAction, useLoad } from "../hooks";
import { link, openInWorkbench, useRoute } from "../route";
import { Await, Badge, Button, Card, Empty, Heading, Notice } from "../ui/basics";
import { Sparkline } from "../ui/charts";
import { Listing, usePages } from "../ui/Grid";
import { PatternActions } from "./PatternActions";

export function Patterns() {
  const { database } = useRoute();
  const patterns = useLoad(listPatterns, [], 1500);
  const [filter, setFilter] = useState("");
  const wanted = (pattern: Pattern) => pattern.name.toLowerCase().includes(filter.toLowerCase()) || pattern.state === filter;
  return (
    <>
      <Heading title="Patterns" about="Queries that run for good, and keep what they match.">
        {!!patterns.value?.length && (
          <input
            type="search"
            placeholder="Name or state"
            aria-label="Filter by name or state"
            onInput={(event) => setFilter(event.currentTarget.value)}
          />
        )}
        <Button icon="plus" kind="primary" onClick={() => openInWorkbench(database, { text: "" })}>
          New pattern
        </Button>
      </Heading>
      <Await loaded={patterns}>
        {(all) => <Card>{all.length > 0 ? <PatternList patterns={all.filter(wanted)} /> : <Welcome />}</Card>}
      </Await>
    </>
  );
}

export function Welcome() {
  const { database } = useRoute();
  const streams = useLoad(listStreams, []);
  const { busy, error, perform } = useAction();
  if (streams.value?.length) {
    return <Empty title="No patterns yet" about="Try a query on your events in the workbench, then save it as a pattern." />;
  }
  return (
    <Await loaded={streams}>
      {() => (
        <Empty
          title="Nothing here yet"
          about="The example adds a stream with two hours of logins, and two patterns that find attacks in it. You can delete them afterwards."
        >
          <Button
            icon="play"
            kind="primary"
            disabled={busy}
            onClick={() => perform((client) => client.change(example()).then(() => (location.hash = link(database, "patterns"))))}
          >
            Try an example
          </Button>
          <Notice>{error}</Notice>
        </Empty>
      )}
    </Await>
  );
}

const sparkMatches = 2000;
type Sparks = Map<string, Recent | undefined>;

/** Reads the histograms one at a time. */
function useSparks(patterns: Pattern[]): Sparks | undefined {
  const latest = useRef(patterns);
  latest.current = patterns;
  const sparks = useLoad<Sparks>(
    async (client, before) => {
      const next: Sparks = new Map();
      for (const pattern of latest.current.filter((pattern) => pattern.matches !== "0")) {
        // The user may be allowed to see a pattern but not its matches.
        const recent = await recentMatches(client, pattern, sparkMatches, 40, before?.get(pattern.name)).catch(() => undefined);
        next.set(pattern.name, recent);
      }
      return next;
    },
    [patterns.map((pattern) => pattern.name).join()],
    4000,
  );
  return sparks.value;
}

function PatternList({ patterns }: { patterns: Pattern[] }) {
  const { database } = useRoute();
  const [page, pager] = usePages(patterns, 25);
  const sparks = useSparks(page);
  if (patterns.length === 0) return <Empty title="No pattern has that name or state" />;
  return (
    <>
      <Listing headings={["Name", "State", "Recent matches", "#Matches", "#Lag", "#Late", "Clock", "#Actions"]}>
        {page.map((pattern) => {
          const histogram = sparks?.get(pattern.name)?.histogram;
          const total = histogram?.counts.reduce((sum, n) => sum + n) ?? 0;
          const span = histogram && durationText(histogram.step * BigInt(histogram.counts.length));
          return (
            <tr key={pattern.name}>
              <td>
                <a href={link(database, "patterns", pattern.name)}>{pattern.name}</a>
                {pattern.error && <small class="error">{pattern.error}</small>}
              </td>
              <td>
                <Badge>{pattern.state}</Badge>
              </td>
              <td>
                {histogram && <Sparkline values={histogram.counts} label={`${counted(total, "match", "matches")} in ${span}`} />}
                <small class="muted">{span}</small>
              </td>
              <td class="number">{count(pattern.matches)}</td>
              <td class="number">{count(pattern.lag_events)}</td>
              <td class={pattern.late_events === "0" ? "number" : "number attention"}>{count(pattern.late_events)}</td>
              <td class="muted">{toSecond(pattern.clock)}</td>
              <td class="tools">
                <PatternActions pattern={pattern} compact />
              </td>
            </tr>
          );
        })}
      </Listing>
      {pager}
    </>
  );
}
