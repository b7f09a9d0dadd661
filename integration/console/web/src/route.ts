import { createContext } from "preact";
import { useContext } from "preact/hooks";

/** The address is #/database/page/name. An empty database stands for the default one. */
export type Route = { database: string; page: string; name: string };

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

/** The workbench's text, and the pattern that it came from. It lasts as long as the tab. */
export type Draft = { text: string; pattern?: string; retention?: string };

export const loadDraft = (database: string): Draft | null => JSON.parse(sessionStorage.getItem("draft/" + database) ?? "null");
export const saveDraft = (database: string, draft: Draft) => sessionStorage.setItem("draft/" + database, JSON.stringify(draft));

export function openInWorkbench(database: string, draft: Draft) {
  saveDraft(database, draft);
  location.hash = link(database, "workbench");
}
