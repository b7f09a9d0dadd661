import { Client } from "./api";
import { held } from "./kept";
import { Reply } from "./reply";
import { changes, randomId } from "./state";

const shownRows = 10_000;

/** Something that the user is waiting for. */
export type Work = { started: number; percent?: number; isCancelled?: boolean; cancel: () => void };

/** One run of a draft's text. work is set until it has ended. */
export type Run = { id: string; reply: Reply; seconds: number; work?: Work };

/** A draft's latest run. It outlasts the page, so that who comes back sees what became of it. */
export const runOf = (draft: string) => held<Run | undefined>("run/" + draft, () => undefined);

export async function startRun(database: string, draft: string, text: string) {
  const shown = runOf(draft);
  if (shown.value?.work) return;
  const [id, started, stop] = [randomId(), performance.now(), new AbortController()];
  function cancel() {
    stop.abort();
    show(shown.value!.reply);
  }
  function show(reply: Reply) {
    const work = { started, percent: reply.percent, isCancelled: stop.signal.aborted, cancel };
    shown.set({ id, reply, seconds: (performance.now() - started) / 1000, work: reply.hasEnded ? undefined : work });
  }
  show(new Reply(text));
  const reply = await new Client({ database }, { signal: stop.signal, onProgress: show, mayWrite: true }).follow(text, shownRows);
  if (shown.value?.id === id) show(reply);
  changes.set(changes.value + 1);
}
