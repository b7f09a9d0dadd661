// What a user has typed lasts as long as the tab, through a reload or a new login, and goes before anyone else can see it.
import { announcements, Shared } from "./state";

const cells = new Map<string, Shared<unknown>>();

/** A value for as long as the page is loaded. */
export function held<T>(key: string, initial: () => T): Shared<T> {
  if (!cells.has(key)) cells.set(key, new Shared(initial()));
  return cells.get(key) as Shared<T>;
}

/** A value that also outlasts a reload. */
export function kept<T>(key: string, initial: T): Shared<T> {
  const isNew = !cells.has(key);
  const cell = held<T>(key, () => JSON.parse(sessionStorage.getItem(key) ?? "null") ?? initial);
  if (isNew) cell.addEventListener("change", () => cells.get(key) === cell && store(key, cell.value));
  return cell;
}

function store(key: string, value: unknown) {
  try {
    sessionStorage.setItem(key, JSON.stringify(value));
  } catch {
    // The browser's quota is full, so the value lasts only until a reload.
  }
}

export function forgetAll() {
  cells.clear();
  sessionStorage.clear();
  announcements.set([]);
}

/** Forgets what another user left in this tab, and where they were. */
export function claimFor(user: string) {
  const owner = sessionStorage.getItem("owner");
  if (owner === user) return;
  if (owner !== null) history.replaceState(null, "", location.pathname);
  forgetAll();
  sessionStorage.setItem("owner", user);
}
