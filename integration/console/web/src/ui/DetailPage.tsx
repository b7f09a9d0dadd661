import type { ComponentChildren } from "preact";
import type { Loaded } from "../hooks";
import { link, useRoute } from "../route";
import { Empty } from "./basics";
import { Await } from "./waiting";

const listTitles = { pattern: "Patterns", stream: "Streams", table: "Tables" };

type Props<T> = { kind: keyof typeof listTitles; loaded: Loaded<T>; children: (value: T) => ComponentChildren };

/** The page of the object that the route names. children gives nothing if there is none. */
export function DetailPage<T>({ kind, loaded, children }: Props<T>) {
  const route = useRoute();
  return (
    <>
      <a class="back" href={link(route.database, `${kind}s`)}>
        {listTitles[kind]}
      </a>
      <Await loaded={loaded}>{(value) => children(value) ?? <Empty title={`There is no ${kind} ${route.name}`} />}</Await>
    </>
  );
}
