import { useState } from "preact/hooks";
import type { Pattern } from "../data/catalog";
import { counted } from "../data/format";
import { to } from "../data/rights";
import { name, type Sql, sql } from "../data/sql";
import { useAction } from "../hooks";
import { link, useRoute } from "../route";
import { Button, type IconName, Notice } from "../ui/basics";
import { Dialog, FormDialog } from "../ui/Dialog";
import { Progress } from "../ui/waiting";

type Named = { name: string; state: string };

/** A compact button has only its icon. */
const look = (icon: IconName, verb: string, target: Named, compact?: boolean) =>
  compact ? { icon, label: `${verb} ${target.name}`, kind: "quiet" as const } : { icon, children: verb };

/** Pauses or resumes a pattern, source or sink. */
export function PauseButton({ kind, target, compact }: { kind: Sql; target: Named; compact?: boolean }) {
  const { work, error, perform, dismiss } = useAction();
  const stopped = target.state === "paused" || target.state === "failed";
  const statement = sql`ALTER ${kind} ${name(target.name)} ${stopped ? sql`RESUME` : sql`PAUSE`}`;
  return (
    <>
      <Button
        {...look(stopped ? "play" : "pause", stopped ? "Resume" : "Pause", target, compact)}
        disabled={!!work}
        onClick={() => perform((client) => client.change(statement))}
      />
      <Progress work={work} label="Working" />
      {error && (
        <Dialog title={`${stopped ? "Resuming" : "Pausing"} ${target.name}`} onClose={dismiss}>
          <Notice>{error}</Notice>
        </Dialog>
      )}
    </>
  );
}

type Props = { pattern: Pattern; may: (statement: Sql) => boolean; compact?: boolean };

export function PatternActions({ pattern, may, compact }: Props) {
  const { database } = useRoute();
  const [asking, setAsking] = useState<"rebuild" | "delete">();
  const close = () => setAsking(undefined);
  const matches = counted(Number(pattern.matches), "match", "matches");
  return (
    <>
      {may(to.alter(pattern.name)) && (
        <>
          <PauseButton kind={sql`PATTERN`} target={pattern} compact={compact} />
          <Button {...look("rebuild", "Rebuild", pattern, compact)} onClick={() => setAsking("rebuild")} />
        </>
      )}
      {may(to.drop(pattern.name)) && (
        <Button {...look("trash", "Delete", pattern, compact)} onClick={() => setAsking("delete")} />
      )}
      {asking === "rebuild" && (
        <FormDialog
          title={`Rebuild ${pattern.name}?`}
          verb="Rebuild"
          onClose={close}
          action={(client) => client.change(sql`ALTER PATTERN ${name(pattern.name)} REBUILD`)}
        >
          <p>
            A fresh run over the stored events, late ones included, replaces its {matches}. The new rows get new ids, and are not
            sent to sinks or subscribers.
          </p>
        </FormDialog>
      )}
      {asking === "delete" && (
        <FormDialog
          title={`Delete ${pattern.name}?`}
          verb="Delete"
          danger
          onClose={close}
          action={(client) => client.change(sql`DROP PATTERN ${name(pattern.name)}`)}
          onDone={() => (location.hash = link(database, "patterns"))}
        >
          <p>This deletes the pattern and its {matches}, and cannot be undone. The events stay in their streams.</p>
        </FormDialog>
      )}
    </>
  );
}
