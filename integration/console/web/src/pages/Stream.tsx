import type { ComponentProps } from "preact";
import { useState } from "preact/hooks";
import { definitionOf, sameName } from "../data/catalog";
import { count, toSecond } from "../data/format";
import { name, readableName, sql, written } from "../data/sql";
import { useLoad } from "../hooks";
import { link, openInWorkbench, useRoute } from "../route";
import { Await, Button, Card, Empty, Figures, Heading } from "../ui/basics";
import { FormDialog } from "../ui/Dialog";
import { Code } from "../ui/Editor";
import { Grid, useHistory } from "../ui/Grid";
import { Send } from "./Send";
import { rateText, useStreams } from "./Streams";

export function StreamPage() {
  const route = useRoute();
  const streams = useStreams();
  const definition = useLoad((client) => definitionOf(client, sql`STREAM`, route.name), []);
  const [deleting, setDeleting] = useState(false);
  const list = link(route.database, "streams");
  return (
    <>
      <a class="back" href={list}>
        Streams
      </a>
      <Await loaded={streams}>
        {(all) => {
          const stream = all.find((stream) => sameName(stream.name, route.name));
          if (!stream) return <Empty title={`There is no stream ${route.name}`} />;
          return (
            <>
              <Heading title={stream.name}>
                <Button
                  icon="workbench"
                  onClick={() => openInWorkbench(route.database, { text: `EVENT ${readableName(stream.name)}` })}
                >
                  Query
                </Button>
                <Button icon="trash" onClick={() => setDeleting(true)}>
                  Delete
                </Button>
              </Heading>
              <Figures
                figures={{
                  Events: count(stream.events),
                  Rate: rateText(stream),
                  Oldest: toSecond(stream.oldest),
                  Newest: toSecond(stream.newest),
                }}
              />
              <div class="pair">
                <Card title="Schema">
                  <Await loaded={definition}>{(text) => <Code block>{text}</Code>}</Await>
                </Card>
                <Send stream={stream} />
              </div>
              <Card title="Latest events">
                <EventList path={[stream.name]} size={25} live />
              </Card>
              {deleting && (
                <FormDialog
                  title={`Delete ${stream.name}?`}
                  verb="Delete"
                  danger
                  onClose={() => setDeleting(false)}
                  action={(client) => client.change(sql`DROP STREAM ${name(stream.name)}`).then(() => (location.hash = list))}
                >
                  <p>This deletes the stream and all its events, and cannot be undone.</p>
                </FormDialog>
              )}
            </>
          );
        }}
      </Await>
    </>
  );
}

type EventListProps = {
  path: string[];
  size: number;
  filter?: string;
  live?: boolean;
  pick?: ComponentProps<typeof Grid>["pick"];
};

/** A stream's events, the last to arrive first. */
export function EventList({ path, size, filter, live, pick }: EventListProps) {
  const { before, footer } = useHistory("_seq");
  const older = before === undefined ? sql`TRUE` : sql`_seq < ${before}`;
  const wanted = filter ? sql`AND (${written(filter)})` : sql``;
  const statement = sql`SELECT * FROM ${name(...path)} WHERE ${older} ${wanted} ORDER BY _seq DESC LIMIT ${size + 1}`;
  const events = useLoad(
    (client) => client.table(statement, size),
    [statement.text],
    live && before === undefined ? 1000 : undefined,
  );
  return (
    <Await loaded={events}>
      {(table) => (
        <>
          {table.rows.length > 0 ? <Grid table={table} pick={pick} /> : <Empty title="No events" />}
          {footer(table)}
        </>
      )}
    </Await>
  );
}
