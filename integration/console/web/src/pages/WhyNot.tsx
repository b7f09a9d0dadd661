import { useState } from "preact/hooks";
import type { Query } from "../data/api";
import { type Path, pathText, streamsUnder } from "../data/catalog";
import { longestDuration, parseTime, shortTime } from "../data/format";
import { truthOf } from "../data/match";
import type { Cell } from "../data/reply";
import { type Sql, sql } from "../data/sql";
import { changes } from "../data/state";
import { useLoad, useShared } from "../hooks";
import { useRoute } from "../route";
import { Badge, Button, Empty, Notice } from "../ui/basics";
import { Code } from "../ui/Editor";
import { condition, useFinder } from "../ui/Finder";
import { TruthTimeline } from "../ui/Timeline";
import { Await } from "../ui/waiting";
import { EventList } from "./EventList";

type Props = { target: Sql; query: Query };
type Step = Record<"step" | "outcome" | "explanation", string> & Record<"_seq" | "time", Cell>;

/** Lets the user pick an event, and says what became of it. */
export function WhyNot({ target, query }: Props) {
  const streams = useLoad((client) => streamsUnder(client, query), [query.text]);
  const [seq, setSeq] = useState<string>();
  return (
    <Await loaded={streams}>
      {(paths) => (
        <div class="whynot">
          <EventPicker paths={paths} current={seq} onPick={setSeq} />
          <div aria-live="polite">
            {seq ? (
              <Explanation target={target} query={query} seq={BigInt(seq)} />
            ) : (
              <Empty title="Pick an event" about="See whether it led to a match and, if not, what stopped it." />
            )}
          </div>
        </div>
      )}
    </Await>
  );
}

function EventPicker({ paths, current, onPick }: { paths: Path[]; current?: string; onPick: (seq: string) => void }) {
  const { database } = useRoute();
  const [chosen, setChosen] = useState(0);
  const { form, filter, mistake } = useFinder("events/" + paths[0]?.[1], [condition("Condition, such as _seq = 12")]);
  const path = paths[chosen];
  return (
    <div>
      <div class="picker">
        <select aria-label="Stream" onChange={(event) => setChosen(event.currentTarget.selectedIndex)}>
          {paths.map((path) => (
            <option>{pathText(path, database)}</option>
          ))}
        </select>
        {form}
      </div>
      {mistake}
      {path && (
        <EventList
          key={chosen}
          path={path}
          filter={filter}
          size={10}
          pick={{ key: "_seq", verb: "Explain event", current, onPick: (event) => onPick(event._seq!) }}
        />
      )}
    </div>
  );
}

/** Takes out of the verdict the sentences on how a pattern differs from its backtest, which have rows of their own. */
function splitAnswer([verdict, ...rest]: Step[]) {
  const isRemark = (step: Step) => /^(pattern|backtest)$/.test(step.step) && verdict!.explanation.includes(step.explanation);
  const remarks = rest.filter(isRemark).map((step) => step.explanation);
  const isInMatch = verdict!.outcome === "no match" && rest.some((step) => step.outcome === "in match");
  return {
    outcome: isInMatch ? "in match" : verdict!.outcome,
    lead: remarks.reduce((text, remark) => text.replace(remark, ""), verdict!.explanation).trim(),
    remarks,
    // That it cannot be the first event too is no news.
    steps: rest.filter((step) => !isRemark(step) && (!isInMatch || step.outcome === "in match")),
    moment: verdict!.time ? parseTime(verdict!.time) : undefined,
  };
}

export function Explanation({ target, query, seq }: Props & { seq: bigint }) {
  const answer = useLoad(
    async (client) => {
      const { moment, ...rest } = splitAnswer(await client.records<Step>(sql`EXPLAIN MISS ${target} FOR ${seq}`));
      const question = query.kind === "condition" &&
        moment !== undefined && { target, seq, moment, span: longestDuration(query.text) };
      // The verdict stands without it, and says itself what is amiss.
      const truth = question ? await truthOf(client, question).catch(() => undefined) : undefined;
      return { ...rest, moment, truth };
    },
    [target.text, seq, useShared(changes)],
  );
  return (
    <Await loaded={answer} label="Following the event">
      {({ outcome, lead, remarks, steps, moment, truth }) => (
        <div class="stack explanation">
          <h3>
            Event {String(seq)} <Badge>{outcome}</Badge>
            <Button icon="rebuild" label="Ask again" kind="quiet" onClick={answer.reload} />
          </h3>
          {lead && <p>{lead}</p>}
          <Notice tone="wait">{remarks.join(" ")}</Notice>
          <ol class="steps">
            {steps.map((step) => (
              <li>
                <div>
                  <Code>{step.step}</Code> <Badge>{step.outcome}</Badge>
                  {step.time && <small class="muted">{shortTime(step.time)}</small>}
                </div>
                {!lead.includes(step.explanation) && <p class="muted">{step.explanation}</p>}
              </li>
            ))}
          </ol>
          {truth && <TruthTimeline truth={truth} moment={moment!} momentLabel="this event" />}
        </div>
      )}
    </Await>
  );
}
