import { useState } from "preact/hooks";
import { Client, type Outline, type Result } from "../data/api";
import { histogramOf, histogramOfTimes } from "../data/catalog";
import { csvOf, download } from "../data/csv";
import { count, counted, parseTime } from "../data/format";
import { Sql, sql, written } from "../data/sql";
import { useAction, useLoad } from "../hooks";
import { RouteContext, useRoute } from "../route";
import { Button, Empty, Notice, Tabs, Warnings } from "../ui/basics";
import { MatchChart } from "../ui/charts";
import { Grid, usePages } from "../ui/Grid";
import { Funnel, Plan } from "./Funnel";
import type { Run } from "./useRun";
import { WhyNot } from "./WhyNot";

const csvRows = 1_000_000;
const chartBins = 120;

const textOf = (run: Run, result: Result) => run.text.slice(result.from, result.to);

/** After EXPLAIN, a SELECT is a query only with BACKTEST before it. */
const targetOf = (outline: Outline) => sql`BACKTEST ${written(outline.query)}`;

function leavesTransactionOpen(run: Run): boolean {
  const verbs = run.results.flatMap(
    (result) => /^\s*(BEGIN|START|COMMIT|ROLLBACK(?!\s+TO))\b/im.exec(textOf(run, result))?.[1] ?? [],
  );
  return /^(BEGIN|START)$/i.test(verbs.at(-1) ?? "");
}

function summaryOf(run: Run, shown: Result | undefined, isBacktest: boolean): string {
  const time = `${run.seconds.toFixed(run.seconds < 1 ? 2 : 1)} s`;
  if (run.state === "running") return `Running for ${time}${run.percent === undefined ? "" : `, ${run.percent}% read`}`;
  if (run.state === "cancelled") return `Cancelled after ${time}`;
  if (!shown) return time;
  const rows = isBacktest ? counted(shown.rows.length, "match", "matches") : counted(shown.rows.length, "row");
  return `${shown.truncated ? "The first " : ""}${rows} in ${time}`;
}

export function Results({ run }: { run: Run }) {
  const route = useRoute();
  const [wanted, setTab] = useState("Rows");
  const shown = run.results.findLast((result) => result.columns.length > 0);
  const query = run.state === "failed" ? undefined : (run.outline ?? undefined);
  const backtest = run.state === "done" && shown === run.results.at(-1) ? query : undefined;
  const tabs = query ? ["Rows", "Funnel", "Why not?", "Plan"] : ["Rows"];
  const tab = tabs.includes(wanted) && run.state !== "running" ? wanted : "Rows";
  const saving = useAction();

  async function saveCSV(result: Result) {
    const client = new Client(run.database || route.database);
    const repeatable = !/^\s*SUBSCRIBE/im.test(textOf(run, result));
    const all = result.truncated && repeatable ? await client.table(new Sql(textOf(run, result)), csvRows) : result;
    download(csvOf(all), "sequent.csv");
    if (all.truncated)
      throw new Error(`The file has only the first ${count(all.rows.length)} rows. Use a MySQL client for more.`);
  }

  const before = run.results.filter((result) => result.to > 0).length;
  if (run.state === "failed" && !shown)
    return <Notice>{run.error + (before ? ` (${counted(before, "statement")} ran before it)` : "")}</Notice>;
  const tools = (
    <>
      {run.state === "running" && (
        <progress
          aria-label="Progress"
          max={100}
          {...(run.percent !== undefined && { value: run.percent })}
          key={run.percent === undefined}
        />
      )}
      <span class="muted summary">{summaryOf(run, shown, !!backtest)}</span>
      {shown && run.state !== "running" && (
        <Button icon="download" kind="quiet" disabled={saving.busy} onClick={() => saving.perform(() => saveCSV(shown))}>
          CSV
        </Button>
      )}
    </>
  );
  return (
    <RouteContext.Provider value={{ ...route, database: run.database || route.database }}>
      <Notice>{run.error ?? saving.error}</Notice>
      <Notice>
        {run.state === "done" &&
          leavesTransactionOpen(run) &&
          "The transaction had no COMMIT, and was rolled back when the run ended."}
      </Notice>
      <Warnings messages={run.results.flatMap((result) => result.warnings)} />
      <Tabs tabs={tabs} current={tab} onChange={setTab} tools={tools}>
        <div key={run.id}>
          {tab === "Rows" && backtest && !!shown?.rows.length && <BacktestChart result={shown} outline={backtest} />}
          {tab === "Rows" && <Rows run={run} shown={shown} isBacktest={!!backtest} />}
          {tab === "Funnel" && query && <Funnel target={targetOf(query)} />}
          {tab === "Why not?" && query && <WhyNot target={targetOf(query)} outline={query} />}
          {tab === "Plan" && query && <Plan target={targetOf(query)} />}
        </div>
      </Tabs>
    </RouteContext.Provider>
  );
}

function Rows({ run, shown, isBacktest }: { run: Run; shown?: Result; isBacktest: boolean }) {
  const [rows, pager] = usePages(shown?.rows ?? [], 50);
  if (shown && rows.length > 0) {
    return (
      <>
        <Grid table={{ ...shown, rows }} />
        {pager}
      </>
    );
  }
  if (run.state !== "done") return <p class="loading">{run.state === "running" ? "No rows so far" : "No rows"}</p>;
  if (shown && isBacktest)
    return <Empty title="No matches" about="The funnel shows where attempts were lost, and “Why not?” follows one event." />;
  const changed = run.results.reduce((sum, result) => sum + result.changed, 0);
  return shown ? (
    <Empty title="No rows" />
  ) : (
    <Empty title="Done" about={`${counted(run.results.length, "statement")} ran, and changed ${counted(changed, "row")}.`} />
  );
}

/** Draws the rows at hand if they are all, and else has the server count. */
function BacktestChart({ result, outline }: { result: Result; outline: Outline }) {
  const [from, to] = outline.range;
  const { value, error } = useLoad(
    async (client) =>
      result.truncated
        ? histogramOf(client, sql`backtest(${outline.query}, ${from || null}, ${to || null})`, chartBins)
        : histogramOfTimes(
            result.rows.map((row) => parseTime(row[1]!)),
            chartBins,
          ),
    [result],
  );
  if (!value) return error ? <Notice>{error}</Notice> : <p class="loading">Counting all matches…</p>;
  return (
    <MatchChart
      histogram={value}
      about={counted(
        value.counts.reduce((sum, n) => sum + n),
        "match",
        "matches",
      )}
    />
  );
}
