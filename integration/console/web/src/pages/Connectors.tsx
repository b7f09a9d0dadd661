import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { sameName } from "../data/catalog";
import { openInWorkbench } from "../data/drafts";
import { count, toSecond } from "../data/format";
import type { Cell } from "../data/reply";
import { to } from "../data/rights";
import { name, type Sql, sql } from "../data/sql";
import { useIsAllowed, useLoad } from "../hooks";
import { link, useRoute } from "../route";
import { Badge, Button, Card, Empty, Heading } from "../ui/basics";
import { Dialog } from "../ui/Dialog";
import { Grid, Listing } from "../ui/Grid";
import { Await } from "../ui/waiting";
import { PauseButton } from "./PatternActions";

type Connector = Record<"name" | "state" | "topic" | "rejected", string> & Record<"lag" | "last_error" | "last_error_time", Cell>;
type Source = Connector & Record<"streams" | "records", string>;
type Sink = Connector & Record<"pattern" | "last_match_id", Cell> & { kind: string };

const rejectedShown = 200;
const newSource = "CREATE SOURCE my_source INTO my_stream\nFROM KAFKA (brokers = 'host:9092', topic = 'events')";
const newSink = "CREATE SINK my_sink FROM my_pattern\nINTO KAFKA (brokers = 'host:9092', topic = 'alerts')";
const newWebhook = "CREATE SINK my_webhook FROM my_pattern\nINTO WEBHOOK (url = 'https://host/path')";

/** The server remembers the last error also after it has passed. */
function LastError({ connector: { state, last_error, last_error_time } }: { connector: Connector }) {
  if (!last_error) return null;
  if (state === "retrying" || state === "failed") {
    return (
      <small class="error">
        {toSecond(last_error_time)}: {last_error}
      </small>
    );
  }
  return (
    <details class="past muted">
      <summary>Earlier trouble, at {toSecond(last_error_time)}</summary>
      {last_error}
    </details>
  );
}

type RowProps = { kind: Sql; connector: Connector; mayManage: boolean; onInspect?: () => void; children: ComponentChildren };

const Row = ({ kind, connector, mayManage, onInspect, children }: RowProps) => (
  <tr>
    <td class="name">
      <b>{connector.name}</b>
      <LastError connector={connector} />
    </td>
    <td>
      <Badge>{connector.state}</Badge>
    </td>
    {children}
    <td class="number">
      {connector.rejected !== "0" && mayManage && onInspect ? (
        <button
          type="button"
          class="link attention"
          aria-label={`${connector.rejected} rejected by ${connector.name}`}
          onClick={onInspect}
        >
          {count(connector.rejected)}
        </button>
      ) : (
        count(connector.rejected)
      )}
    </td>
    <td class="number">{count(connector.lag)}</td>
    <td class="tools">{mayManage && <PauseButton kind={kind} target={connector} compact />}</td>
  </tr>
);

export function Connectors() {
  const { database } = useRoute();
  const [inspected, setInspected] = useState<string>();
  const mayManage = useIsAllowed(to.connect);
  const connectors = useLoad(
    async (client) => ({
      sources: await client.records<Source>(sql`SHOW SOURCES`),
      sinks: await client.records<Sink>(sql`SELECT * FROM information_schema.sinks WHERE schema_name = DATABASE()`),
    }),
    [],
    { every: 1500 },
  );
  const create = (label: string, text: string) =>
    mayManage && (
      <Button icon="plus" kind="quiet" onClick={() => openInWorkbench(database, text)}>
        {label}
      </Button>
    );
  return (
    <>
      <Heading
        title="Sources and sinks"
        about="Sources read Kafka topics into streams. Sinks send matches to topics and webhooks."
      />
      <Await loaded={connectors}>
        {({ sources, sinks }) => (
          <>
            <Card title="Sources" tools={create("New source", newSource)}>
              {sources.length === 0 ? (
                <Empty title="No sources" about="A source stores each record of a topic as an event, exactly once." />
              ) : (
                <Listing headings={["Name", "State", "Topic", "Streams", "#Records", "#Rejected", "#Lag", "#Actions"]}>
                  {sources.map((source) => (
                    <Row
                      key={source.name}
                      kind={sql`SOURCE`}
                      connector={source}
                      mayManage={mayManage}
                      onInspect={() => setInspected(source.name)}
                    >
                      <td class="wrap">
                        <code>{source.topic}</code>
                      </td>
                      <td class="wrap">{source.streams}</td>
                      <td class="number">{count(source.records)}</td>
                    </Row>
                  ))}
                </Listing>
              )}
            </Card>
            <Card title="Sinks" tools={[create("New Kafka sink", newSink), create("New webhook", newWebhook)]}>
              {sinks.length === 0 ? (
                <Empty
                  title="No sinks"
                  about="A sink sends each match of a pattern to a topic, exactly once, or to a webhook, at least once."
                />
              ) : (
                <Listing headings={["Name", "State", "Sends to", "Pattern", "#Last match sent", "#Rejected", "#Lag", "#Actions"]}>
                  {sinks.map((sink) => (
                    <Row
                      key={JSON.stringify([sink.name, sink.pattern])}
                      kind={sql`SINK`}
                      connector={sink}
                      mayManage={mayManage}
                      // SHOW REJECTED RECORDS would take the name for the source's.
                      onInspect={
                        sources.some((source) => sameName(source.name, sink.name)) ? undefined : () => setInspected(sink.name)
                      }
                    >
                      <td class="wrap">
                        <span class="muted">{sink.kind === "webhook" ? "webhook" : "topic"}</span> <code>{sink.topic}</code>
                      </td>
                      <td class="name">
                        {sink.pattern && <a href={link(database, "patterns", sink.pattern)}>{sink.pattern}</a>}
                      </td>
                      <td class="number">{count(sink.last_match_id)}</td>
                    </Row>
                  ))}
                </Listing>
              )}
            </Card>
          </>
        )}
      </Await>
      {inspected && <Rejected connector={inspected} onClose={() => setInspected(undefined)} />}
    </>
  );
}

function Rejected({ connector, onClose }: { connector: string; onClose: () => void }) {
  const records = useLoad(
    (client) => client.table(sql`SHOW REJECTED RECORDS FOR ${name(connector)} LIMIT ${rejectedShown + 1}`, rejectedShown),
    [],
  );
  return (
    <Dialog title={`Rejected by ${connector}`} wide onClose={onClose}>
      <Await loaded={records}>
        {(table) => (
          <div class="card">
            {table.truncated && <p class="hint">Only {rejectedShown} are shown. SHOW REJECTED RECORDS gives more.</p>}
            <Grid table={table} wrap={["reason", "value", "body"]} />
          </div>
        )}
      </Await>
    </Dialog>
  );
}
