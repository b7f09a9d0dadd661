import { useEffect, useLayoutEffect, useMemo, useState } from "preact/hooks";
import { Client, messageOf, news } from "./data/api";
import { useRoute } from "./route";

/** Waits, and goes on waiting while the tab is hidden: a browser has only six connections for all its tabs. */
export async function pause(milliseconds: number, signal: AbortSignal, wakeOnChange = false) {
  const done = new AbortController();
  const until = (target: EventTarget, event: string, wake: () => void) =>
    target.addEventListener(event, wake, { signal: done.signal });
  await new Promise<void>((wake) => {
    setTimeout(wake, milliseconds);
    if (wakeOnChange) until(news, "changed", wake);
  });
  while (document.hidden && !signal.aborted) await new Promise<void>((wake) => until(document, "visibilitychange", wake));
  done.abort();
}

export type Loaded<T> = { value?: T; error?: string };

/**
 * Loads a value afresh whenever an input changes, and again every so many milliseconds.
 * load is given the value before, and may do its own waiting.
 */
export function useLoad<T>(load: (client: Client, before?: T) => Promise<T>, inputs: unknown[], every?: number): Loaded<T> {
  const { database } = useRoute();
  const round = useMemo(() => ({}), [database, ...inputs]);
  const [loaded, setLoaded] = useState<Loaded<T> & { round?: object }>({});
  useEffect(() => {
    const stop = new AbortController();
    const client = new Client(database, stop.signal);
    void (async () => {
      let value: T | undefined;
      do {
        let error: string | undefined;
        const started = performance.now();
        try {
          value = await load(client, value);
        } catch (cause) {
          error = messageOf(cause);
        }
        if (stop.signal.aborted) return;
        setLoaded({ value, error, round });
        // A busy server is asked less often.
        const wait = every && every >= 1000 ? Math.max(every, 2 * (performance.now() - started)) : every;
        if (wait) await pause(error ? Math.max(wait, 2000) : wait, stop.signal, true);
      } while (every && !stop.signal.aborted);
    })();
    return () => stop.abort();
  }, [round]);
  return loaded.round === round ? loaded : {};
}

/** Runs what the user asked for, and keeps its error. */
export function useAction() {
  const { database } = useRoute();
  const [state, setState] = useState<{ busy: boolean; error?: string }>({ busy: false });
  async function perform(action: (client: Client) => Promise<unknown>) {
    if (state.busy) return;
    setState({ busy: true });
    try {
      await action(new Client(database));
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, error: messageOf(error) });
    }
  }
  return { ...state, perform, dismiss: () => setState({ busy: false }) };
}

export function useEvent(target: EventTarget, event: string, listener: (event: Event) => void) {
  useLayoutEffect(() => {
    target.addEventListener(event, listener);
    return () => target.removeEventListener(event, listener);
  }, [target, event, listener]);
}
