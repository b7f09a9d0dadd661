import { count, counted } from "../data/format";
import { type Outcome, type Reply, verdictOf } from "../data/reply";
import { Badge, Card } from "../ui/basics";
import { Code } from "../ui/Editor";
import { Listing } from "../ui/Grid";
import { blanked } from "../ui/language";
import { usePages } from "../ui/paging";

/** The line on which a statement begins, and its first words. */
function openingOf(script: string, { from, to }: Outcome): { line: number; words: string } {
  const text = blanked(script.slice(from, Math.min(to, from + 2000)));
  const words = text.trim().replace(/\s+/g, " ");
  const line = script.slice(0, from + Math.max(0, text.search(/\S/))).split("\n").length;
  return { line, words: words.length > 90 ? words.slice(0, 90) + "…" : words };
}

function effectOf({ fate, progress, changed }: Outcome): string {
  if (progress !== "done" || changed === 0) return "";
  return `${fate === "stored" ? "Changed" : fate === "rolled back" ? "Would have changed" : "Changes"} ${counted(changed, "row")}`;
}

function tallyOf(outcomes: Outcome[]): string {
  const tally = new Map<string, number>();
  for (const outcome of outcomes) tally.set(verdictOf(outcome), (tally.get(verdictOf(outcome)) ?? 0) + 1);
  return Array.from(tally, ([verdict, n]) => `${count(n)} ${verdict}`).join(", ");
}

type Props = { reply: Reply; shown?: Outcome; onShow: (outcome: Outcome) => void };

/** What became of each statement of a run. */
export function Statements({ reply, shown, onShow }: Props) {
  const [page, pager] = usePages(reply.outcomes, 8);
  return (
    <Card title="Statements" tools={<span class="muted tally">{tallyOf(reply.outcomes)}</span>}>
      <div class="statements">
        <Listing headings={["#Line", "Outcome", "Statement", "#Effect"]}>
          {page.map((outcome) => {
            const { line, words } = openingOf(reply.script, outcome);
            return (
              <tr aria-current={outcome === shown}>
                <td class="number muted">{line}</td>
                <td>
                  <Badge>{verdictOf(outcome)}</Badge>
                </td>
                <td class="wrap">
                  <Code>{words}</Code>
                </td>
                <td class="number muted">
                  {outcome.columns.length > 0 ? (
                    <button
                      type="button"
                      class="link"
                      aria-label={`Show the rows of line ${line}`}
                      onClick={() => onShow(outcome)}
                    >
                      {counted(outcome.rows.length, "row")}
                      {outcome.truncated && " and more"}
                    </button>
                  ) : (
                    effectOf(outcome)
                  )}
                </td>
              </tr>
            );
          })}
        </Listing>
      </div>
      {pager}
    </Card>
  );
}
