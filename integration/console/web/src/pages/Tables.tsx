import { useState } from "preact/hooks";
import type { Client } from "../data/api";
import { columnsOf, definitionOf, listLinks, listPatterns, listStreams, type Neighbour, sameName } from "../data/catalog";
import { openInWorkbench } from "../data/drafts";
import { count } from "../data/format";
import type { Column } from "../data/reply";
import { to } from "../data/rights";
import { name, readableName, sql } from "../data/sql";
import { useIsAllowed, useLoad } from "../hooks";
import { link, useRoute } from "../route";
import { Button, Card, Empty, Heading } from "../ui/basics";
import { DetailPage } from "../ui/DetailPage";
import { Code } from "../ui/Editor";
import { condition, containing, equalTo, useFinder } from "../ui/Finder";
import { Grid, Listing } from "../ui/Grid";
import { mistakeIn, Pager, usePages } from "../ui/paging";
import { Await } from "../ui/waiting";
import { Neighbours } from "./Pattern";

const pageSize = 50;
const template = "CREATE TABLE trusted (account VARCHAR(32) PRIMARY KEY, reason TEXT)";

type ReferenceTable = { name: string; readers: Neighbour[] };

/** SHOW TABLES has the streams and patterns too. */
async function listTables(client: Client): Promise<ReferenceTable[]> {
  const { rows } = await client.table(sql`SHOW FULL TABLES`);
  const others = new Set([...(await listStreams(client)), ...(await listPatterns(client))].map((other) => other.name));
  const tables = rows.flatMap(([table, kind]) => (kind === "BASE TABLE" && !others.has(table!) ? table! : []));
  const patterns = tables.length > 0 ? await listLinks(client) : [];
  return tables.map((table) => {
    const isIt = ({ kind, schema, name }: Neighbour) =>
      kind === "table" && sameName(schema, client.scope.database) && sameName(name, table);
    const readers = patterns
      .filter(({ inputs }) => inputs.some(isIt))
      .map(({ schema, name }) => ({ kind: "pattern", schema, name }));
    return { name: table, readers };
  });
}

const useTables = () => useLoad(listTables, [], { every: 5000 });

export function Tables() {
  const { database } = useRoute();
  const tables = useTables();
  const [page, pager] = usePages(tables.value ?? [], pageSize);
  const mayCreate = useIsAllowed(to.create);
  return (
    <>
      <Heading title="Tables" about="Lists and thresholds that rules read.">
        {mayCreate && (
          <Button icon="plus" kind="primary" onClick={() => openInWorkbench(database, template)}>
            New table
          </Button>
        )}
      </Heading>
      <Await loaded={tables}>
        {() => (
          <Card>
            {page.length === 0 ? (
              <Empty
                title="No tables"
                about="A query can ask a table about an event, so a list can change while its pattern runs."
              />
            ) : (
              <Listing headings={["Name", "Read by"]}>
                {page.map((table) => (
                  <tr key={table.name}>
                    <td class="name">
                      <a href={link(database, "tables", table.name)}>{table.name}</a>
                    </td>
                    <td class="wrap">{table.readers.map((reader) => reader.name).join(", ")}</td>
                  </tr>
                ))}
              </Listing>
            )}
            {pager}
          </Card>
        )}
      </Await>
    </>
  );
}

export function TablePage() {
  const route = useRoute();
  const tables = useTables();
  return (
    <DetailPage kind="table" loaded={tables}>
      {(all) => {
        const table = all.find((table) => sameName(table.name, route.name));
        return table && <Overview table={table} />;
      }}
    </DetailPage>
  );
}

function Overview({ table }: { table: ReferenceTable }) {
  const { database } = useRoute();
  const definition = useLoad((client) => definitionOf(client, sql`TABLE`, name(table.name)), [], { every: 5000 });
  const mayRead = useIsAllowed(to.read(table.name));
  return (
    <>
      <Heading title={table.name}>
        {mayRead && (
          <Button icon="workbench" onClick={() => openInWorkbench(database, `SELECT * FROM ${readableName(table.name)}`)}>
            Query
          </Button>
        )}
      </Heading>
      <Card title="Schema">
        <Await loaded={definition}>{(text) => <Code block>{text}</Code>}</Await>
        <dl class="neighbours">
          <Neighbours title="Read by" all={table.readers} />
        </dl>
      </Card>
      {mayRead && <Contents table={table.name} definition={definition.value} />}
    </>
  );
}

function Contents({ table, definition }: { table: string; definition?: string }) {
  const shape = useLoad((client) => columnsOf(client, name(table)), [definition], { keep: true });
  return (
    <Card title="Rows" tools={<span class="muted summary">As they are now. Earlier events may have read other rows.</span>}>
      <Await loaded={shape}>{(columns) => <Rows table={table} columns={columns} />}</Await>
    </Card>
  );
}

function Rows({ table, columns }: { table: string; columns: Column[] }) {
  const { form, filter, mistake } = useFinder("rows/" + table, [containing(columns), ...columns.map(equalTo), condition("")]);
  const where = filter?.where ?? sql`TRUE`;
  const [visit, setVisit] = useState({ where: where.text, from: 0 });
  const wanted = visit.where === where.text ? visit.from : 0;
  async function load(client: Client) {
    const chosen = sql`FROM ${name(table)} WHERE (${where})`;
    const total = Number((await client.table(sql`SELECT COUNT(*) ${chosen}`).catch(mistakeIn(filter))).rows[0]![0]);
    const last = Math.max(0, Math.ceil(total / pageSize) - 1) * pageSize;
    const from = Math.min(wanted, last);
    return { total, from, last, page: await client.table(sql`SELECT * ${chosen} LIMIT ${pageSize} OFFSET ${from}`) };
  }
  const rows = useLoad(load, [where.text, wanted], { every: 3000, keep: true });
  const goTo = (from: number) => () => setVisit({ where: where.text, from });
  return (
    <>
      {form}
      {mistake}
      <Await loaded={rows} label="Looking for rows">
        {({ total, from, last, page }) =>
          total === 0 ? (
            <Empty title={filter ? "No such row" : "No rows"} />
          ) : (
            <>
              <Grid table={page} />
              <Pager
                about={`${count(from + 1)}–${count(from + page.rows.length)} of ${count(total)}`}
                moves={{
                  First: from > 0 && goTo(0),
                  Previous: from > 0 && goTo(from - pageSize),
                  Next: from < last && goTo(from + pageSize),
                  Last: from < last && goTo(last),
                }}
              />
            </>
          )
        }
      </Await>
    </>
  );
}
