import { ask } from "./http";
import { claimFor, forgetAll } from "./kept";
import { session } from "./state";

type Who = { user: string };

/** A browser's tabs share their cookie, so each tells the others whose it now is. */
const otherTabs = new BroadcastChannel("session");

otherTabs.addEventListener("message", ({ data: user }: MessageEvent<string>) => {
  if (!session.value.user || session.value.user === user) return;
  session.set({ user: "", reason: user ? "another user has logged in from this browser" : "you have logged out in another tab" });
});

function enter({ user }: Who) {
  if (user) claimFor(user);
  session.set({ user });
}

/** Takes up the browser's session, if it has one. */
export const resume = async () => enter(await ask<Who>("GET", "session"));

export async function logIn(user: string, password: string) {
  enter(await ask<Who>("POST", "session", { user, password }));
  otherTabs.postMessage(session.value.user);
}

export async function logOut() {
  await ask<Who>("DELETE", "session");
  forgetAll();
  history.replaceState(null, "", location.pathname);
  session.set({ user: "" });
  otherTabs.postMessage("");
}
