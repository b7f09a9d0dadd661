import { useState } from "preact/hooks";
import { Client, messageIn, type Outline } from "../data/api";
import { type Field, isStamp, listFields, listStreams, sameName, type Stream } from "../data/catalog";
import { count } from "../data/format";
import { name, sql, written } from "../data/sql";
import { useAction, useLoad } from "../hooks";
import { type Draft, link, loadDraft, saveDraft, useRoute } from "../route";
import { Button, Card, Empty, Heading, Notice } from "../ui/basics";
import { FormDialog } from "../ui/Dialog";
import { Editor } from "../ui/Editor";
import { Results } from "./Results";
import { useRun } from "./useRun";

const runKeys = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘ Enter" : "Ctrl Enter";

export function Workbench() {
  const { database } = useRoute();
  const [draft, setDraft] = useState<Draft>(() => loadDraft(database) ?? { text: "" });
  const [mistake, setMistake] = useState<string>();
  const [saving, setSaving] = useState<Outline>();
  const schema = useLoad(
    async (client) => ({ streams: await listStreams(client), fields: await listFields(client) }),
    [],
    30_000,
  );
  const { run, start, cancel } = useRun(database);
  const outlining = useAction();
  const [blank, running] = [draft.text.trim() === "", run?.state === "running"];

  function edit(text: string) {
    setDraft({ ...draft, text });
    saveDraft(database, { ...draft, text });
  }
  async function check(text: string) {
    const error = text.trim() ? await new Client(database).check(text).catch(() => undefined) : undefined;
    setMistake(error && messageIn(text, error));
    return error;
  }
  async function beginSaving(client: Client) {
    const outline = (await client.outline(draft.text)) ?? (await client.outline(`BACKTEST ${draft.text}`));
    if (!outline?.lanes)
      throw new Error("Only a query with EVENT or MATCH_RECOGNIZE, and no mistake, can be saved as a pattern.");
    setSaving(outline);
  }

  return (
    <>
      <Heading
        title="Workbench"
        about={draft.pattern ? `Editing the query of ${draft.pattern}.` : "Backtest a query on stored events, or run any SQL."}
      />
      <div class="bench">
        <Card>
          <Editor
            initial={draft.text}
            fields={schema.value?.fields ?? []}
            failure={run?.failure}
            check={check}
            onChange={edit}
            onRun={() => blank || start(draft.text)}
          />
          <div class="toolbar">
            <Button
              icon={running ? "stop" : "play"}
              kind={running ? undefined : "primary"}
              disabled={blank && !running}
              onClick={running ? cancel : () => start(draft.text)}
            >
              {running ? "Cancel" : "Run"}
            </Button>
            <kbd>{runKeys}</kbd>
            <span class="mistake" role="status">
              {mistake !== run?.error && mistake}
            </span>
            <Button icon="plus" disabled={blank} onClick={() => outlining.perform(beginSaving)}>
              Save as pattern
            </Button>
          </div>
        </Card>
        <Reference streams={schema.value?.streams ?? []} fields={schema.value?.fields ?? []} />
      </div>
      <Notice>{outlining.error ?? schema.error}</Notice>
      {run ? (
        <Results run={run} />
      ) : (
        <Card>
          <Empty
            title="Nothing has run yet"
            about="Run a query to see its matches, where attempts were lost, and why an event led to no match."
          />
        </Card>
      )}
      {saving && <SaveDialog draft={draft} outline={saving} onClose={() => setSaving(undefined)} />}
    </>
  );
}

const Reference = ({ streams, fields }: { streams: Stream[]; fields: Field[] }) => (
  <section class="card reference" aria-label="Streams">
    <div>
      {streams.length === 0 && <p class="muted">No streams yet. Declare one in front of a query, as in TYPE A(id, price).</p>}
      {streams.map((stream) => (
        <details key={stream.name} open={streams.length <= 2}>
          <summary>
            {stream.name} <small class="muted">{count(stream.events)}</small>
          </summary>
          {fields
            .filter((field) => sameName(field.table, stream.name) && !isStamp(field))
            .map((field) => (
              <p>
                <code>{field.name}</code> <small class="muted">{field.type}</small>
              </p>
            ))}
        </details>
      ))}
    </div>
  </section>
);

function SaveDialog({ draft, outline, onClose }: { draft: Draft; outline: Outline; onClose: () => void }) {
  const { database } = useRoute();
  const [replacing, setReplacing] = useState(!!draft.pattern);
  async function save(client: Client, field: (name: string) => string) {
    const [pattern, retention] = [field("name").trim(), field("retention").trim()];
    if (!/^(\d+(\.\d+)?\s*[a-z]+)?$/i.test(retention))
      throw new Error("Say how long to keep matches as a number and a unit, such as 90 DAYS.");
    await client.change(sql`${written(outline.types)}
      CREATE ${replacing ? sql`OR REPLACE` : sql``} PATTERN ${name(pattern)} ${field("history") ? sql`` : sql`FROM NOW`}
      ${retention ? sql`RETENTION ${written(retention)}` : sql``} AS ${written(outline.query)}`);
    location.hash = link(database, "patterns", pattern);
  }
  return (
    <FormDialog title="Save as pattern" verb="Save" action={save} onClose={onClose}>
      <label>
        Name
        <input
          name="name"
          defaultValue={draft.pattern}
          onInput={(event) => setReplacing(event.currentTarget.value === draft.pattern)}
          required
          maxLength={64}
          autocomplete="off"
          spellcheck={false}
        />
      </label>
      <label>
        Keep matches for
        <input
          name="retention"
          defaultValue={outline.retention || draft.retention}
          placeholder="Ever, or a time such as 90 DAYS"
          autocomplete="off"
        />
      </label>
      <label class="check">
        <input name="history" type="checkbox" defaultChecked /> Match the stored events first
      </label>
      <label class="check">
        <input type="checkbox" checked={replacing} onChange={() => setReplacing(!replacing)} /> Replace a pattern of this name;
        its matches stay
      </label>
    </FormDialog>
  );
}
