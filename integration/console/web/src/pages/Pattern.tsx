import { useRef, useState } from "preact/hooks";
import type { Client, Query } from "../data/api";
import {
  definitionOf,
  findPattern,
  listLinks,
  type Neighbour,
  type Pattern,
  pathText,
  sameName,
  waitsForSource,
} from "../data/catalog";
import { openInWorkbench } from "../data/drafts";
import { isDenial } from "../data/errors";
import { bytesText, count, durationText, toSecond } from "../data/format";
import { type Recent, recentMatches } from "../data/histogram";
import { to } from "../data/rights";
import { name, sql } from "../data/sql";
import { useLoad, useMay } from "../hooks";
import { link, useRoute } from "../route";
import { Badge, Button, Card, Empty, Figures, Heading, Notice, Tabs } from "../ui/basics";
import { MatchChart } from "../ui/charts";
import { DetailPage } from "../ui/DetailPage";
import { Code } from "../ui/Editor";
import { Grid } from "../ui/Grid";
import { Await } from "../ui/waiting";
import { Funnel, Plan } from "./Funnel";
import { Matches } from "./Matches";
import { PatternActions } from "./PatternActions";
import { Pending } from "./Pending";
import { SendButton } from "./Send";
import { WhyNot } from "./WhyNot";

const chartMatches = 20_000;
const lateEventsShown = 200;

/** A user who may not read the pattern has no definition and no query. */
type Found = { pattern?: Pattern; definition?: string; query?: Query };

async function find(client: Client, wanted: string, before?: Found): Promise<Found> {
  const pattern = await findPattern(client, wanted);
  try {
    const definition = pattern && (await definitionOf(client, sql`PATTERN`, name(pattern.name)));
    const query = !definition || definition === before?.definition ? before?.query : (await client.outline(definition)).query;
    return { pattern, definition, query };
  } catch (error) {
    if (isDenial(error)) return { pattern };
    throw error;
  }
}

export function PatternPage() {
  const route = useRoute();
  const found = useLoad<Found>((client, before) => find(client, route.name, before), [], { every: 1500 });
  return (
    <DetailPage kind="pattern" loaded={found}>
      {({ pattern, query }) => pattern && <Overview pattern={pattern} query={query} />}
    </DetailPage>
  );
}

function Overview({ pattern, query }: { pattern: Pattern; query?: Query }) {
  const { database } = useRoute();
  const { value: links } = useLoad(
    async (client) => (await listLinks(client, [pattern.name])).find(({ schema }) => sameName(schema, database)),
    [query?.text],
    { every: 10_000, keep: true },
  );
  const [explain, replace] = [to.explain(pattern.name), to.replace(pattern.name, query?.text ?? "")];
  const may = useMay([to.alter(pattern.name), to.drop(pattern.name), explain, replace]);
  const streams = links?.inputs.filter(({ kind, schema }) => kind === "stream" && sameName(schema, database)) ?? [];
  const edit = ({ text }: Query) => openInWorkbench(database, text.replace(/^SELECT\b/i, "BACKTEST $&"), pattern.name);
  return (
    <>
      <Heading title={[pattern.name, <Badge>{pattern.state}</Badge>]} about={query?.definition?.comment}>
        <SendButton streams={streams.map((stream) => stream.name)} />
        <PatternActions pattern={pattern} may={may} />
      </Heading>
      <Notice>{pattern.error}</Notice>
      <Figures
        figures={{
          Matches: count(pattern.matches),
          "Lag in events": count(pattern.lag_events),
          "Late events": count(pattern.late_events),
          "Open attempts": count(pattern.open_attempts),
          Memory: bytesText(pattern.state_bytes),
          "CPU time": durationText(BigInt(Math.round(Number(pattern.cpu_seconds) * 1e6))),
          Clock: toSecond(pattern.clock),
        }}
      >
        <p class={waitsForSource(pattern) ? "attention" : "muted"}>
          {pattern.waiting_for ? `Its clock is waiting for ${pattern.waiting_for}.` : "Nothing holds its clock back."}
        </p>
      </Figures>
      {query ? (
        <>
          <div class="pair">
            <Card
              title={titleOf(pattern, query)}
              tools={
                may(replace) && (
                  <Button icon="edit" kind="quiet" onClick={() => edit(query)}>
                    Edit
                  </Button>
                )
              }
            >
              <Code block>{query.text}</Code>
              <dl class="neighbours">
                <Neighbours title="Reads" all={links?.inputs.filter((input) => !input.indirect)} />
                <Neighbours title="Feeds" all={links?.readers} />
              </dl>
            </Card>
            <Chart key={query.text} pattern={pattern} />
          </div>
          <Details pattern={pattern} query={query} mayExplain={may(explain)} />
        </>
      ) : (
        <Empty title="You may not read this pattern's query or matches" />
      )}
    </>
  );
}

function titleOf({ version }: Pattern, { definition }: Query): string {
  const parts = [
    `Query, version ${version}`,
    definition?.fromNow && "FROM NOW",
    definition?.retention && `RETENTION ${definition.retention}`,
  ];
  return parts.filter(Boolean).join(" · ");
}

export function Neighbours({ title, all = [] }: { title: string; all?: Neighbour[] }) {
  const { database } = useRoute();
  if (all.length === 0) return null;
  return (
    <div>
      <dt>{title}</dt>
      {all.map(({ kind, schema, name }) => (
        <dd>
          <span class="muted">{kind}</span>{" "}
          <a href={kind === "sink" ? link(schema, "kafka") : link(schema, kind + "s", name)}>
            {pathText([schema, name], database)}
          </a>
        </dd>
      ))}
    </div>
  );
}

function Chart({ pattern }: { pattern: Pattern }) {
  const latest = useRef(pattern);
  latest.current = pattern;
  const recent = useLoad<Recent>(
    (client, known) => recentMatches(client, latest.current, chartMatches, 60, known),
    [pattern.matches === "0"],
    {
      every: 3000,
    },
  );
  return (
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
  );
}

function Details(props: { pattern: Pattern; query: Query; mayExplain: boolean }) {
  const { pattern, query, mayExplain } = props;
  const [wanted, setTab] = useState("Matches");
  const explaining = query.kind === "window" ? [] : ["Funnel", "Why not?"];
  const tabs = mayExplain ? ["Matches", "Pending", ...explaining, "Late events", "Plan"] : ["Matches"];
  const tab = tabs.includes(wanted) ? wanted : "Matches";
  const target = name(pattern.name);
  return (
    <Tabs tabs={tabs} current={tab} onChange={setTab}>
      <div key={query.text}>
        {tab === "Matches" && <Matches {...props} />}
        {tab === "Pending" && <Pending pattern={pattern} query={query} />}
        {tab === "Funnel" && <Funnel target={target} />}
        {tab === "Why not?" && <WhyNot target={target} query={query} />}
        {tab === "Late events" && <LateEvents pattern={pattern} />}
        {tab === "Plan" && <Plan target={target} />}
      </div>
    </Tabs>
  );
}

function LateEvents({ pattern }: { pattern: Pattern }) {
  const late = useLoad((client) => client.table(sql`SHOW LATE EVENTS FOR ${name(pattern.name)} LIMIT ${lateEventsShown}`), [], {
    every: 5000,
  });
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
