import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Work } from "../data/run";
import type { Loaded } from "../hooks";
import { Button, Notice } from "./basics";

/** Work that is done in fewer milliseconds shows nothing. */
const instant = 400;

/** Says how far something has come, and offers to stop it. */
export function Progress({ work, label }: { work?: Work; label: string }) {
  const [, redraw] = useState({});
  useEffect(() => {
    const timer = work && setInterval(() => redraw({}), 200);
    return () => clearInterval(timer);
  }, [!work]);
  const elapsed = performance.now() - (work?.started ?? Infinity);
  if (!work || elapsed < instant) return null;
  const { percent } = work;
  return (
    <span class="progress">
      <progress aria-label={label} max={100} {...(percent !== undefined && { value: percent })} key={percent === undefined} />
      <span class="muted">
        {work.isCancelled ? "Cancelling" : label}, {Math.floor(elapsed / 1000)} s{percent !== undefined && `, ${percent}%`}
      </span>
      <Button icon="stop" disabled={work.isCancelled} onClick={work.cancel}>
        Cancel
      </Button>
    </span>
  );
}

/** All that there is to say of a load, but its value. */
function Trouble<T>({ loaded, label = "Loading" }: { loaded: Loaded<T>; label?: string }) {
  const hasStopped = loaded.isCancelled || (loaded.error && !loaded.willRetry);
  // Over a value that stays, progress takes no room, so that nothing moves.
  const room = loaded.value === undefined ? (loaded.error ? "" : "tall") : loaded.work ? "over" : "";
  return (
    <>
      <Notice>{loaded.error}</Notice>
      <div class={`waiting ${room}`}>
        <Progress work={loaded.work} label={label} />
        {loaded.isCancelled && <span class="muted">Cancelled.</span>}
        {hasStopped && <Button onClick={loaded.reload}>Try again</Button>}
      </div>
    </>
  );
}

type AwaitProps<T> = { loaded: Loaded<T>; label?: string; children: (value: T) => ComponentChildren };

/** Shows a value once it is there. One that could not be renewed stays, below the error. */
export const Await = <T,>({ loaded, label, children }: AwaitProps<T>) => (
  <>
    <Trouble loaded={loaded} label={label} />
    {loaded.value !== undefined && children(loaded.value)}
  </>
);
