import { useRef, useState } from "preact/hooks";
import { type Client, type Outline, recordOf, type Table } from "../data/api";
import { only, outlineOf, type Pattern, type Recent, recentMatches } from "../data/catalog";
import { bytesText, count, toSecond } from "../data/format";
import type { Match } from "../data/match";
import { name, sql } from "../data/sql";
import { useLoad } from "../hooks";
import { link, openInWorkbench, useRoute } from "../route";
import { Await, Badge, Button, Card, Empty, Figures, Heading, Notice, Tabs } from "../ui/basics";
import { MatchChart } from "../ui/charts";
import { Code } from "../ui/Editor";
import { Grid, useHistory } from "../ui/Grid";
import { Funnel, Plan } from "./Funnel";
import { MatchDetail } from "./MatchDetail";
import { PatternActions } from "./PatternActions";
import { SendButton } from "./Send";
import { WhyNot } from "./WhyNot";

const chartMatches = 20_000;
const pageSize = 25;
const lateEventsShown = 200;

export function PatternPage() {
  const route = useRoute();
  const found = useLoad((client) => client.records<Pattern>(sql`SHOW PATTERNS LIKE ${only(route.name)}`), [], 1500);
  return (
    <>
      <a class="back" href={link(route.database, "patterns")}>
        Patterns
      </a>
      <Await loaded={found}>
        {([pattern]) => (pattern ? <Overview pattern={pattern} /> : <Empty title={`There is no pattern ${route.name}`} />)}
      </Await>
    </>
  );
}

function Overview({ pattern }: { pattern: Pattern }) {
  const { database } = useRoute();
  const outline = useLoad((client) => outlineOf(client, pattern.name), [pattern.version]);
  const latest = useRef(pattern);
  latest.current = pattern;
  const recent = useLoad<Recent>(
    (client, known) => recentMatches(client, latest.current, chartMatches, 60, known),
    [pattern.matches === "0"],
    3000,
  );
  const edit = ({ query, retention }: Outline) =>
    openInWorkbench(database, { text: query.replace(/^SELECT\b/i, "BACKTEST $&"), pattern: pattern.name, retention });
  return (
    <>
      <Heading title={[pattern.name, <Badge>{pattern.state}</Badge>]}>
        <SendButton />
        <PatternActions pattern={pattern} />
      </Heading>
      <Notice>{pattern.error}</Notice>
      <Figures
        figures={{
          Matches: count(pattern.matches),
          "Lag in events": count(pattern.lag_events),
          "Late events": count(pattern.late_events),
          "Open attempts": count(pattern.open_attempts),
          Memory: bytesText(pattern.state_bytes),
          Clock: toSecond(pattern.clock),
        }}
      />
      <Await loaded={outline}>
        {(outline) => (
          <>
            <div class="pair">
              <Card
                title={`Query, version ${pattern.version}`}
                tools={
                  <Button icon="edit" kind="quiet" onClick={() => edit(outline)}>
                    Edit
                  </Button>
                }
              >
                <Code block>{outline.query}</Code>
              </Card>
              <Card title="Matches over time">
                <Notice>{recent.error}</Notice>
                {recent.value?.histogram ? (
                  <MatchChart
                    histogram={recent.value.histogram}
                    about={Number(pattern.matches) > chartMatches ? `The latest ${count(chartMatches)}` : "All matches"}
                  />
                ) : (
                  <p class="loading">{pattern.matches === "0" ? "Nothing to draw yet" : "Loading…"}</p>
                )}
              </Card>
            </div>
            <Details pattern={pattern} outline={outline} />
          </>
        )}
      </Await>
    </>
  );
}

type Props = { pattern: Pattern; outline: Outline };

function Details({ pattern, outline }: Props) {
  const [tab, setTab] = useState("Matches");
  const target = name(pattern.name);
  return (
    <Tabs tabs={["Matches", "Funnel", "Why not?", "Late events", "Plan"]} current={tab} onChange={setTab}>
      {tab === "Matches" && <Matches pattern={pattern} outline={outline} />}
      {tab === "Funnel" && <Funnel target={target} />}
      {tab === "Why not?" && <WhyNot target={target} outline={outline} />}
      {tab === "Late events" && <LateEvents pattern={pattern} />}
      {tab === "Plan" && <Plan target={target} />}
    </Tabs>
  );
}

/**
 * Returns when a pattern has a match after those shown. The wait is short, so that many windows can take
 * turns on a browser's few connections. It fails after a REBUILD, which calls for a new read just the same.
 */
async function nextMatch(client: Client, pattern: string, shown: Table) {
  const after = BigInt(shown.rows[0]?.[0] ?? 0);
  await client
    .table(sql`SUBSCRIBE ${name(pattern)} AFTER ${after} LIMIT 1 TIMEOUT 2 SECONDS`)
    .catch(() => new Promise((wake) => setTimeout(wake, 1000)));
}

function Matches({ pattern, outline }: Props) {
  const { before, footer } = useHistory("match_id");
  const [open, setOpen] = useState<Match>();
  const [held, setHeld] = useState(false);
  // Rows stay where they are while one is open.
  const frozen = useRef(false);
  frozen.current = held || !!open;
  const matches = useLoad<Table>(
    async (client, shown) => {
      if (shown && !frozen.current) await nextMatch(client, pattern.name, shown);
      if (shown && frozen.current) return shown;
      const older = before === undefined ? sql`` : sql`WHERE match_id < ${before}`;
      return client.table(
        sql`SELECT * FROM ${name(pattern.name)} ${older} ORDER BY match_id DESC LIMIT ${pageSize + 1}`,
        pageSize,
      );
    },
    [before],
    before === undefined ? 300 : undefined,
  );
  return (
    <Await loaded={matches}>
      {(table) => {
        const at = table.rows.findIndex(([id]) => id === open?.match_id);
        const opener = (row?: Table["rows"][number]) => (at >= 0 && row ? () => setOpen(recordOf(table, row)) : undefined);
        return (
          <>
            {table.rows.length > 0 ? (
              <>
                <p class="hint">
                  <span>Open a match to see its timeline.</span>
                  {before === undefined && (
                    <label class="check">
                      <input type="checkbox" checked={!held} onChange={() => setHeld(!held)} /> Follow new matches
                    </label>
                  )}
                </p>
                <Grid
                  table={table}
                  hide={["match_events", "match_version"]}
                  pick={{ key: "match_id", verb: "Open match", current: open?.match_id, onPick: setOpen }}
                />
              </>
            ) : (
              <Empty
                title="No matches yet"
                about="They appear here as they happen. If you expected one, the funnel shows where attempts are lost."
              />
            )}
            {footer(table)}
            {open && (
              <MatchDetail
                match={open}
                outline={outline}
                outdated={open.match_version !== pattern.version}
                onNewer={opener(table.rows[at - 1])}
                onOlder={opener(table.rows[at + 1])}
                onClose={() => setOpen(undefined)}
              />
            )}
          </>
        );
      }}
    </Await>
  );
}

function LateEvents({ pattern }: { pattern: Pattern }) {
  const late = useLoad(
    (client) => client.table(sql`SHOW LATE EVENTS FOR ${name(pattern.name)} LIMIT ${lateEventsShown}`),
    [],
    5000,
  );
  return (
    <Await loaded={late}>
      {(table) =>
        table.rows.length > 0 ? (
          <>
            <p class="hint">
              These came after the pattern's clock had passed their time, and were left out. Rebuild takes them in.
            </p>
            <Grid table={table} />
          </>
        ) : (
          <Empty title="No event was late" />
        )
      }
    </Await>
  );
}
