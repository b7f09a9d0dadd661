import { useEffect, useState } from "preact/hooks";
import { Client, type Outline } from "../data/api";
import { type Field, isStamp, listFields, listStreams, sameName, type Stream } from "../data/catalog";
import { changeDraft, closeDraft, type Draft, draftsOf, openInWorkbench } from "../data/drafts";
import { messageIn, ServerError } from "../data/errors";
import { count } from "../data/format";
import { to } from "../data/rights";
import { runOf, startRun } from "../data/run";
import { useAction, useLoad, useMay, useShared } from "../hooks";
import { RouteContext, useRoute } from "../route";
import { Button, Card, Empty, Heading, Notice } from "../ui/basics";
import { FormDialog } from "../ui/Dialog";
import { Editor } from "../ui/Editor";
import { blanked } from "../ui/language";
import { Progress } from "../ui/waiting";
import { Results } from "./Results";
import { SaveDialog } from "./Save";

const runKeys = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘ Enter" : "Ctrl Enter";

type Schema = { streams: Stream[]; fields: Field[] };

export function Workbench() {
  const { database } = useRoute();
  const drafts = draftsOf(database);
  const { all, current } = useShared(drafts);
  const draft = all.find(({ id }) => id === current)!;
  const schema = useLoad<Schema>(
    async (client) => ({ streams: await listStreams(client), fields: await listFields(client) }),
    [],
    {
      every: 30_000,
    },
  );
  useEffect(() => () => drafts.value.all.forEach(({ id }) => runOf(id).value?.work?.cancel()), []);
  return (
    <>
      <Heading
        title="Workbench"
        about={draft.editing ? `Editing the query of ${draft.editing}.` : "Backtest a query on stored events, or run any SQL."}
      >
        {draft.editing && <Button onClick={() => changeDraft(database, draft.id, { editing: undefined })}>Stop editing</Button>}
      </Heading>
      <Notice>{schema.error}</Notice>
      <Bench key={draft.id} draft={draft} schema={schema.value ?? { streams: [], fields: [] }} />
    </>
  );
}

function titleOf({ editing, text }: Draft): string {
  return editing ?? (blanked(text.slice(0, 2000)).trim().replace(/\s+/g, " ").slice(0, 60) || "New");
}

function DraftTabs() {
  const { database } = useRoute();
  const drafts = draftsOf(database);
  const { all, current } = useShared(drafts);
  const [closing, setClosing] = useState<Draft>();
  function close({ id }: Draft) {
    runOf(id).value?.work?.cancel();
    runOf(id).set(undefined);
    closeDraft(database, id);
  }
  return (
    <header class="drafts">
      {all.map((draft, i) => (
        <span key={draft.id} aria-current={draft.id === current}>
          <button
            type="button"
            aria-label={`Tab ${i + 1}`}
            title={titleOf(draft)}
            onClick={() => drafts.set({ all, current: draft.id })}
          >
            {titleOf(draft)}
          </button>
          {(all.length > 1 || draft.text) && (
            <Button
              icon="close"
              label={`Close tab ${i + 1}`}
              kind="quiet"
              onClick={() => (draft.text.trim() ? setClosing : close)(draft)}
            />
          )}
        </span>
      ))}
      <Button icon="plus" label="New tab" kind="quiet" onClick={() => openInWorkbench(database, "")} />
      {closing && (
        <FormDialog
          title="Close this tab?"
          verb="Discard"
          danger
          action={async () => close(closing)}
          onClose={() => setClosing(undefined)}
        >
          <p>Its text is kept nowhere else.</p>
        </FormDialog>
      )}
    </header>
  );
}

function Bench({ draft, schema }: { draft: Draft; schema: Schema }) {
  const route = useRoute();
  const { database } = route;
  const run = useShared(runOf(draft.id));
  const [mistake, setMistake] = useState<string>();
  const [saving, setSaving] = useState<Outline>();
  const outlining = useAction("read");
  const may = useMay([to.create]);
  const isBlank = draft.text.trim() === "";
  const failure = run?.reply.error instanceof ServerError && !run.reply.wasCancelled ? run.reply.error : undefined;
  const start = () => void (isBlank || startRun(database, draft.id, draft.text));

  async function check(text: string) {
    const error = text.trim() ? await new Client({ database }).check(text).catch(() => undefined) : undefined;
    setMistake(error && messageIn(error, text));
    return error;
  }
  async function beginSaving(client: Client) {
    const outline = await client.outline(draft.text);
    if (!outline.query || outline.query.kind === "name")
      throw new Error(
        "To be saved as a pattern, the last statement must be a query with EVENT or MATCH_RECOGNIZE, and have no mistake.",
      );
    setSaving(outline);
  }
  function edit(text: string) {
    changeDraft(database, draft.id, { text });
    if (outlining.error) outlining.dismiss();
  }

  return (
    <>
      <div class="bench">
        <Card>
          <DraftTabs />
          <Editor initial={draft.text} fields={schema.fields} failure={failure} check={check} onChange={edit} onRun={start} />
          <div class="toolbar">
            <Button icon="play" kind="primary" disabled={isBlank || !!run?.work} onClick={start}>
              Run
            </Button>
            <kbd>{runKeys}</kbd>
            <Progress work={run?.work} label="Running" />
            <span class="mistake" role="status">
              {mistake !== (failure && messageIn(failure, failure.script)) && mistake}
            </span>
            {(may(to.create) || draft.editing) && (
              <Button icon="plus" disabled={isBlank} onClick={() => outlining.perform(beginSaving)}>
                Save as pattern
              </Button>
            )}
          </div>
        </Card>
        <Reference {...schema} />
      </div>
      <Notice>{outlining.error}</Notice>
      {run ? (
        <Results key={run.id} run={run} />
      ) : (
        <Card>
          <Empty
            title="Nothing has run yet"
            about="Run a query to see its matches, where attempts were lost, and why an event led to no match."
          />
        </Card>
      )}
      {saving && (
        <RouteContext.Provider value={{ ...route, settings: saving.settings }}>
          <SaveDialog draft={draft} outline={saving} onClose={() => setSaving(undefined)} />
        </RouteContext.Provider>
      )}
    </>
  );
}

const Reference = ({ streams, fields }: Schema) => (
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
