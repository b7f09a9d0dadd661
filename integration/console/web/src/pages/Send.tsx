import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Client } from "../data/api";
import { type Field, isStamp, listFields, type Stream } from "../data/catalog";
import { parseEvents, sendEvents } from "../data/events";
import { counted } from "../data/format";
import { list, name, readableName, type Sql, sql } from "../data/sql";
import { useAction, useLoad } from "../hooks";
import { Await, Button, Notice, submitted, Tabs, Warnings } from "../ui/basics";
import { Dialog } from "../ui/Dialog";

type Sent = { events: number; warnings: string[] };
type SenderProps = { send: (client: Client, field: (name: string) => string) => Promise<Sent>; children: ComponentChildren };

/** A form that keeps what was typed, since the next event is often much the same. */
function Sender({ send, children }: SenderProps) {
  const { busy, error, perform } = useAction();
  const [sent, setSent] = useState<Sent>();
  const done = !busy && !error && sent;
  return (
    <form
      class="stack send"
      onSubmit={submitted((field) => perform((client) => send(client, field).then(setSent)))}
      onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.currentTarget.requestSubmit()}
    >
      {children}
      <Notice>{error}</Notice>
      {done && <Warnings messages={done.warnings} />}
      <footer class="actions">
        <span class="muted" role="status">
          {done && `Sent ${counted(done.events, "event")}.`}
        </span>
        <Button submit icon="send" kind="primary" disabled={busy}>
          Send
        </Button>
      </footer>
    </form>
  );
}

function Lines({ placeholder }: { placeholder: string }) {
  async function send(client: Client, field: (name: string) => string) {
    const events = parseEvents(field("lines"));
    return { events: events.length, warnings: await sendEvents(client, events) };
  }
  return (
    <Sender send={send}>
      <label>
        An event on each line: its stream, then a value for each column. NOW(6) is the present.
        <textarea name="lines" class="mono" rows={5} placeholder={placeholder} required spellcheck={false} wrap="off" />
      </label>
    </Sender>
  );
}

export function SendButton() {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button icon="send" onClick={() => setOpen(true)}>
        Send events
      </Button>
      {open && (
        <Dialog title="Send events" onClose={() => setOpen(false)}>
          <Lines placeholder="A(1, 100, 200)" />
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
  const isNow = (field: Field) => field.name === stream.time_column && /^(datetime|timestamp)/.test(field.type);
  function valueOf(field: Field, text: string): Sql | string {
    if (field.type === "tinyint(1)" && text) return text === "TRUE" ? sql`TRUE` : sql`FALSE`;
    return text || (isNow(field) ? sql`NOW(${Number(/\d/.exec(field.type) ?? 0)})` : sql`DEFAULT`);
  }
  async function send(client: Client, typed: (name: string) => string) {
    const [columns, values] = [
      fields.map((field) => name(field.name)),
      fields.map((field, i) => valueOf(field, typed(`field${i}`))),
    ];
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
          return (
            <label>
              <span>
                {field.name} <small class="muted">{choices ? "" : field.type}</small>
              </span>
              {choices ? (
                <select name={`field${i}`}>
                  <option value="">{blank}</option>
                  {choices.map((choice) => (
                    <option value={choice}>{choice}</option>
                  ))}
                </select>
              ) : (
                <input
                  name={`field${i}`}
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

export function Send({ stream }: { stream: Stream }) {
  const [tab, setTab] = useState("Send an event");
  const fields = useLoad(async (client) => (await listFields(client, stream.name)).filter((field) => !isStamp(field)), []);
  return (
    <Tabs tabs={["Send an event", "Send lines"]} current={tab} onChange={setTab}>
      <Await loaded={fields}>
        {(fields) =>
          tab === "Send lines" ? (
            <Lines placeholder={`${readableName(stream.name)}(${fields.map((field) => field.name).join(", ")})`} />
          ) : (
            <Form stream={stream} fields={fields} />
          )
        }
      </Await>
    </Tabs>
  );
}
