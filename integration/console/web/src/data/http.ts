import { cancellation, type Fault, Lost, ServerError } from "./errors";
import { session, stalled } from "./state";

/** A run says something four times a second, so these milliseconds of silence are never a slow statement. */
export const stallTime = 4000;
const giveUpTime = 10_000;

const standbyCode = 1290;

/** patience gives the milliseconds of silence after which the request is given up. */
export type Waiting = { signal?: AbortSignal; patience?: () => number };

const silent = new Set<object>();

/** Watches a request for silence. A stall that a request died of is shown until another is answered. */
function listen(patience: () => number, giveUp: () => void) {
  let heardAt = performance.now();
  const timer = setInterval(() => {
    const silence = performance.now() - heardAt;
    if (silence > stallTime) {
      silent.add(listener);
      stalled.set({ now: true, last: performance.now() });
    }
    if (silence > patience()) giveUp();
  }, 500);
  const listener = {
    heard() {
      heardAt = performance.now();
      silent.delete(listener);
      if (stalled.value.now && silent.size === 0) stalled.set({ now: false, last: heardAt });
    },
    stop() {
      clearInterval(timer);
      silent.delete(listener);
    },
  };
  return listener;
}

async function refusalOf(response: Response, user: string): Promise<Error> {
  const { error }: { error?: Fault } = await response.json().catch(() => ({}));
  if (!error) return new Lost(`The server answered ${response.status} ${response.statusText}.`);
  if (response.status === 409) return new Lost("The connection broke before the server's reply.");
  if (error.code === standbyCode) session.set({ user: "", standby: error.message });
  if (response.status === 401 && user && session.value.user === user) session.set({ user: "", reason: error.message });
  return new ServerError(error);
}

/** Sends a request, and yields the lines of JSON in its reply as they come. */
export async function* exchange<Line>(
  method: string,
  path: string,
  body?: object,
  waiting: Waiting = {},
): AsyncGenerator<Line[]> {
  const { user } = session.value;
  const timeout = new AbortController();
  const signal = AbortSignal.any([timeout.signal, ...(waiting.signal ? [waiting.signal] : [])]);
  const listener = listen(waiting.patience ?? (() => giveUpTime), () => timeout.abort());
  try {
    const headers = { "Content-Type": "application/json" };
    const response = await fetch("api/" + path, { method, headers, body: body && JSON.stringify({ user, ...body }), signal });
    listener.heard();
    if (!response.ok) throw await refusalOf(response, user);
    const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
    let unfinished = "";
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      listener.heard();
      const lines = chunk.value.split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? "";
      yield lines.map((line): Line => JSON.parse(line));
    }
  } catch (error) {
    if (error instanceof ServerError || error instanceof Lost) throw error;
    if (waiting.signal?.aborted) throw cancellation();
    throw new Lost(timeout.signal.aborted ? "The server does not answer." : "The server cannot be reached.");
  } finally {
    listener.stop();
  }
}

/** For a request whose reply is one value. */
export async function ask<Answer>(method: string, path: string, body?: object, waiting?: Waiting): Promise<Answer> {
  for await (const [answer] of exchange<Answer>(method, path, body, waiting)) if (answer !== undefined) return answer;
  throw new Lost("The server broke off its reply.");
}
