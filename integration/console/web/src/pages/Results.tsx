import { useState } from "preact/hooks";
import type { Client, Outline, Query } from "../data/api";
import { queryOf } from "../data/catalog";
import { csvOf, download } from "../data/csv";
import { Lost, messageIn } from "../data/errors";
import { count, counted, parseTime, secondsText } from "../data/format";
import { histogramOf, histogramOfTimes } from "../data/histogram";
import type { Outcome, Reply, Table } from "../data/reply";
import type { Run } from "../data/run";
import { Sql, sql, written } from "../data/sql";
import { useAction, useLoad } from "../hooks";
import { RouteContext, useRoute } from "../route";
import { Button, Empty, Notice, Tabs, Warnings } from "../ui/basics";
import { MatchChart } from "../ui/charts";
import { Grid } from "../ui/Grid";
import { usePages } from "../ui/paging";
import { Await, Progress } from "../ui/waiting";
import { Funnel, Plan } from "./Funnel";
import { Statements } from "./Statements";
import { WhyNot } from "./WhyNot";

const csvRows = 1_000_000;
const chartBins = 120;

function troubleOf({ error, script, wasCancelled, outcomes }: Reply): string | undefined {
  if (!error || (wasCancelled && outcomes.length > 0)) return undefined;
  if (!(error instanceof Lost)) return messageIn(error, script);
  return `${error.message} What became of ${outcomes.length > 0 ? "the statements marked unknown" : "this run"} is not known; look before you run it again.`;
}

export function Results({ run }: { run: Run }) {
  const { reply } = run;
  const [picked, pick] = useState<Outcome>();
  const shown = picked ?? reply.outcomes.findLast((outcome) => outcome.columns.length > 0);
  const [first, second] = reply.outcomes;
  const speaksForItself =
    !second && (!first || first === shown || (!first.fate && ["running", "failed"].includes(first.progress)));
  return (
    <>
      <Notice>{troubleOf(reply)}</Notice>
      <Notice tone="wait">
        {reply.wasLeftOpen && "The run ended before a COMMIT, so its open transaction was rolled back."}
      </Notice>
      <Warnings messages={reply.outcomes.flatMap((outcome) => outcome.warnings)} />
      {!speaksForItself && <Statements reply={reply} shown={shown} onShow={pick} />}
      {shown && <Result key={shown.from} run={run} result={shown} />}
    </>
  );
}

/** Tells whether what is stored now is what a statement read, as far as its own script goes. */
function readWhatIsStored(result: Outcome, { outcomes }: Reply): boolean {
  return outcomes.every(({ from, fate, progress }) =>
    from <= result.from ? !fate || fate === "stored" : progress !== "unknown" && (!fate || fate === "rolled back"),
  );
}

/** A result's statement. query is set for a backtest; for that of a pattern it is the pattern's. */
type Source = Outline & { target?: Sql };

async function sourceOf(client: Client, result: Outcome, reply: Reply): Promise<Source> {
  const outline = await client.outline(reply.script.slice(0, result.to));
  const source = { ...outline, isRepeatable: outline.isRepeatable && readWhatIsStored(result, reply) };
  const { query } = outline;
  if (!query?.isBacktest) return source;
  const named = query.kind === "name" && (await queryOf(client.within(outline), new Sql(query.text)));
  return { ...source, target: sql`BACKTEST ${written(query.text)}`, query: named ? { ...named, range: query.range } : query };
}

/** The funnel and "Why not?" are about all history, so a range has neither. */
function tabsOf(source?: Source): string[] {
  if (!source?.target || !source.isRepeatable) return ["Rows"];
  const { kind, range } = source.query!;
  return kind === "window" || range.some(Boolean) ? ["Rows", "Plan"] : ["Rows", "Funnel", "Why not?", "Plan"];
}

function summaryOf({ seconds, reply }: Run, { progress, rows, truncated }: Outcome, isBacktest: boolean): string {
  const amount = isBacktest ? counted(rows.length, "match", "matches") : counted(rows.length, "row");
  if (progress === "running") return `${amount} so far`;
  if (progress !== "done") return `${progress === "cancelled" ? "Cancelled" : "Broken off"} after ${amount}`;
  return `${truncated ? "The first " : ""}${amount}${reply.outcomes.length === 1 ? ` in ${secondsText(seconds)}` : ""}`;
}

function Result({ run, result }: { run: Run; result: Outcome }) {
  const route = useRoute();
  const isWhole = result.progress === "done" && !run.work;
  const { value: source } = useLoad(async (client) => (isWhole ? sourceOf(client, result, run.reply) : undefined), [isWhole]);
  const scope = source && { database: source.database, settings: source.settings };
  return (
    <RouteContext.Provider value={{ ...route, ...scope }}>
      <Views run={run} result={result} source={source} isWhole={isWhole} />
    </RouteContext.Provider>
  );
}

const beginsWith = (all: Table, shown: Table) => shown.rows.every((row, i) => row.every((cell, j) => cell === all.rows[i]?.[j]));

function Views({ run, result, source, isWhole }: { run: Run; result: Outcome; source?: Source; isWhole: boolean }) {
  const [tab, setTab] = useState("Rows");
  const saving = useAction("read");
  const { target, query } = source ?? {};

  async function saveAll(client: Client) {
    const all = await client.table(new Sql(run.reply.script.slice(result.from, result.to)), csvRows);
    if (!beginsWith(all, result))
      throw new Error(
        "The statement now gives other rows than those shown, so no file was saved. Run it again, perhaps with ORDER BY.",
      );
    download(csvOf(all), "sequent.csv");
    if (all.truncated)
      throw new Error(`The file has only the first ${count(all.rows.length)} rows. Use sequent export for more.`);
  }
  const tools = (
    <>
      <Progress work={saving.work} label="Reading all rows" />
      <span class="muted summary">{summaryOf(run, result, !!target)}</span>
      {isWhole && (
        <Button icon="download" kind="quiet" onClick={() => download(csvOf(result), "sequent.csv")}>
          {result.truncated ? "CSV of these" : "CSV"}
        </Button>
      )}
      {result.truncated && source?.isRepeatable && (
        <Button icon="download" kind="quiet" disabled={!!saving.work} onClick={() => saving.perform(saveAll)}>
          CSV of all
        </Button>
      )}
    </>
  );
  return (
    <Tabs tabs={tabsOf(source)} current={tab} onChange={setTab} tools={tools}>
      <Notice>{saving.error}</Notice>
      {tab === "Rows" && target && query && result.rows.length > 0 && (!result.truncated || source?.isRepeatable) && (
        <BacktestChart result={result} target={target} range={query.range} />
      )}
      {tab === "Rows" && query?.kind === "rows" && !target && (
        <p class="hint">With BACKTEST in front, a row pattern also has a chart, a funnel and “Why not?”.</p>
      )}
      {tab === "Rows" && <Rows result={result} hasFunnel={tabsOf(source).includes("Funnel")} />}
      {tab === "Funnel" && target && <Funnel target={target} />}
      {tab === "Why not?" && target && query && <WhyNot target={target} query={query} />}
      {tab === "Plan" && target && <Plan target={target} />}
    </Tabs>
  );
}

function Rows({ result, hasFunnel }: { result: Outcome; hasFunnel: boolean }) {
  const [rows, pager] = usePages(result.rows, 50);
  if (rows.length > 0) {
    return (
      <>
        <Grid table={{ ...result, rows }} />
        {pager}
      </>
    );
  }
  if (result.progress !== "done")
    return <p class="loading">{result.progress === "running" ? "No rows so far" : "No rows came"}</p>;
  if (!hasFunnel) return <Empty title="No rows" />;
  return <Empty title="No matches" about="The funnel shows where attempts were lost, and “Why not?” follows one event." />;
}

/** Draws the rows at hand if they are all, and else has the server count. */
function BacktestChart({ result, target, range: [from, to] }: { result: Outcome; target: Sql; range: Query["range"] }) {
  const histogram = useLoad(
    async (client) =>
      result.truncated
        ? histogramOf(client, sql`backtest(${target.text}, ${from || null}, ${to || null})`, chartBins)
        : histogramOfTimes(
            result.rows.map((row) => parseTime(row[1]!)),
            chartBins,
          ),
    [result],
  );
  const total = histogram.value?.counts.reduce((sum, n) => sum + n) ?? 0;
  return (
    <Await loaded={histogram} label="Counting all matches">
      {(value) => value && <MatchChart histogram={value} about={counted(total, "match", "matches")} />}
    </Await>
  );
}
