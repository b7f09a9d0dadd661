import { count, counted, sentence } from "../data/format";
import { type Sql, sql } from "../data/sql";
import { changes } from "../data/state";
import { useLoad, useShared } from "../hooks";
import { Button, Notice } from "../ui/basics";
import { Code } from "../ui/Editor";
import { Listing } from "../ui/Grid";
import { Await } from "../ui/waiting";

type Measure = Record<"step" | "measure" | "count" | "detail", string>;

/** Says how a pattern differs from its backtest. A variable of that name has no sentence. */
const isRemark = ({ step, detail }: Measure) => (step === "pattern" || step === "backtest") && detail.endsWith(".");

function toneOf(measure: string): string {
  if (/lost|rejected|dropped|suppressed|skipped/.test(measure)) return "bad";
  if (/^match/.test(measure)) return "good";
  return /reached|turned true/.test(measure) ? "accent" : "plain";
}

export function Funnel({ target }: { target: Sql }) {
  const funnel = useLoad((client) => client.records<Measure>(sql`EXPLAIN ANALYZE ${target}`), [target.text, useShared(changes)]);
  return (
    <Await loaded={funnel} label="Following the attempts">
      {(all) => {
        const [rows, remarks] = [all.filter((row) => !isRemark(row)), all.filter(isRemark)];
        // Events are counted in far greater numbers than attempts, so each has its own scale.
        const isEvents = (row: Measure) => row.measure.startsWith("events");
        const mostLike = (row: Measure) =>
          Math.max(1, ...rows.filter((other) => isEvents(other) === isEvents(row)).map((other) => Number(other.count)));
        return (
          <div class="funnel">
            <p class="hint">
              How far attempts came, and what stopped the others.
              <Button icon="rebuild" kind="quiet" onClick={funnel.reload}>
                Count again
              </Button>
            </p>
            {remarks.map(({ step, measure, count: n, detail }) => (
              <Notice tone="wait">
                {step === "backtest" ? `A backtest has ${counted(Number(n), "row")}.` : sentence(`${measure}: ${count(n)}`)}{" "}
                {detail}
              </Notice>
            ))}
            <Listing headings={["Step", "Measure", "#Count", "", "Detail"]}>
              {rows.map((row, i) => {
                const first = row.step !== rows[i - 1]?.step;
                return (
                  <tr class={first ? "first" : ""}>
                    <td class="wrap">{first && (row.step === "result" ? <b>Result</b> : <Code>{row.step}</Code>)}</td>
                    <td>{row.measure}</td>
                    <td class="number">{count(row.count)}</td>
                    <td class="bar">
                      {row.count !== "0" && (
                        <i
                          class={`${toneOf(row.measure)} ${isEvents(row) ? "events" : ""}`}
                          style={{ width: `${(100 * Number(row.count)) / mostLike(row)}%` }}
                        />
                      )}
                    </td>
                    <td class="wrap muted">{toneOf(row.measure) === "bad" ? <Code>{row.detail}</Code> : row.detail}</td>
                  </tr>
                );
              })}
            </Listing>
          </div>
        );
      }}
    </Await>
  );
}

export function Plan({ target }: { target: Sql }) {
  const plan = useLoad((client) => client.records<Record<"step" | "detail", string>>(sql`EXPLAIN ${target}`), [target.text]);
  return (
    <Await loaded={plan}>
      {(steps) => (
        <Listing headings={["Step", "Detail"]}>
          {steps.map(({ step, detail }) => (
            <tr class={step === "warning" ? "attention" : ""}>
              <td>{step}</td>
              <td class="wrap">{detail}</td>
            </tr>
          ))}
        </Listing>
      )}
    </Await>
  );
}
