import type { Client, Definition, Outline, Query } from "../data/api";
import { findPattern, queryOf } from "../data/catalog";
import { changeDraft, type Draft } from "../data/drafts";
import { messageIn, messageOf } from "../data/errors";
import { to } from "../data/rights";
import { list, name, type Sql, sql, written } from "../data/sql";
import { useKept, useLoad, useMay } from "../hooks";
import { link, useRoute } from "../route";
import { Notice } from "../ui/basics";
import { FormDialog } from "../ui/Dialog";
import { commentsIn } from "../ui/language";
import { Difference } from "./Difference";

type Choices = Definition & { rebuilds: boolean };

function statementFor(query: Query, database: string, choices: Choices, replaces: boolean): Sql {
  const { fromNow, comment } = choices;
  const retention = choices.retention.trim();
  if (!/^(\d+(\.\d+)?\s*[a-z]+)?$/i.test(retention))
    throw new Error("Say how long to keep matches as a number and a unit, such as 90 DAYS.");
  const clauses = [
    written(query.types),
    replaces ? sql`CREATE OR REPLACE` : sql`CREATE`,
    sql`PATTERN ${name(database, choices.name.trim())}`,
    fromNow && sql`FROM NOW`,
    retention !== "" && sql`RETENTION ${written(retention)}`,
    comment !== "" && sql`COMMENT ${comment}`,
    sql`AS ${written(query.text)}`,
  ];
  return list(
    clauses.filter((clause) => clause !== false),
    " ",
  );
}

/** A pattern keeps the comments inside its query. Those around it join its COMMENT. */
function commentWith(text: string, { statement, query }: Outline, comment: string): string {
  const around = text.slice(statement.from, query!.from) + "\n" + text.slice(query!.from + query!.text.length);
  return [comment, ...commentsIn(around).filter((line) => !comment.includes(line))].join("\n").trim();
}

export function SaveDialog({ draft, outline, onClose }: { draft: Draft; outline: Outline; onClose: () => void }) {
  const [route, query, { database }] = [useRoute(), outline.query!, outline];
  const [typed, setTyped] = useKept<Partial<Choices>>("save/" + draft.id, {});
  const pattern = typed.name ?? query.definition?.name ?? draft.editing ?? "";
  const target = name(database, pattern.trim());
  const { value: old } = useLoad(
    async (client) =>
      pattern.trim() && (await findPattern(client, pattern.trim(), database)) ? queryOf(client, target) : undefined,
    [target.text],
  );
  const given = query.definition ?? old?.definition ?? { fromNow: false, retention: "", comment: "" };
  const choices: Choices = {
    ...given,
    comment: commentWith(draft.text, outline, given.comment),
    rebuilds: false,
    ...typed,
    name: pattern,
  };
  const choose = (change: Partial<Choices>) => setTyped({ ...typed, ...change });
  const mayRebuild = useMay(old ? [to.alter(database, pattern.trim())] : [])(to.alter(database, pattern.trim()));

  function placeMistake(error: unknown): never {
    throw new Error(messageIn(error, draft.text, query.text, query.from));
  }
  async function save(client: Client) {
    const warnings = await client.change(statementFor(query, database, choices, !!old)).catch(placeMistake);
    if (old && mayRebuild && choices.rebuilds) {
      await client.change(sql`ALTER PATTERN ${target} REBUILD`).catch((error: unknown) => {
        throw new Error(`The query has been replaced, but the rebuild did not end: ${messageOf(error)}`);
      });
    }
    changeDraft(route.database, draft.id, { editing: undefined });
    setTyped({});
    return warnings;
  }
  const [from, until] = query.range;
  const field = (key: "name" | "retention" | "comment") => ({
    name: key,
    value: choices[key],
    onInput: (event: Event) => choose({ [key]: (event.currentTarget as HTMLInputElement).value }),
    autocomplete: "off",
  });
  return (
    <FormDialog
      title={old ? `Replace the query of ${old.definition!.name}?` : "Save as pattern"}
      verb={old ? "Replace" : "Save"}
      wide={!!old}
      action={save}
      onDone={() => (location.hash = link(database, "patterns", pattern.trim()))}
      onClose={onClose}
    >
      <Notice tone="wait">{database !== route.database && `It will be in the database ${database}.`}</Notice>
      <Notice tone="wait">
        {(from || until) &&
          `A pattern has no range, so it will not keep to the matches${from && ` from ${from}`}${until && ` to ${until}`}.`}
      </Notice>
      <div class="fields">
        <label>
          Name
          <input {...field("name")} required maxLength={64} spellcheck={false} />
        </label>
        <label>
          Keep matches for
          <input {...field("retention")} placeholder="Ever, or such as 90 DAYS" />
        </label>
      </div>
      <label>
        Comment
        <textarea {...field("comment")} rows={choices.comment.includes("\n") ? 3 : 1} />
      </label>
      {old ? (
        <>
          <p>
            The pattern's matches stay, and the new query decides those to come.
            {choices.fromNow && " It stays a FROM NOW pattern, which has no matches from before it began."}
          </p>
          {mayRebuild && (
            <label class="check">
              <input
                name="rebuild"
                type="checkbox"
                checked={choices.rebuilds}
                onChange={() => choose({ rebuilds: !choices.rebuilds })}
              />
              Then rebuild it, so that the new query decides the past matches too
            </label>
          )}
          <Difference pattern={target} query={query} />
        </>
      ) : (
        <label class="check">
          <input
            name="history"
            type="checkbox"
            checked={!choices.fromNow}
            onChange={() => choose({ fromNow: !choices.fromNow })}
          />
          Match the stored events first
        </label>
      )}
    </FormDialog>
  );
}
