import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Client } from "./data/api";
import { messageOf } from "./data/errors";
import { kept } from "./data/kept";
import type { Work } from "./data/run";
import type { Sql } from "./data/sql";
import { announce, changes, session, type Shared, stalled } from "./data/state";
import { useRoute } from "./route";

export function useEvent(target: EventTarget, event: string, listener: (event: Event) => void) {
  useLayoutEffect(() => {
    target.addEventListener(event, listener);
    return () => target.removeEventListener(event, listener);
  }, [target, event, listener]);
}

export function useShared<T>(shared: Shared<T>): T {
  const [, redraw] = useState({});
  useEvent(shared, "change", () => redraw({}));
  return shared.value;
}

/** State for what the user types, which is there again when they come back. */
export function useKept<T>(key: string, initial: T): [T, (value: T) => void] {
  const cell = kept(`${useRoute().database}/${key}`, initial);
  return [useShared(cell), (value) => cell.set(value)];
}

/** Waits until the user changes something, and goes on waiting while the tab is hidden: a browser has only six connections for all its tabs. */
async function pause(milliseconds: number, signal: AbortSignal) {
  const done = new AbortController();
  const until = (target: EventTarget, event: string, wake: () => void) =>
    target.addEventListener(event, wake, { signal: done.signal });
  await new Promise<void>((wake) => {
    setTimeout(wake, milliseconds);
    until(changes, "change", wake);
  });
  while (document.hidden && !signal.aborted) await new Promise<void>((wake) => until(document, "visibilitychange", wake));
  done.abort();
}

/** A busy server is asked less often, which a stalled network says nothing about. */
function restAfter(started: number, every: number, hasFailed: boolean): number {
  if (hasFailed) return 2000;
  return every < 1000 || stalled.value.last > started ? every : Math.max(every, 2 * (performance.now() - started));
}

/** work is set while the first value for the present inputs is on its way. */
export type Loaded<T> = {
  value?: T;
  error?: string;
  work?: Work;
  isCancelled?: boolean;
  willRetry?: boolean;
  reload: () => void;
};

/** every is the milliseconds between loads. With keep, the value stays until that of new inputs has come. */
type Loading = { every?: number; keep?: boolean };

/** Loads a value afresh whenever an input changes. load is given the value before, and may do its own waiting. */
export function useLoad<T>(load: (client: Client, before?: T) => Promise<T>, inputs: unknown[], how: Loading = {}): Loaded<T> {
  const scope = useRoute();
  const [attempt, setAttempt] = useState(0);
  const round = useMemo(() => ({}), [scope.database, scope.settings, attempt, ...inputs]);
  const [loaded, setLoaded] = useState<Partial<Loaded<T>> & { round?: object }>({});
  useEffect(() => {
    const stop = new AbortController();
    const show = (state: Partial<Loaded<T>>) => {
      if (!stop.signal.aborted) setLoaded(({ value }) => ({ value: how.keep ? value : undefined, ...state, round }));
    };
    function cancel() {
      show({ isCancelled: true });
      stop.abort();
    }
    const work = { started: performance.now(), cancel };
    let client = new Client(scope, { signal: stop.signal, onProgress: ({ percent }) => show({ work: { ...work, percent } }) });
    show({ work });
    void (async () => {
      let last: { value?: T } = {};
      do {
        let error: string | undefined;
        const started = performance.now();
        try {
          last = { value: await load(client, last.value) };
        } catch (cause) {
          error = messageOf(cause);
        }
        show({ ...last, error, willRetry: !!how.every });
        client = new Client(scope, { signal: stop.signal });
        if (how.every) await pause(restAfter(started, how.every, !!error), stop.signal);
      } while (how.every && !stop.signal.aborted);
    })();
    return () => stop.abort();
  }, [round]);
  const reload = () => setAttempt(attempt + 1);
  return loaded.round === round ? { ...loaded, reload } : { value: how.keep ? loaded.value : undefined, reload };
}

/** Returns a test of whether the user may do each of some things, which are in rights.ts. Until that is known they may not. */
export function useMay(statements: Sql[]): (statement: Sql) => boolean {
  const { value } = useLoad(
    async (client) => {
      const answers = statements.length > 0 ? await client.allowed(statements) : [];
      return new Set(statements.filter((_, i) => answers[i]).map(({ text }) => text));
    },
    [statements.map(({ text }) => text).join()],
    { every: 30_000, keep: true },
  );
  return ({ text }) => value?.has(text) ?? false;
}

/** useMay for one thing. */
export const useIsAllowed = (statement: Sql): boolean => useMay([statement])(statement);

/** Runs what the user asked for, and keeps its error. A read ends with its component. A write goes on, and its failure is announced. */
export function useAction(kind: "read" | "write" = "write") {
  const scope = useRoute();
  const [state, setState] = useState<{ work?: Work; error?: string }>({});
  const own = useRef<{ stop?: AbortController; isGone?: boolean }>({}).current;
  useEffect(
    () => () => {
      own.isGone = true;
      if (kind === "read") own.stop?.abort();
    },
    [],
  );
  async function perform(action: (client: Client) => Promise<unknown>) {
    if (own.stop) return;
    const [stop, started, { user }] = [(own.stop = new AbortController()), performance.now(), session.value];
    const show = (percent?: number) => setState({ work: { started, percent, isCancelled: stop.signal.aborted, cancel } });
    function cancel() {
      stop.abort();
      show();
    }
    show();
    try {
      await action(
        new Client(scope, { signal: stop.signal, onProgress: ({ percent }) => show(percent), mayWrite: kind === "write" }),
      );
      setState({});
    } catch (cause) {
      const error = messageOf(cause);
      if (own.isGone && kind === "write" && session.value.user === user) announce("bad", [error]);
      setState({ error });
    }
    own.stop = undefined;
  }
  return { ...state, perform, dismiss: () => setState({}) };
}
