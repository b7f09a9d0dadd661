import { type Fault, isCancellation, Lost, ServerError, type Span } from "./errors";
import { shortTime } from "./format";

/** Values stay text, since numbers and dates would lose digits. */
export type Cell = string | null;
export type Column = { name: string; type: string };
export type Table = { columns: Column[]; rows: Cell[][]; truncated: boolean; warnings: string[] };

/** What has become of a statement that wrote something. */
type Fate = "stored" | "pending" | "rolled back" | "unknown";
type Progress = "waiting" | "running" | "done" | "failed" | "cancelled" | "not run" | "unknown";
export type Outcome = Table & Span & { progress: Progress; fate?: Fate; changed: number };

export const verdictOf = ({ fate, progress }: Outcome) => (fate === "pending" ? "not committed" : (fate ?? progress));

export type Line = {
  statements?: Span[];
  columns?: Column[];
  row?: Cell[];
  done?: Span & { truncated: boolean; changed: number; warnings?: string[] };
  fates?: Record<number, Fate>;
  beat?: { percent?: number };
  error?: Fault;
  end?: true;
};

function waitingAt(span: Span): Outcome {
  return { ...span, progress: "waiting", columns: [], rows: [], truncated: false, warnings: [], changed: 0 };
}

/** What a script has given so far. */
export class Reply {
  outcomes: Outcome[] = [];
  /** How much of its history the running statement has read. */
  percent?: number;
  error?: unknown;
  hasEnded = false;
  /** Tells that the end of the run has rolled writes back. */
  wasLeftOpen = false;
  private finished = 0;

  constructor(readonly script: string) {}

  private get running(): Outcome {
    return (this.outcomes[this.finished] ??= waitingAt({ from: 0, to: 0 }));
  }

  take(line: Line) {
    if (line.row) return void this.running.rows.push(line.row);
    if (line.statements) this.outcomes = line.statements.map(waitingAt);
    if (line.columns) this.running.columns = line.columns;
    if (line.beat) this.percent = line.beat.percent;
    if (line.done) {
      Object.assign(this.running, line.done, { progress: "done" });
      [this.finished, this.percent] = [this.finished + 1, undefined];
    }
    if (this.finished < this.outcomes.length) this.running.progress = "running";
    for (const [place, fate] of Object.entries(line.fates ?? {})) (this.outcomes[Number(place)] ?? this.running).fate = fate;
    if (line.error || line.end) this.wasLeftOpen = !!line.fates;
    if (line.error) this.fail(new ServerError(line.error, this.script));
    if (line.end) this.hasEnded = true;
  }

  /** A server that can no longer be heard may have gone on with the rest, and may have committed it. */
  fail(error: unknown) {
    [this.error, this.hasEnded] = [error, true];
    for (const outcome of this.outcomes) {
      if (error instanceof Lost && outcome.fate === "pending") outcome.fate = "unknown";
      if (outcome.progress === "done") continue;
      if (error instanceof Lost) outcome.progress = "unknown";
      else if (outcome.progress === "waiting") outcome.progress = "not run";
      else outcome.progress = isCancellation(error) ? "cancelled" : "failed";
    }
  }

  get wasCancelled(): boolean {
    return isCancellation(this.error);
  }

  /** Tells that a write may or may not have been stored. */
  get isInDoubt(): boolean {
    if (this.outcomes.length === 0) return this.error instanceof Lost;
    return this.outcomes.some((outcome) => verdictOf(outcome) === "unknown");
  }
}

export const recordOf = (table: Pick<Table, "columns">, row: Cell[]): Record<string, Cell> =>
  Object.fromEntries(table.columns.map((column, i) => [column.name, row[i] ?? null]));

/** Gives each row as an object. The caller says which columns the table has. */
export const recordsOf = <Row extends Record<string, Cell>>(table: Table) => table.rows.map((row) => recordOf(table, row) as Row);

export const isNumeric = (column: Column) => /INT$|^BIT$|DECIMAL|DOUBLE|FLOAT/.test(column.type);

export const shownAs = (column: Column, cell: Cell) =>
  cell && /^(DATETIME|TIMESTAMP)/.test(column.type) ? shortTime(cell) : cell;
