/** Where a statement stands in its script. */
export type Span = { from: number; to: number };
export type Fault = Span & { code: number; message: string };

const interrupted = 1317;
const denials = [1044, 1142, 1227];

/** The server's refusal. Its message has no line and column, since the script may be one that the user never saw. */
export class ServerError extends Error {
  readonly statement: Span;
  readonly code: number;
  /** Where in the script the mistake is. */
  readonly at?: number;

  constructor(
    fault: Fault,
    readonly script = "",
  ) {
    const place = /^line (\d+), column (\d+), (?:at the end|near ".*?"): (.*)/su.exec(fault.message);
    super(fault.code === interrupted ? "Cancelled." : (place?.[3] ?? fault.message));
    [this.statement, this.code] = [fault, fault.code];
    const lines = script.slice(fault.from, fault.to).split("\n", Number(place?.[1] ?? 0));
    if (place && lines.length === Number(place[1])) {
      // The server counts characters, and the page UTF-16 units.
      lines.push([...lines.pop()!].slice(0, Number(place[2]) - 1).join(""));
      this.at = fault.from + lines.join("\n").length;
    }
  }
}

/** No reply came, or only a part of one, so what the server did is not known. */
export class Lost extends Error {}

export const cancellation = () => new ServerError({ code: interrupted, message: "", from: 0, to: 0 });
export const isCancellation = (error: unknown) => error instanceof ServerError && error.code === interrupted;
export const isDenial = (error: unknown) => error instanceof ServerError && denials.includes(error.code);

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

/** Gives an error its place in what the user typed. Of that, the script has a piece that begins at an offset. */
export function messageIn(error: unknown, typed: string, piece = typed, offset = 0): string {
  if (!(error instanceof ServerError) || error.at === undefined) return messageOf(error);
  const start = error.script.lastIndexOf(piece, error.at);
  if (start < 0 || error.at > start + piece.length) return error.message;
  const at = offset + error.at - start;
  const lines = typed.slice(0, at).split("\n");
  const near = /^.{1,24}/u.exec(typed.slice(at))?.[0];
  return `line ${lines.length}, column ${[...lines.at(-1)!].length + 1}, ${near ? `near "${near}"` : "at the end"}: ${error.message}`;
}
