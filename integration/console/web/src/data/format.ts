import type { Cell } from "./reply";

/** Times and durations are microseconds, in a bigint so that none is lost. */
export const SECOND = 1_000_000n;

export const units: Record<string, bigint> = {
  MICROSECOND: 1n,
  MILLISECOND: 1000n,
  SECOND,
  MINUTE: 60n * SECOND,
  HOUR: 3600n * SECOND,
  DAY: 86_400n * SECOND,
  WEEK: 604_800n * SECOND,
};

export function parseTime(text: string): bigint {
  const [whole = "", fraction = ""] = text.split(".");
  return BigInt(Date.parse(whole.length > 10 ? whole.replace(" ", "T") + "Z" : whole)) * 1000n + BigInt(fraction.padEnd(6, "0"));
}

export function timeText(time: bigint): string {
  const fraction = ((time % SECOND) + SECOND) % SECOND;
  const whole = new Date(Number(time - fraction) / 1000).toISOString().slice(0, 19).replace("T", " ");
  return shortTime(`${whole}.${String(fraction).padStart(6, "0")}`);
}

/** Drops the groups of zeros that end a time's fraction. */
export const shortTime = (text: string) => text.replace(/\.000000$|(?<=\.\d{3})000$/, "");

export const toSecond = (time: Cell) => time?.slice(0, 19) ?? "–";

export function durationText(length: bigint): string {
  const size = Number(length < 0n ? -length : length);
  const scales = Object.entries({ d: 864e8, h: 36e8, min: 6e7, s: 1e6, ms: 1e3 });
  const [unit, scale] = scales.find(([, scale]) => size >= scale) ?? [size ? "µs" : "s", 1];
  const [smaller, part] = scales.find(([, other]) => other < scale) ?? ["", 1];
  if (scale <= 1e6) return `${Number((size / scale).toPrecision(3))} ${unit}`;
  const rest = Math.floor((size % scale) / part);
  return `${Math.floor(size / scale)} ${unit}${rest ? ` ${rest} ${smaller}` : ""}`;
}

/** The longest duration that a query's text names, or else a minute. */
export function longestDuration(query: string): bigint {
  const found = query.matchAll(new RegExp(`(\\d+(?:\\.\\d+)?)\\s*(${Object.keys(units).join("|")})`, "gi"));
  const longest = Math.max(0, ...Array.from(found, ([, n, unit = ""]) => Number(n) * Number(units[unit.toUpperCase()])));
  return longest >= 1 ? BigInt(Math.round(longest)) : 60n * SECOND;
}

const roundSteps = [
  ...[1n, 10n, 100n, 1000n, 10_000n, 100_000n].flatMap((n) => [n, 2n * n, 5n * n]),
  ...[1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200].map((n) => BigInt(n) * SECOND),
];

/** A round length of time that goes into a span at most so many times. */
export function roundStep(span: bigint, most: number): bigint {
  const least = span / BigInt(most) + 1n;
  const day = 86_400n * SECOND;
  return roundSteps.find((step) => step >= least) ?? (least / day + 1n) * day;
}

export const floorTo = (time: bigint, step: bigint) => time - (((time % step) + step) % step);

export const count = (value: Cell | number) => (value === null ? "–" : BigInt(value).toLocaleString("en"));

export const counted = (n: number, one: string, many = one + "s") => `${count(n)} ${n === 1 ? one : many}`;

export function bytesText(value: Cell): string {
  const power = Math.min(3, Math.floor(Math.log2(Number(value) || 1) / 10));
  return `${Number((Number(value) / 1024 ** power).toFixed(1))} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

export const secondsText = (seconds: number) => `${seconds.toFixed(seconds < 1 ? 2 : 1)} s`;

/** Makes a sentence of one of the server's messages. */
export const sentence = (text: string) => text.charAt(0).toUpperCase() + text.slice(1).replace(/(?<![.?])$/, ".");
