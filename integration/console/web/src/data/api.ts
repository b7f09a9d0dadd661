import { cancellation, type Fault, Lost, messageOf, ServerError, type Span } from "./errors";
import { ask, exchange, stallTime } from "./http";
import { type Cell, type Line, recordsOf, Reply, type Table } from "./reply";
import { list, type Sql } from "./sql";
import { changes, randomId } from "./state";

/** What CREATE PATTERN says besides its query. */
export type Definition = { name: string; fromNow: boolean; retention: string; comment: string };

/** These two are described in outline.go. */
export type Query = {
  kind: "sequence" | "condition" | "rows" | "window" | "name";
  text: string;
  from: number;
  isBacktest: boolean;
  range: [from: string, to: string];
  inputs: string[][];
  types: string;
  definition?: Definition;
};
export type Outline = { statement: Span; database: string; settings: string; isRepeatable: boolean; query?: Query };

/** settings are statements to run in front of every script. */
export type Scope = { database: string; settings?: string };

type Attention = {
  /** Stops the statement that is running. */
  signal?: AbortSignal;
  /** Is set if someone is waiting, who also gets the warnings. */
  onProgress?: (reply: Reply) => void;
  /** A client that may write never hangs up by itself, since only the reply says what was stored. */
  mayWrite?: boolean;
};

/** Runs statements in one database. */
export class Client {
  constructor(
    readonly scope: Scope,
    readonly attention: Attention = {},
  ) {}

  within(scope: Scope): Client {
    return new Client(scope, this.attention);
  }

  private ask<Answer>(path: string, sql: string): Promise<Answer> {
    return ask("POST", path, { database: this.scope.database, sql }, { signal: this.attention.signal });
  }

  /** Runs a script to its end. What goes wrong is in the reply. */
  async follow(text: string, limit?: number): Promise<Reply> {
    const { signal, onProgress, mayWrite } = this.attention;
    const reply = new Reply((this.scope.settings ?? "") + text);
    const id = mayWrite ? randomId() : undefined;
    let isAbandoned = false;
    const cancel = () => ask("POST", "cancel", { id }).catch(() => (isAbandoned = true));
    const patience = () => (isAbandoned ? -1 : signal?.aborted ? stallTime : Infinity);
    try {
      if (signal?.aborted) throw cancellation();
      if (mayWrite) signal?.addEventListener("abort", cancel);
      const request = { database: this.scope.database, sql: reply.script, limit, id, verbose: mayWrite || !!onProgress };
      for await (const lines of exchange<Line>("POST", "run", request, mayWrite ? { patience } : { signal })) {
        lines.forEach((line) => reply.take(line));
        onProgress?.(reply);
      }
      throw new Lost("The server broke off its reply.");
    } catch (error) {
      if (!reply.hasEnded) reply.fail(error);
    }
    signal?.removeEventListener("abort", cancel);
    return reply;
  }

  async table(statement: Sql, limit = 100_000): Promise<Table> {
    const { error, outcomes } = await this.follow(statement.text, limit);
    if (error) throw error;
    return outcomes.at(-1)!;
  }

  async records<Row extends Record<string, Cell>>(statement: Sql): Promise<Row[]> {
    return recordsOf<Row>(await this.table(statement));
  }

  /** Runs statements that change something, and returns their warnings. It throws Lost if it cannot tell whether they did. */
  async change(script: Sql): Promise<string[]> {
    const reply = await this.follow(script.text);
    changes.set(changes.value + 1);
    if (reply.isInDoubt) {
      const cause = messageOf(reply.error).replace(/\.$/, "");
      throw new Lost(`${cause}, so it is unknown whether this was stored. Look before you try again.`);
    }
    if (reply.outcomes.at(-1)?.progress !== "done") throw reply.error;
    return reply.outcomes.flatMap((outcome) => outcome.warnings);
  }

  async check(text: string): Promise<ServerError | undefined> {
    const { error } = await this.ask<{ error?: Fault }>("check", text);
    return error && new ServerError(error, text);
  }

  outline(text: string): Promise<Outline> {
    return this.ask("outline", text);
  }

  /** Tells for each statement whether the user has its privileges. None is run. */
  allowed(statements: Sql[]): Promise<boolean[]> {
    return this.ask("allowed", list(statements, ";").text);
  }
}
