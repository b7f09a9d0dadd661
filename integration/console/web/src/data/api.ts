import type { Sql } from "./sql";

/** Values stay text, since numbers and dates would lose digits. */
export type Cell = string | null;
export type Column = { name: string; type: string };
export type Table = { columns: Column[]; rows: Cell[][]; truncated: boolean };
/** Where a statement stands in its script. */
export type Span = { from: number; to: number };
export type Result = Table & Span & { changed: number; warnings: string[] };

export type Lane = { variable: string; negated: boolean; streams: string[][] };
export type Outline = {
  query: string;
  condition: boolean;
  lanes?: Lane[];
  range: [from: string, to: string];
  types: string;
  retention: string;
};

type Fault = Span & { code: number; message: string };
type Line = {
  connection?: string;
  columns?: Column[];
  row?: Cell[];
  done?: Span & { truncated: boolean; changed: number; warnings?: string[] };
  error?: Fault;
  end?: { database: string };
};

export class ServerError extends Error {
  readonly statement: Span;
  constructor(fault: Fault) {
    super(fault.message);
    this.statement = fault;
  }
}

/** The server counts lines from the start of the statement, and the editor from that of the script. */
export function messageIn(script: string, { message, statement }: ServerError): string {
  const linesBefore = script.slice(0, statement.from).split("\n").length - 1;
  return message.replace(/^line (\d+),/, (_, line) => `line ${Number(line) + linesBefore},`);
}

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

/** Announces "loggedout" when the server no longer takes the session, and "changed" after the user changed something. */
export const news = new EventTarget();

async function send(method: string, path: string, body?: object, signal?: AbortSignal): Promise<Response> {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch("api/" + path, { method, headers, body: JSON.stringify(body), signal }).catch((error: unknown) => {
    throw signal?.aborted ? error : new Error("The server cannot be reached.");
  });
  if (response.ok) return response;
  if (response.status === 401) news.dispatchEvent(new Event("loggedout"));
  const { error }: Line = await response.json().catch(() => ({}));
  throw error ? new ServerError(error) : new Error(`The server answered ${response.status} ${response.statusText}.`);
}

const userOf = async (response: Promise<Response>) => ((await (await response).json()) as { user: string }).user;
export const currentUser = () => userOf(send("GET", "session"));
export const logIn = (user: string, password: string) => userOf(send("POST", "session", { user, password }));
export const logOut = () => userOf(send("DELETE", "session"));

async function* linesOf(response: Response): AsyncGenerator<Line[]> {
  const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = chunk.value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    yield lines.map((line): Line => JSON.parse(line));
  }
}

/** What a script has given so far. */
export type Reply = { results: Result[]; connection?: string; database?: string };
type RunOptions = { limit?: number; verbose?: boolean; onProgress?: (reply: Reply) => void };

/** Runs statements in one database, until its signal says to stop. */
export class Client {
  constructor(
    readonly database: string,
    readonly signal?: AbortSignal,
  ) {}

  private post(path: string, sql: string, options?: object) {
    return send("POST", path, { database: this.database, sql, ...options }, this.signal);
  }

  async run(script: Sql, { limit, verbose, onProgress }: RunOptions = {}): Promise<Reply> {
    const reply: Reply = { results: [] };
    let open: Result | undefined;
    const begin = (columns: Column[]): Result => {
      const result = { columns, rows: [], truncated: false, from: 0, to: 0, changed: 0, warnings: [] };
      reply.results.push(result);
      return result;
    };
    for await (const lines of linesOf(await this.post("run", script.text, { limit, verbose }))) {
      for (const line of lines) {
        if (line.row) open?.rows.push(line.row);
        else if (line.columns) open = begin(line.columns);
        else if (line.connection) reply.connection = line.connection;
        else if (line.done) open = void Object.assign(open ?? begin([]), line.done);
      }
      onProgress?.(reply);
      const last = lines.at(-1);
      if (last?.error) throw new ServerError(last.error);
      if (last?.end) return { ...reply, database: last.end.database };
    }
    throw new Error("The server broke off its reply.");
  }

  async table(statement: Sql, limit = 100_000): Promise<Table> {
    return (await this.run(statement, { limit })).results.at(-1)!;
  }

  /** Gives each row as an object. The caller says which columns the statement has. */
  async records<Row extends Record<string, Cell>>(statement: Sql): Promise<Row[]> {
    const table = await this.table(statement);
    return table.rows.map((row) => recordOf(table, row) as Row);
  }

  /** Runs statements that change something, and returns their warnings. */
  async change(script: Sql): Promise<string[]> {
    try {
      return (await this.run(script, { verbose: true })).results.flatMap((result) => result.warnings);
    } finally {
      news.dispatchEvent(new Event("changed"));
    }
  }

  async check(text: string): Promise<ServerError | undefined> {
    const { error }: Line = await (await this.post("check", text)).json();
    return error && new ServerError(error);
  }

  async outline(text: string): Promise<Outline | null> {
    return (await this.post("outline", text)).json();
  }
}

export const recordOf = (table: Pick<Table, "columns">, row: Cell[]): Record<string, Cell> =>
  Object.fromEntries(table.columns.map((column, i) => [column.name, row[i] ?? null]));

export const isNumeric = (column: Column) => /INT$|DECIMAL|DOUBLE|FLOAT/.test(column.type);
