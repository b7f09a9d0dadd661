import { useEffect, useRef, useState } from "preact/hooks";
import { Client, messageIn, messageOf, news, type Outline, type Result, ServerError } from "../data/api";
import { Sql, sql } from "../data/sql";
import { pause } from "../hooks";

export const shownRows = 10_000;

/** One run of the workbench's text. */
export type Run = {
  id: number;
  text: string;
  state: "running" | "done" | "cancelled" | "failed";
  results: Result[];
  seconds: number;
  /** How much of its history a backtest has read. */
  percent?: number;
  /** Set if the last statement has a query. */
  outline?: Outline | null;
  error?: string;
  failure?: { text: string; error: ServerError };
  /** The database that was current at the end. */
  database?: string;
};

async function percentOf(client: Client, connection: string): Promise<number | undefined> {
  const processes = await client.records<{ Id: string; State: string | null }>(sql`SHOW PROCESSLIST`).catch(() => []);
  const percent = processes.find((process) => process.Id === connection)?.State?.match(/backtest \((\d+)\/100/)?.[1];
  return percent ? Number(percent) : undefined;
}

export function useRun(database: string) {
  const [run, setRun] = useState<Run>();
  const current = useRef<AbortController>(null);
  useEffect(() => () => current.current?.abort(), []);

  async function start(text: string) {
    current.current?.abort();
    const stop = (current.current = new AbortController());
    const client = new Client(database, stop.signal);
    let now: Run = { id: performance.now(), text, state: "running", results: [], seconds: 0 };
    let connection: string | undefined;
    const show = (change: Partial<Run>) => {
      if (now.state !== "running" || current.current !== stop) return;
      setRun((now = { ...now, ...change, seconds: (performance.now() - now.id) / 1000 }));
    };
    show({});
    void (async () => {
      for (await pause(300, stop.signal); !stop.signal.aborted; await pause(300, stop.signal)) {
        show({ percent: connection ? await percentOf(client, connection) : undefined });
      }
    })();
    try {
      show({ outline: await client.outline(text) });
      const reply = await client.run(new Sql(text), {
        limit: shownRows,
        verbose: true,
        onProgress(reply) {
          connection = reply.connection;
          show({ results: reply.results });
        },
      });
      show({ state: "done", database: reply.database });
    } catch (error) {
      const failure = error instanceof ServerError ? { text, error } : undefined;
      show(
        stop.signal.aborted
          ? { state: "cancelled" }
          : { state: "failed", error: failure ? messageIn(text, failure.error) : messageOf(error), failure },
      );
    }
    stop.abort();
    news.dispatchEvent(new Event("changed"));
  }

  return { run, start, cancel: () => current.current?.abort() };
}
