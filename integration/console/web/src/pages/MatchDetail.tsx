import type { Cell, Lane, Outline } from "../data/api";
import { count, durationText, parseTime, shortTime, timeText } from "../data/format";
import { eventsOf, type Match, type MatchEvent, referencesOf, truthOf } from "../data/match";
import { useLoad } from "../hooks";
import { Await, Button, Notice } from "../ui/basics";
import { Dialog } from "../ui/Dialog";
import { Listing, Value } from "../ui/Grid";
import { SequenceTimeline, TruthTimeline } from "../ui/Timeline";

const isTime = (cell: Cell): cell is string => /^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d{1,6})?$/.test(cell ?? "");

const manyColumns = 8;

/** Of many columns, those that are NULL are only counted. */
function Values({ values }: { values: [string, Cell][] }) {
  const shown = values.filter(([, cell]) => cell !== null || values.length <= manyColumns);
  if (shown.length < values.length) shown.push([`${values.length - shown.length} more`, null]);
  return (
    <dl class="values">
      {shown.map(([column, cell]) => (
        <div>
          <dt>{column}</dt>
          <dd>
            <Value cell={cell} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

/** The variables of a match whose query has been replaced since. */
const lanesOf = (events: MatchEvent[]): Lane[] => [
  ...new Map(events.map(({ variable, stream }) => [variable, { variable, negated: false, streams: [[stream]] }])).values(),
];

type Props = {
  match: Match;
  outline: Outline;
  outdated: boolean;
  onNewer?: () => void;
  onOlder?: () => void;
  onClose: () => void;
};

export function MatchDetail({ match, outline, outdated, onNewer, onOlder, onClose }: Props) {
  const [start, end] = [parseTime(match.match_start!), parseTime(match.match_time!)];
  const references = referencesOf(match);
  const story = useLoad(
    async (client) => ({
      events: await eventsOf(client, match, outline.lanes ?? []),
      truth:
        outline.condition && !outdated ? await truthOf(client, outline, BigInt(references[0]?._seq ?? 0), start, end) : undefined,
    }),
    [match.match_id],
  );
  const results = Object.entries(match).filter(([column]) => !/^match_(id|start|time|version|events)$/.test(column));
  return (
    <Dialog title={`Match ${match.match_id}`} wide onClose={onClose}>
      <div class="stack">
        <p class="muted">
          Decided at {shortTime(match.match_time!)}
          {end > start && `, ${durationText(end - start)} after it began`}.
        </p>
        <Values values={results} />
        <Notice tone="wait">
          {outdated && `Version ${match.match_version} of the query made this match, and has been replaced.`}
        </Notice>
        <Await loaded={story}>
          {({ events, truth }) => (
            <>
              {truth && <TruthTimeline truth={truth} moment={end} momentLabel="matched" since={start} />}
              {!outline.condition && (
                <SequenceTimeline
                  lanes={outdated ? lanesOf(events) : (outline.lanes ?? [])}
                  events={events}
                  start={start}
                  end={end}
                />
              )}
              <Notice tone="wait">
                {events.length < references.length &&
                  `${count(events.length)} of its ${count(references.length)} events are shown. The others are no longer stored, or lie in the middle of a long run.`}
              </Notice>
              {events.length > 0 && <Events events={events} start={start} />}
            </>
          )}
        </Await>
        <footer class="actions">
          <Button disabled={!onNewer} onClick={onNewer}>
            Newer
          </Button>
          <Button disabled={!onOlder} onClick={onOlder}>
            Older
          </Button>
        </footer>
      </div>
    </Dialog>
  );
}

const Events = ({ events, start }: { events: MatchEvent[]; start: bigint }) => (
  <div class="card">
    <Listing headings={["Event", "Time", "#From start", "#_seq", "Values"]}>
      {events.map(({ variable, time, _seq, values }, i) => (
        <tr>
          <td>
            <span class="dot">{i + 1}</span> <b>{variable}</b>
          </td>
          <td>{timeText(time)}</td>
          <td class="number muted">{(time < start ? "−" : "+") + durationText(time - start)}</td>
          <td class="number muted">{_seq}</td>
          <td class="wrap">
            <Values values={Object.entries(values).filter(([, cell]) => !isTime(cell) || parseTime(cell) !== time)} />
          </td>
        </tr>
      ))}
    </Listing>
  </div>
);
