import type { ComponentChildren } from "preact";
import type { Lane } from "../data/api";
import { sameName } from "../data/catalog";
import { floorTo, roundStep, SECOND, timeText } from "../data/format";
import type { MatchEvent, Truth } from "../data/match";
import { Code } from "./Editor";

/** Turns times into places along a track. */
function scale(from: bigint, to: bigint) {
  const percent = (length: bigint) => `${(100 * Number(length)) / Number(to - from)}%`;
  return {
    from,
    to,
    at: (time: bigint) => ({ left: percent(time - from) }),
    over: (start: bigint, end: bigint) => ({ left: percent(start - from), width: percent(end - start) }),
  };
}

function tickText(time: bigint, step: bigint): string {
  const text = timeText(time);
  if (step >= 86_400n * SECOND) return text.slice(0, 10);
  if (step >= 3600n * SECOND) return text.slice(5, 16);
  return text.slice(11, step >= 60n * SECOND ? 16 : undefined);
}

type Track = { label: ComponentChildren; marks: ComponentChildren };
type FrameProps = { axis: ReturnType<typeof scale>; tracks: Track[]; moment: bigint; momentLabel: string; since?: bigint };

function Frame({ axis, tracks, moment, momentLabel, since }: FrameProps) {
  const step = roundStep(axis.to - axis.from, 7);
  const ticks: bigint[] = [];
  for (let tick = floorTo(axis.from, step) + step; tick < axis.to - step / 5n; tick += step) ticks.push(tick);
  const rules = [
    ...ticks.map((tick) => <i class="rule" style={axis.at(tick)} />),
    <i class="rule moment" style={axis.at(moment)} />,
  ];
  return (
    <div class="timeline">
      <div class="ticks top">
        <span style={axis.at(moment)}>{momentLabel}</span>
      </div>
      {tracks.map(({ label, marks }) => (
        <>
          <div class="label">{label}</div>
          <div class="track">
            {since !== undefined && <i class="span" style={axis.over(since, moment)} />}
            {rules}
            {marks}
          </div>
        </>
      ))}
      <div class="ticks" aria-hidden="true">
        {ticks.map((tick) => (
          <span style={axis.at(tick)}>{tickText(tick, step)}</span>
        ))}
      </div>
    </div>
  );
}

const streamsOf = (lane: Lane) => lane.streams.map((path) => path.join(".")).join(", ");

/** A track for each variable. A negated one shows the gap in which it had no event. */
export function SequenceTimeline({
  lanes,
  events,
  start,
  end,
}: {
  lanes: Lane[];
  events: MatchEvent[];
  start: bigint;
  end: bigint;
}) {
  const margin = end > start ? (end - start) / 12n + 1n : SECOND;
  const axis = scale(start - margin, end + margin);
  const isOn = (lane: Lane) => (event: MatchEvent) => !lane.variable || sameName(event.variable, lane.variable);
  const eventsOn = (some: Lane[]) => events.filter((event) => some.some((lane) => isOn(lane)(event)));
  const tracks = lanes.map((lane, i): Track => {
    const label = (
      <>
        <b>{lane.negated ? "no " + lane.variable : lane.variable}</b> <span class="muted">{streamsOf(lane)}</span>
      </>
    );
    if (lane.negated) {
      const gap = axis.over(eventsOn(lanes.slice(0, i)).at(-1)?.time ?? axis.from, eventsOn(lanes.slice(i + 1))[0]?.time ?? end);
      return { label, marks: <span class="band absent" style={gap} title="No such event came in this time" /> };
    }
    const own = events.filter(isOn(lane));
    const marks = [
      own.length > 1 && <span class="run" style={axis.over(own[0]!.time, own.at(-1)!.time)} />,
      ...own.map((event) => (
        <span class="dot" style={axis.at(event.time)} title={`${timeText(event.time)}, _seq ${event._seq}`}>
          {events.length < 100 && events.indexOf(event) + 1}
        </span>
      )),
    ];
    return { label, marks };
  });
  return <Frame axis={axis} tracks={tracks} moment={end} momentLabel="matched" />;
}

/** A track for each part of a condition, and under them one for the whole. */
export function TruthTimeline({ truth, ...marked }: { truth: Truth } & Omit<FrameProps, "axis" | "tracks">) {
  const axis = scale(truth.from, truth.to);
  const track = ({ text, bands }: Truth["parts"][number], whole: boolean): Track => ({
    label: whole ? <b>The whole condition</b> : <Code>{text}</Code>,
    marks: bands.map(({ from, to, holds }) => {
      const label = `${holds} from ${timeText(from)} to ${timeText(to)}`;
      return (
        <span
          class={`band ${holds} ${whole ? "whole" : ""}`}
          style={axis.over(from, to)}
          role="img"
          aria-label={label}
          title={label}
        />
      );
    }),
  });
  const tracks = [...truth.parts.slice(1).map((part) => track(part, false)), track(truth.parts[0]!, true)];
  return (
    <>
      <Frame axis={axis} tracks={tracks} {...marked} />
      <p class="legend muted">
        <i class="band true" /> true <i class="band false" /> false
        {marked.since !== undefined && [<i class="band span" />, "from the match's start"]}
        {truth.truncated && " · The truth changes too often to draw all of it."}
      </p>
    </>
  );
}
