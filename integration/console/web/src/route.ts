import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Scope } from "./data/api";

/** The address is #/database/page/name. An empty database stands for the default one. */
export type Route = Scope & { page: string; name: string };

export function currentRoute(): Route {
  try {
    const [, database = "", page = "", name = ""] = location.hash.split("/").map(decodeURIComponent);
    return { database, page, name };
  } catch {
    return { database: "", page: "", name: "" };
  }
}

export const link = (database: string, page: string, name = "") =>
  "#/" + [database, page, ...(name ? [name] : [])].map(encodeURIComponent).join("/");

export const RouteContext = createContext(currentRoute());
export const useRoute = () => useContext(RouteContext);
