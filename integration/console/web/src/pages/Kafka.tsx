import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Cell } from "../data/api";
import { count, toSecond } from "../data/format";
import { name, type Sql, sql } from "../data/sql";
import { useLoad } from "../hooks";
import { link, openInWorkbench, useRoute } from "../route";
import { Await, Badge, Button, Card, Empty, Heading } from "../ui/basics";
import { Dialog } from "../ui/Dialog";
import { Grid, Listing } from "../ui/Grid";
import { PauseButton } from "./PatternActions";

type Connector = Record<"name" | "state" | "topic", string> & Record<"lag" | "last_error" | "last_error_time", Cell>;
type Source = Connector & Record<"streams" | "records" | "rejected", string>;
type Sink = Connector & Record<"pattern" | "last_match_id", Cell>;

const rejectedShown = 200;
const newSource = "CREATE SOURCE my_source INTO my_stream\nFROM KAFKA (brokers = 'host:9092', topic = 'events')";
const newSink = "CREATE SINK my_sink FROM my_pattern\nINTO KAFKA (brokers = 'host:9092', topic = 'alerts')";

const Row = ({ kind, connector, children }: { kind: Sql; connector: Connector; children: ComponentChildren }) => (
  <tr>
    <td>
      <b>{connector.name}</b>
      {connector.last_error && (
        <small class="error">
          {toSecond(connector.last_error_time)}: {connector.last_error}
        </small>
      )}
    </td>
    <td>
      <Badge>{connector.state}</Badge>
    </td>
    <td>
      <code>{connector.topic}</code>
    </td>
    {children}
    <td class="number">{count(connector.lag)}</td>
    <td class="tools">
      <PauseButton kind={kind} target={connector} compact />
    </td>
  </tr>
);

export function Kafka() {
  const { database } = useRoute();
  const [inspected, setInspected] = useState<Source>();
  const connectors = useLoad(
    async (client) => ({
      sources: await client.records<Source>(sql`SHOW SOURCES`),
      sinks: await client.records<Sink>(sql`SHOW SINKS`),
    }),
    [],
    1500,
  );
  const create = (label: string, text: string) => (
    <Button icon="plus" kind="quiet" onClick={() => openInWorkbench(database, { text })}>
      {label}
    </Button>
  );
  return (
    <>
      <Heading title="Kafka" about="Sources read topics into streams. Sinks write matches to topics." />
      <Await loaded={connectors}>
        {({ sources, sinks }) => (
          <>
            <Card title="Sources" tools={create("New source", newSource)}>
              {sources.length === 0 ? (
                <Empty title="No sources" about="A source stores each JSON record of a topic as an event, exactly once." />
              ) : (
                <Listing headings={["Name", "State", "Topic", "Streams", "#Records", "#Rejected", "#Lag", "#Actions"]}>
                  {sources.map((source) => (
                    <Row key={source.name} kind={sql`SOURCE`} connector={source}>
                      <td class="wrap">{source.streams}</td>
                      <td class="number">{count(source.records)}</td>
                      <td class="number">
                        {source.rejected === "0" ? (
                          0
                        ) : (
                          <button
                            type="button"
                            class="link attention"
                            aria-label={`${source.rejected} rejected by ${source.name}`}
                            onClick={() => setInspected(source)}
                          >
                            {count(source.rejected)}
                          </button>
                        )}
                      </td>
                    </Row>
                  ))}
                </Listing>
              )}
            </Card>
            <Card title="Sinks" tools={create("New sink", newSink)}>
              {sinks.length === 0 ? (
                <Empty title="No sinks" about="A sink writes each match of a pattern to a topic, exactly once." />
              ) : (
                <Listing headings={["Name", "State", "Topic", "Pattern", "#Last match sent", "#Lag", "#Actions"]}>
                  {sinks.map((sink) => (
                    <Row key={JSON.stringify([sink.name, sink.pattern])} kind={sql`SINK`} connector={sink}>
                      <td>{sink.pattern && <a href={link(database, "patterns", sink.pattern)}>{sink.pattern}</a>}</td>
                      <td class="number">{count(sink.last_match_id)}</td>
                    </Row>
                  ))}
                </Listing>
              )}
            </Card>
          </>
        )}
      </Await>
      {inspected && <Rejected source={inspected} onClose={() => setInspected(undefined)} />}
    </>
  );
}

function Rejected({ source, onClose }: { source: Source; onClose: () => void }) {
  const records = useLoad(
    (client) => client.table(sql`SHOW REJECTED RECORDS FOR ${name(source.name)} LIMIT ${rejectedShown}`),
    [],
  );
  return (
    <Dialog title={`Rejected records of ${source.name}`} wide onClose={onClose}>
      <Await loaded={records}>
        {(table) => (
          <div class="card rejected">
            <p class="hint">
              {count(table.rows.length)} of {count(source.rejected)}
            </p>
            <Grid table={table} />
          </div>
        )}
      </Await>
    </Dialog>
  );
}
