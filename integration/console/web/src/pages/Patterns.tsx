import { useRef } from "preact/hooks";
import { listPatterns, listStreams, type Pattern, waitsForSource } from "../data/catalog";
import { openInWorkbench } from "../data/drafts";
import { example } from "../data/example";
import { count, counted, durationText, toSecond } from "../data/format";
import { type Recent, recentMatches } from "../data/histogram";
import { to } from "../data/rights";
import { useAction, useIsAllowed, useKept, useLoad, useMay } from "../hooks";
import { link, useRoute } from "../route";
import { Badge, Button, Card, Empty, Heading, Notice } from "../ui/basics";
import { Sparkline } from "../ui/charts";
import { Listing } from "../ui/Grid";
import { usePages } from "../ui/paging";
import { Await } from "../ui/waiting";
import { PatternActions } from "./PatternActions";

/** Each word of a filter must be part of the name or of the state. */
function isWanted({ name, state, waiting_for }: Pattern, filter: string): boolean {
  const known = `${name} ${state} ${waiting_for ? "waiting" : ""}`.toLowerCase();
  return filter
    .toLowerCase()
    .split(/\s+/)
    .every((word) => known.includes(word));
}

export function Patterns() {
  const { database } = useRoute();
  const patterns = useLoad(listPatterns, [], { every: 1500 });
  const [filter, setFilter] = useKept("find/patterns", "");
  const mayCreate = useIsAllowed(to.create);
  return (
    <>
      <Heading title="Patterns" about="Queries that run for good, and keep what they match.">
        {!!patterns.value?.length && (
          <input
            type="search"
            placeholder="Name or state"
            aria-label="Filter by name or state"
            value={filter}
            onInput={(event) => setFilter(event.currentTarget.value)}
          />
        )}
        {mayCreate && (
          <Button icon="plus" kind="primary" onClick={() => openInWorkbench(database, "")}>
            New pattern
          </Button>
        )}
      </Heading>
      <Await loaded={patterns}>
        {(all) => (
          <Card>
            {all.length > 0 ? (
              <PatternList patterns={all.filter((pattern) => isWanted(pattern, filter))} />
            ) : (
              <Welcome mayCreate={mayCreate} />
            )}
          </Card>
        )}
      </Await>
    </>
  );
}

export function Welcome({ mayCreate }: { mayCreate: boolean }) {
  const { database } = useRoute();
  const streams = useLoad(listStreams, []);
  const { work, error, perform } = useAction();
  if (!mayCreate) return <Empty title="Nothing to show" />;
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
            disabled={!!work}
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
    { every: 4000 },
  );
  return sparks.value;
}

function PatternList({ patterns }: { patterns: Pattern[] }) {
  const { database } = useRoute();
  const [page, pager] = usePages(patterns, 25);
  const sparks = useSparks(page);
  const may = useMay(page.flatMap(({ name }) => [to.alter(name), to.drop(name)]));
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
              <td class="name">
                <a href={link(database, "patterns", pattern.name)}>{pattern.name}</a>
                {pattern.error && <small class="error">{pattern.error}</small>}
                {waitsForSource(pattern) && <small class="attention below">Waiting for {pattern.waiting_for}</small>}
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
              <td class="muted" title={pattern.waiting_for ?? undefined}>
                {toSecond(pattern.clock)}
                {pattern.waiting_for && !waitsForSource(pattern) && (
                  <small class="below clipped">waits for {pattern.waiting_for.split(/[,:]/)[0]}</small>
                )}
              </td>
              <td class="tools">
                <PatternActions pattern={pattern} may={may} compact />
              </td>
            </tr>
          );
        })}
      </Listing>
      {pager}
    </>
  );
}
