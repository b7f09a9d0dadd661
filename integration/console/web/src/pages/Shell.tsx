import type { FunctionComponent } from "preact";
import { useEffect, useErrorBoundary, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Client, logOut, messageOf, news } from "../data/api";
import { listDatabases, sameName } from "../data/catalog";
import { useAction, useEvent, useLoad } from "../hooks";
import { currentRoute, link, RouteContext } from "../route";
import { Await, Button, Empty, Icon, type IconName, Notice } from "../ui/basics";
import { Kafka } from "./Kafka";
import { Brand } from "./Login";
import { PatternPage } from "./Pattern";
import { Patterns } from "./Patterns";
import { StreamPage } from "./Stream";
import { Streams } from "./Streams";
import { Workbench } from "./Workbench";

type Page = { id: IconName; title: string; All: FunctionComponent; One?: FunctionComponent };

const pages: [Page, ...Page[]] = [
  { id: "patterns", title: "Patterns", All: Patterns, One: PatternPage },
  { id: "workbench", title: "Workbench", All: Workbench },
  { id: "streams", title: "Streams", All: Streams, One: StreamPage },
  { id: "kafka", title: "Kafka", All: Kafka },
];

/** Keeps the rest of the console working if a page cannot be drawn. */
function Guarded({ Content }: { Content: FunctionComponent }) {
  const [error] = useErrorBoundary();
  return error ? <Notice>This page cannot be shown: {messageOf(error)}</Notice> : <Content />;
}

export function Shell({ user }: { user: string }) {
  const [route, setRoute] = useState(currentRoute);
  useEvent(window, "hashchange", () => setRoute(currentRoute()));
  const databases = useLoad(({ signal }) => listDatabases(new Client("", signal)), [], 10_000);
  const names = databases.value ?? [];
  const database = route.database || (names.find((name) => sameName(name, "sequent")) ?? names[0] ?? "");
  const page = pages.find(({ id }) => id === route.page) ?? pages[0];
  const Content = (route.name && page.One) || page.All;
  const address = link(database, page.id, route.name);

  const main = useRef<HTMLElement>(null);
  useLayoutEffect(() => void (main.current?.contains(document.activeElement) || main.current?.focus()), [page, route.name]);
  useEffect(() => void (document.title = `${route.name || page.title} · Sequent`), [address]);

  const leaving = useAction();
  async function leave() {
    await logOut();
    sessionStorage.clear();
    history.replaceState(null, "", location.pathname);
    news.dispatchEvent(new Event("loggedout"));
  }

  return (
    <div class="shell">
      <aside>
        <Brand />
        <label class="database">
          <span>Database</span>
          <select value={database} onChange={(event) => (location.hash = link(event.currentTarget.value, page.id))}>
            {[...new Set([...names, database])].map((name) => (
              <option value={name}>{name}</option>
            ))}
          </select>
        </label>
        <nav>
          {pages.map(({ id, title }) => (
            <a href={link(database, id)} aria-current={id === page.id ? "page" : undefined}>
              <Icon name={id} />
              {title}
            </a>
          ))}
        </nav>
        <footer>
          <span>
            <b>{user}</b>
            <small class="muted">Times are UTC</small>
          </span>
          <Button icon="logout" label="Log out" kind="quiet" onClick={() => leaving.perform(leave)} />
        </footer>
      </aside>
      <main ref={main} tabIndex={-1}>
        <Notice>{leaving.error}</Notice>
        {database ? (
          <RouteContext.Provider value={{ ...route, database }}>
            <Guarded key={address} Content={Content} />
          </RouteContext.Provider>
        ) : (
          <Await loaded={databases}>
            {() => <Empty title="No database to show" about={`Ask an administrator to grant ${user} a privilege on one.`} />}
          </Await>
        )}
      </main>
    </div>
  );
}
