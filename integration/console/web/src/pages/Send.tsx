import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Client } from "../data/api";
import { type Field, isWritable, listFields, type Stream } from "../data/catalog";
import { parseEvents, sendEvents, valueFor } from "../data/events";
import { counted } from "../data/format";
import { to } from "../data/rights";
import { list, name, readableName, type Sql, sql } from "../data/sql";
import { useAction, useKept, useLoad, useMay } from "../hooks";
import { Button, Notice, submitted, Tabs, Warnings } from "../ui/basics";
import { Dialog } from "../ui/Dialog";
import { Await, Progress } from "../ui/waiting";

type Sent = { events: number; warnings: string[] };

/** A form that keeps what was typed, since the next event is often much the same. */
function Sender({ send, children }: { send: (client: Client) => Promise<Sent>; children: ComponentChildren }) {
  const { work, error, perform } = useAction();
  const [sent, setSent] = useState<Sent>();
  const done = !work && !error && sent;
  return (
    <form
      class="stack send"
      onSubmit={submitted(() => perform((client) => send(client).then(setSent)))}
      onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.currentTarget.requestSubmit()}
    >
      {children}
      <Notice>{error}</Notice>
      {done && <Warnings messages={done.warnings} />}
      <footer class="actions">
        <Progress work={work} label="Sending" />
        <span class="muted" role="status">
          {done && `Sent ${counted(done.events, "event")}.`}
        </span>
        <Button submit icon="send" kind="primary" disabled={!!work}>
          Send
        </Button>
      </footer>
    </form>
  );
}

function Lines({ place, placeholder }: { place: string; placeholder: string }) {
  const [text, setText] = useKept("lines/" + place, "");
  async function send(client: Client) {
    const events = parseEvents(text);
    return { events: events.length, warnings: await sendEvents(client, events) };
  }
  return (
    <Sender send={send}>
      <label>
        An event on each line: its stream, then a value for each column. NOW(6) is the present.
        <textarea
          name="lines"
          class="mono"
          rows={5}
          placeholder={placeholder}
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
          required
          spellcheck={false}
          wrap="off"
        />
      </label>
    </Sender>
  );
}

/** It is there if the user may write to one of some streams. */
export function SendButton({ streams }: { streams: string[] }) {
  const [open, setOpen] = useState(false);
  const sends = streams.map(to.send);
  if (!sends.some(useMay(sends))) return null;
  return (
    <>
      <Button icon="send" onClick={() => setOpen(true)}>
        Send events
      </Button>
      {open && (
        <Dialog title="Send events" onClose={() => setOpen(false)}>
          <Lines place="" placeholder="A(1, 100, 200)" />
        </Dialog>
      )}
    </>
  );
}

function choicesOf({ type }: Field): string[] | undefined {
  if (type === "tinyint(1)") return ["TRUE", "FALSE"];
  return type.startsWith("enum(")
    ? Array.from(type.matchAll(/'((?:[^']|'')*)'/g), ([, choice]) => choice!.replaceAll("''", "'"))
    : undefined;
}

function Form({ stream, fields }: { stream: Stream; fields: Field[] }) {
  const [entries, setEntries] = useKept<[column: string, text: string][]>("form/" + stream.name, []);
  const typed = new Map(entries);
  const isNow = (field: Field) => field.name === stream.time_column && /^(datetime|timestamp)/.test(field.type);
  function valueOf(field: Field): Sql | string {
    const text = typed.get(field.name);
    if (text) return valueFor(field, text);
    return isNow(field) ? sql`NOW(${Number(/\d/.exec(field.type) ?? 0)})` : sql`DEFAULT`;
  }
  async function send(client: Client) {
    const [columns, values] = [fields.map((field) => name(field.name)), fields.map(valueOf)];
    return {
      events: 1,
      warnings: await client.change(sql`INSERT INTO ${name(stream.name)} (${list(columns)}) VALUES (${list(values)})`),
    };
  }
  return (
    <Sender send={send}>
      <div class="fields">
        {fields.map((field, i) => {
          const blank = isNow(field) ? "now" : (field.initial ?? (field.nullable === "YES" ? "NULL" : ""));
          const choices = choicesOf(field);
          const control = {
            name: `field${i}`,
            value: typed.get(field.name) ?? "",
            onInput: (event: Event) => setEntries([...typed.set(field.name, (event.currentTarget as HTMLInputElement).value)]),
          };
          return (
            <label key={field.name}>
              <span>
                {field.name} <small class="muted">{choices ? "" : field.type}</small>
              </span>
              {choices ? (
                <select {...control}>
                  <option value="">{blank}</option>
                  {choices.map((choice) => (
                    <option value={choice}>{choice}</option>
                  ))}
                </select>
              ) : (
                <input
                  {...control}
                  placeholder={blank}
                  required={!blank && field.initial === null}
                  autocomplete="off"
                  spellcheck={false}
                />
              )}
            </label>
          );
        })}
      </div>
    </Sender>
  );
}

/** The fields are read again whenever the stream's definition changes. */
export function Send({ stream, definition }: { stream: Stream; definition: string }) {
  const [tab, setTab] = useState("Send an event");
  const fields = useLoad(async (client) => (await listFields(client, stream.name)).filter(isWritable), [definition], {
    keep: true,
  });
  return (
    <Tabs tabs={["Send an event", "Send lines"]} current={tab} onChange={setTab}>
      <Await loaded={fields}>
        {(fields) =>
          tab === "Send lines" ? (
            <Lines
              place={stream.name}
              placeholder={`${readableName(stream.name)}(${fields.map((field) => field.name).join(", ")})`}
            />
          ) : (
            <Form stream={stream} fields={fields} />
          )
        }
      </Await>
    </Tabs>
  );
}
