import { useState } from "preact/hooks";
import type { Cell, Outline } from "../data/api";
import { listStreams, sameName } from "../data/catalog";
import { parseTime, shortTime } from "../data/format";
import { truthOf } from "../data/match";
import { type Sql, sql } from "../data/sql";
import { useLoad } from "../hooks";
import { Await, Badge, Button, Empty, submitted } from "../ui/basics";
import { Code } from "../ui/Editor";
import { TruthTimeline } from "../ui/Timeline";
import { EventList } from "./Stream";

type Props = { target: Sql; outline: Outline };
type Step = Record<"step" | "outcome" | "explanation", string> & Record<"_seq" | "time", Cell>;

/** Lets the user pick an event, and says what became of it. */
export function WhyNot({ target, outline }: Props) {
  const streams = useLoad(listStreams, []);
  const [chosen, setChosen] = useState(0);
  const [filter, setFilter] = useState("");
  const [seq, setSeq] = useState<string>();
  return (
    <Await loaded={streams}>
      {(all) => {
        // Only the first positive variable's events start a match. If that is a pattern's, they may be in any stream.
        const first = outline.lanes?.find((lane) => !lane.negated)?.streams ?? [];
        const own = first.filter((path) => path.length > 1 || all.some((stream) => sameName(stream.name, path[0]!)));
        const paths = own.length > 0 ? own : all.map((stream) => [stream.name]);
        return (
          <div class="whynot">
            <div>
              <form class="toolbar" onSubmit={submitted((field) => setFilter(field("filter").trim()))}>
                <select aria-label="Stream" onChange={(event) => setChosen(event.currentTarget.selectedIndex)}>
                  {paths.map((path) => (
                    <option>{path.join(".")}</option>
                  ))}
                </select>
                <input
                  name="filter"
                  class="mono"
                  aria-label="Condition on the events"
                  placeholder="Condition, such as _seq = 12"
                  spellcheck={false}
                />
                <Button submit>Find</Button>
              </form>
              {paths[chosen] && (
                <EventList
                  key={`${chosen} ${filter}`}
                  path={paths[chosen]}
                  filter={filter}
                  size={10}
                  pick={{ key: "_seq", verb: "Explain event", current: seq, onPick: (event) => setSeq(event._seq!) }}
                />
              )}
            </div>
            <div aria-live="polite">
              {seq ? (
                <Explanation target={target} outline={outline} seq={BigInt(seq)} />
              ) : (
                <Empty title="Pick an event" about="See whether it led to a match and, if not, what stopped it." />
              )}
            </div>
          </div>
        );
      }}
    </Await>
  );
}

function Explanation({ target, outline, seq }: Props & { seq: bigint }) {
  const answer = useLoad(
    async (client) => {
      const [verdict, ...steps] = await client.records<Step>(sql`EXPLAIN MISS ${target} FOR ${seq}`);
      const moment = verdict?.time ? parseTime(verdict.time) : 0n;
      const truth = outline.condition && verdict?.time ? await truthOf(client, outline, seq, moment, moment) : undefined;
      return { verdict: verdict!, steps, moment, truth };
    },
    [target.text, seq],
  );
  return (
    <Await loaded={answer}>
      {({ verdict, steps, moment, truth }) => (
        <div class="stack explanation">
          <h3>
            Event {String(seq)} <Badge>{verdict.outcome}</Badge>
          </h3>
          <p>{verdict.explanation}</p>
          <ol class="steps">
            {steps.map((step) => (
              <li>
                <div>
                  <Code>{step.step}</Code> <Badge>{step.outcome}</Badge>
                  {step.time && <small class="muted">{shortTime(step.time)}</small>}
                </div>
                {step.explanation !== verdict.explanation && <p class="muted">{step.explanation}</p>}
              </li>
            ))}
          </ol>
          {truth && <TruthTimeline truth={truth} moment={moment} momentLabel="this event" />}
        </div>
      )}
    </Await>
  );
}
