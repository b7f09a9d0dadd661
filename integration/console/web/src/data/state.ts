/** A value that outlives the components which show it. */
export class Shared<T> extends EventTarget {
  constructor(public value: T) {
    super();
  }

  set(value: T) {
    this.value = value;
    this.dispatchEvent(new Event("change"));
  }
}

/** user is empty when nobody is logged in. reason says why a session ended, and standby why the server takes no logins. */
export type Session = { user: string; reason?: string; standby?: string };
export const session = new Shared<Session>({ user: "" });

/** When the server was last found silent, for as long as it stays so. */
export const stalled = new Shared<{ now: boolean; last: number }>({ now: false, last: -1 });

/** Counts the changes that the user has made, after which the pages read again. */
export const changes = new Shared(0);

/** What came of an action whose dialog or page has gone. */
export type Announcement = { tone: "bad" | "wait"; text: string; at: number };
export const announcements = new Shared<Announcement[]>([]);

export function announce(tone: Announcement["tone"], texts: string[]) {
  announcements.set(
    [...announcements.value, ...[...new Set(texts)].map((text) => ({ tone, text, at: performance.now() }))].slice(-5),
  );
}

export const randomId = () => crypto.getRandomValues(new Uint32Array(3)).join("-");
