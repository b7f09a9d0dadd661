import { useEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import type { Histogram } from "../data/histogram";
import { counted, durationText, timeText } from "../data/format";
import { useEvent } from "../hooks";

export function Sparkline({ values, label }: { values: number[]; label: string }) {
  const [most, width] = [Math.max(...values) || 1, 120 / values.length];
  return (
    <svg class="sparkline" viewBox="0 0 120 26" role="img" aria-label={label}>
      <title>{label}</title>
      {values.map((value, i) => {
        const height = value ? 2 + (24 * value) / most : 1;
        return <rect class={value ? "" : "zero"} x={i * width} y={26 - height} width={Math.min(width - 1, 5)} height={height} />;
      })}
    </svg>
  );
}

const dark = matchMedia("(prefers-color-scheme: dark)");
const height = 150;
const wholeSteps = Array.from({ length: 12 }, (_, power) => [1, 2, 5].map((n) => n * 10 ** power)).flat();
const compact = new Intl.NumberFormat("en", { notation: "compact" });

/** Each row gives a least step in seconds, then the label and what is added when the year, month, day, hour, minute or second changes. */
const day = "\n{YYYY}-{MM}-{DD}";
const timeLabels = [
  [86_400, "{YYYY}-{MM}-{DD}", null, null, null, null, null, null, 1],
  [60, "{HH}:{mm}", day, null, day, null, null, null, 1],
  [1, "{HH}:{mm}:{ss}", day, null, day, null, null, null, 1],
  [0.001, "{HH}:{mm}:{ss}.{fff}", day, null, day, null, null, null, 1],
];

function plotOptions(element: HTMLElement, onHover: (bin: number | null) => void): uPlot.Options {
  // A canvas needs the style sheet's colours resolved.
  const style = getComputedStyle(element);
  const axis = { stroke: style.color, font: `11px ${style.fontFamily}`, ticks: { show: false } };
  return {
    width: element.clientWidth,
    height,
    padding: [10, 32, 0, 0],
    legend: { show: false },
    cursor: { y: false, points: { show: false }, drag: { x: false } },
    tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), "Etc/UTC"),
    scales: { y: { range: (_plot, _least, most) => [0, Math.max(most, 2)] } },
    axes: [
      { ...axis, grid: { show: false }, size: 38, space: 100, values: timeLabels },
      {
        ...axis,
        grid: { stroke: style.borderColor, width: 1 },
        size: 44,
        incrs: wholeSteps,
        values: (_plot, ticks) => ticks.map((tick) => compact.format(tick)),
      },
    ],
    series: [{}, { fill: style.fill, width: 0, points: { show: false }, paths: uPlot.paths.bars!({ size: [0.85], align: 1 }) }],
    hooks: { setCursor: [(plot) => onHover((plot.cursor.left ?? -1) < 0 ? null : plot.posToVal(plot.cursor.left!, "x"))] },
  };
}

/** Matches over time. */
export function MatchChart({ histogram, about }: { histogram: Histogram; about: string }) {
  const { start, step, counts } = histogram;
  const element = useRef<HTMLDivElement>(null);
  const [plot, setPlot] = useState<uPlot>();
  const [pointed, setPointed] = useState<number | null>(null);
  const [isDark, setDark] = useState(dark.matches);
  useEvent(dark, "change", () => setDark(dark.matches));
  useEffect(() => {
    const parent = element.current!;
    const made = new uPlot(plotOptions(parent, setPointed), [[], []], parent);
    const observer = new ResizeObserver(() => made.setSize({ width: parent.clientWidth, height }));
    observer.observe(parent);
    setPlot(made);
    return () => {
      observer.disconnect();
      made.destroy();
    };
  }, [isDark]);
  useEffect(() => {
    const bars = [...counts, null];
    plot?.setData([bars.map((_, i) => Number(start + BigInt(i) * step) / 1e6), bars]);
  }, [plot, histogram]);
  const bin = pointed === null ? -1 : Math.floor((pointed * 1e6 - Number(start)) / Number(step));
  return (
    <figure class="chart">
      <figcaption>
        <span>
          {about}, per {durationText(step)}
        </span>
        {counts[bin] !== undefined && `${counted(counts[bin], "match", "matches")} from ${timeText(start + BigInt(bin) * step)}`}
      </figcaption>
      <div ref={element} role="img" aria-label={`${about}: at most ${Math.max(...counts)} per ${durationText(step)}`} />
    </figure>
  );
}
