import type { FunctionComponent } from "preact";
import { useEffect, useErrorBoundary, useLayoutEffect, useRef, useState } from "preact/hooks";
import { listDatabases, sameName } from "../data/catalog";
import { messageOf } from "../data/errors";
import { logOut } from "../data/login";
import { announcements, stalled } from "../data/state";
import { useAction, useEvent, useLoad, useShared } from "../hooks";
import { currentRoute, link, RouteContext } from "../route";
import { Button, Empty, Icon, type IconName, Notice } from "../ui/basics";
import { Await } from "../ui/waiting";
import { Connectors } from "./Connectors";
import { Brand } from "./Login";
import { PatternPage } from "./Pattern";
import { Patterns } from "./Patterns";
import { StreamPage } from "./Stream";
import { Streams } from "./Streams";
import { TablePage, Tables } from "./Tables";
import { Workbench } from "./Workbench";

type Page = { id: IconName; title: string; All: FunctionComponent; One?: FunctionComponent };

const pages: [Page, ...Page[]] = [
  { id: "patterns", title: "Patterns", All: Patterns, One: PatternPage },
  { id: "workbench", title: "Workbench", All: Workbench },
  { id: "streams", title: "Streams", All: Streams, One: StreamPage },
  { id: "tables", title: "Tables", All: Tables, One: TablePage },
  { id: "kafka", title: "Sources and sinks", All: Connectors },
];

/** What is said on every page. */
function Alerts() {
  const [{ now: isStalled }, all] = [useShared(stalled), useShared(announcements)];
  // An action may lead to the page that its warnings are about, so those that are new stay.
  useEvent(window, "hashchange", () => announcements.set(announcements.value.filter(({ at }) => performance.now() - at < 2000)));
  return (
    <div class="alerts">
      <Notice tone="wait">{isStalled && "The connection to the server has stalled. What you see may be out of date."}</Notice>
      {all.map((one) => (
        <Notice tone={one.tone}>
          <span>{one.text}</span>
          <Button
            icon="close"
            label="Dismiss"
            kind="quiet"
            onClick={() => announcements.set(all.filter((other) => other !== one))}
          />
        </Notice>
      ))}
    </div>
  );
}

/** Keeps the rest of the console working if a page cannot be drawn. */
function Guarded({ Content }: { Content: FunctionComponent }) {
  const [error] = useErrorBoundary();
  return error ? <Notice>This page cannot be shown: {messageOf(error)}</Notice> : <Content />;
}

export function Shell({ user }: { user: string }) {
  const [route, setRoute] = useState(currentRoute);
  useEvent(window, "hashchange", () => setRoute(currentRoute()));
  const databases = useLoad((client) => listDatabases(client.within({ database: "" })), [], { every: 10_000 });
  const names = databases.value ?? [];
  const database = route.database || (names.find((name) => sameName(name, "sequent")) ?? names[0] ?? "");
  const page = pages.find(({ id }) => id === route.page) ?? pages[0];
  const Content = (route.name && page.One) || page.All;
  const address = link(database, page.id, route.name);

  const main = useRef<HTMLElement>(null);
  useLayoutEffect(() => void (main.current?.contains(document.activeElement) || main.current?.focus()), [page, route.name]);
  useEffect(() => void (document.title = `${route.name || page.title} · Sequent`), [address]);

  const leaving = useAction();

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
          <Button icon="logout" label="Log out" kind="quiet" onClick={() => leaving.perform(logOut)} />
        </footer>
      </aside>
      <main ref={main} tabIndex={-1}>
        <Alerts />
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
