import { useState } from "preact/hooks";
import { definitionOf, sameName } from "../data/catalog";
import { openInWorkbench } from "../data/drafts";
import { count, toSecond } from "../data/format";
import { to } from "../data/rights";
import { name, readableName, sql } from "../data/sql";
import { useLoad, useMay } from "../hooks";
import { link, useRoute } from "../route";
import { Button, Card, Figures, Heading } from "../ui/basics";
import { DetailPage } from "../ui/DetailPage";
import { FormDialog } from "../ui/Dialog";
import { Code } from "../ui/Editor";
import { condition, useFinder } from "../ui/Finder";
import { Await } from "../ui/waiting";
import { EventList } from "./EventList";
import { Send } from "./Send";
import { rateText, useStreams, type Watched } from "./Streams";

export function StreamPage() {
  const route = useRoute();
  const streams = useStreams();
  return (
    <DetailPage kind="stream" loaded={streams}>
      {(all) => {
        const stream = all.find((stream) => sameName(stream.name, route.name));
        return stream && <Overview stream={stream} />;
      }}
    </DetailPage>
  );
}

function Overview({ stream }: { stream: Watched }) {
  const { database } = useRoute();
  const definition = useLoad((client) => definitionOf(client, sql`STREAM`, name(stream.name)), [], { every: 3000 });
  const [read, send, drop] = [to.read(stream.name), to.send(stream.name), to.dropStream(stream.name)];
  const may = useMay([read, send, drop]);
  const [deleting, setDeleting] = useState(false);
  const { form, filter, mistake } = useFinder("latest/" + stream.name, [condition("Condition, such as _seq = 12")]);
  return (
    <>
      <Heading title={stream.name}>
        {may(read) && (
          <Button icon="workbench" onClick={() => openInWorkbench(database, `EVENT ${readableName(stream.name)}`)}>
            Query
          </Button>
        )}
        {may(drop) && (
          <Button icon="trash" onClick={() => setDeleting(true)}>
            Delete
          </Button>
        )}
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
        {may(send) && definition.value && <Send stream={stream} definition={definition.value} />}
      </div>
      {may(read) && (
        <Card title="Latest events">
          {form}
          {mistake}
          <EventList path={[database, stream.name]} size={25} filter={filter} />
        </Card>
      )}
      {deleting && (
        <FormDialog
          title={`Delete ${stream.name}?`}
          verb="Delete"
          danger
          onClose={() => setDeleting(false)}
          action={(client) => client.change(sql`DROP STREAM ${name(stream.name)}`)}
          onDone={() => (location.hash = link(database, "streams"))}
        >
          <p>This deletes the stream and all its events, and cannot be undone.</p>
        </FormDialog>
      )}
    </>
  );
}
