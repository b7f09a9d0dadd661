import type { Client, Query } from "../data/api";
import { count, durationText, longestDuration, parseTime, shortTime, timeText } from "../data/format";
import { isResult, type Match, type Step, storyOf, truthOf } from "../data/match";
import type { Cell } from "../data/reply";
import { name } from "../data/sql";
import { useLoad } from "../hooks";
import { Button, Notice, Warnings } from "../ui/basics";
import { Dialog } from "../ui/Dialog";
import { Listing, ValueList } from "../ui/Grid";
import { StepTimeline, TruthTimeline } from "../ui/Timeline";
import { Await } from "../ui/waiting";

type Props = {
  match: Match;
  pattern: string;
  version: string;
  query: Query;
  mayExplain: boolean;
  onNewer?: () => void;
  onOlder?: () => void;
  onClose: () => void;
};

const spanOf = (match: Match) => [parseTime(match.match_start!), parseTime(match.match_time!)] as const;

export function MatchDetail({ match, pattern, version, query, mayExplain, onNewer, onOlder, onClose }: Props) {
  const [start, end] = spanOf(match);
  const results = Object.entries(match).filter(([column]) => isResult(column));
  return (
    <Dialog title={`Match ${match.match_id}`} wide onClose={onClose}>
      <div class="stack">
        <p class="muted">
          Decided at {shortTime(match.match_time!)}
          {end > start && `, ${durationText(end - start)} after it began`}.
          {match.match_version !== version && ` Version ${match.match_version} of the query made it, and has been replaced.`}
        </p>
        <ValueList values={results} />
        {mayExplain ? (
          <Story match={match} pattern={pattern} query={query} />
        ) : (
          <p class="muted">Its events are in streams that you may not read.</p>
        )}
        <footer class="actions">
          <Button repeats disabled={!onNewer} onClick={onNewer}>
            Newer
          </Button>
          <Button repeats disabled={!onOlder} onClick={onOlder}>
            Older
          </Button>
        </footer>
      </div>
    </Dialog>
  );
}

function Story({ match, pattern, query }: Pick<Props, "match" | "pattern" | "query">) {
  const [start, end] = spanOf(match);
  async function load(client: Client) {
    const story = await storyOf(client, pattern, BigInt(match.match_id!));
    const [first, latest] = story.steps;
    if (first?.kind !== "condition") return { ...story, isCondition: false, truth: undefined };
    const span = end > start ? end - start : longestDuration(query.text);
    const question = {
      target: name(pattern),
      seq: BigInt(latest!.seq!),
      moment: end,
      span,
      version: BigInt(match.match_version!),
    };
    const truth = await truthOf(client, question);
    return { ...story, isCondition: true, truth, warnings: [...story.warnings, ...(truth?.warnings ?? [])] };
  }
  const story = useLoad(load, [match.match_id]);
  return (
    <Await loaded={story} label="Reading its events">
      {({ steps, events, warnings, isCondition, truth }) => {
        const shown = steps.filter((step) => step.number > 0);
        return (
          <>
            {truth && <TruthTimeline truth={truth} moment={end} momentLabel="matched" since={start} />}
            {!isCondition && <StepTimeline steps={steps} start={start} end={end} />}
            <Warnings messages={warnings} />
            <Notice tone="wait">
              {shown.length < events &&
                `Of its ${count(events)} events, the first and last ${count(shown.length / 2)} are shown.`}
            </Notice>
            <Events events={shown} start={start} />
          </>
        );
      }}
    </Await>
  );
}

/** Tells a value that only repeats the event's time. */
const isAt = (cell: Cell, time?: bigint) =>
  /^\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d{1,6})?Z?$/.test(cell ?? "") && parseTime(cell!.replace("Z", "")) === time;

const Events = ({ events, start }: { events: Step[]; start: bigint }) => (
  <div class="card">
    <Listing headings={["Event", "Time", "#From start", "#_seq", "Values"]}>
      {events.map(({ variable, kind, number, from, seq, values }) => (
        <tr>
          <td>
            <span class={kind === "erased" ? "dot erased" : "dot"}>{number}</span> <b>{variable}</b>
          </td>
          <td>{from === undefined ? "–" : timeText(from)}</td>
          <td class="number muted">{from !== undefined && (from < start ? "−" : "+") + durationText(from - start)}</td>
          <td class="number muted">{seq}</td>
          <td class="wrap">
            {kind === "erased" && <span class="muted">No longer stored</span>}
            <ValueList values={values.filter(([, cell]) => !isAt(cell, from))} />
          </td>
        </tr>
      ))}
    </Listing>
  </div>
);
