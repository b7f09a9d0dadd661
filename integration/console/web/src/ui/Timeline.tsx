import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { pathText } from "../data/catalog";
import { floorTo, roundStep, SECOND, timeText } from "../data/format";
import type { Step, Truth } from "../data/match";
import { useRoute } from "../route";
import { Code } from "./Editor";

/** Turns times into places along a track. */
function scale(from: bigint, to: bigint) {
  const percent = (length: bigint) => `${(100 * Number(length)) / Number(to - from)}%`;
  return {
    from,
    to,
    share: (time: bigint) => Number(time - from) / Number(to - from),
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
type Axis = ReturnType<typeof scale>;
type FrameProps = { axis: Axis; tracks: Track[]; moment: bigint; momentLabel: string; since?: bigint };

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

type Timed = Step & { from: bigint };

function labelOf(events: Timed[]): string {
  const [first, last] = [events[0]!.number, events.at(-1)!.number];
  if (events.length === 1) return String(first);
  return last - first + 1 === events.length ? `${first}–${last}` : `×${events.length}`;
}

/** The pixels that a dot takes, with a gap after it. */
const widthOf = (events: Timed[]) => Math.max(20, 10 + 7 * labelOf(events).length) + 3;

/** A track's events. Those that would overlap share a dot. */
function Dots({ axis, events }: { axis: Axis; events: Timed[] }) {
  const track = useRef<HTMLSpanElement>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => setWidth(track.current?.clientWidth ?? 0));
    observer.observe(track.current!);
    return () => observer.disconnect();
  }, []);
  const groups: Timed[][] = [];
  for (const event of width > 0 ? events : []) {
    const last = groups.at(-1);
    if (last && (axis.share(event.from) - axis.share(last[0]!.from)) * width < widthOf(last)) last.push(event);
    else groups.push([event]);
  }
  const describe = (event: Timed) => `${event.number}: ${timeText(event.from)}, _seq ${event.seq}`;
  return (
    <span ref={track} class="dots">
      {groups.map((group) => (
        <span
          class={group.every((event) => event.kind === "erased") ? "dot erased" : "dot"}
          style={axis.at(group[0]!.from)}
          title={group.slice(0, 20).map(describe).join("\n")}
        >
          {labelOf(group)}
        </span>
      ))}
    </span>
  );
}

/** Draws the steps of one variable. Nothing is drawn at a time that is not known. */
function marksOf(axis: Axis, steps: Step[]): ComponentChildren {
  const { kind, from, to } = steps[0]!;
  if (kind === "left out") return <small class="remark">left out</small>;
  if (kind === "absence") {
    if (from === undefined || to === undefined) return <small class="remark">none came; the time is not known</small>;
    const title = `No such event came from ${timeText(from)} to ${timeText(to)}`;
    return <span class="band absent" style={axis.over(from, to)} role="img" aria-label={title} title={title} />;
  }
  const events = steps.filter((step): step is Timed => step.number > 0 && step.from !== undefined);
  return (
    <>
      {kind === "window" && <span class="band window" style={axis.over(from!, to!)} title="The window" />}
      {events.length > 1 && <span class="run" style={axis.over(events[0]!.from, events.at(-1)!.from)} />}
      {events.length === 0 && <small class="remark">no longer stored</small>}
      <Dots axis={axis} events={events} />
    </>
  );
}

/** A track for each variable of a sequence, a row pattern or a window. */
export function StepTimeline({ steps, start, end }: { steps: Step[]; start: bigint; end: bigint }) {
  const { database } = useRoute();
  const first = steps.reduce((least, { from }) => (from !== undefined && from < least ? from : least), start);
  const margin = end > first ? (end - first) / 10n + 1n : SECOND;
  const axis = scale(first - margin / 2n, end + margin);
  const tracks = [...new Set(steps.map((step) => step.variable))].map((variable): Track => {
    const own = steps.filter((step) => step.variable === variable);
    const label = (
      <>
        <b>{own[0]!.kind === "absence" ? "no " + variable : variable}</b>{" "}
        <span class="muted">
          {[...new Set(own.map((step) => pathText(step.path, database)))].filter((input) => input !== variable).join(", ")}
        </span>
      </>
    );
    return { label, marks: marksOf(axis, own) };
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
