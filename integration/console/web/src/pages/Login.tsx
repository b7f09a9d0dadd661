import { useEffect } from "preact/hooks";
import { sentence } from "../data/format";
import { logIn, resume } from "../data/login";
import { useAction } from "../hooks";
import { Button, Notice, submitted } from "../ui/basics";

export const Brand = () => (
  <span class="brand">
    <img src="assets/icon.svg" alt="" />
    Sequent
  </span>
);

export function Login({ reason }: { reason?: string }) {
  const { work, error, perform } = useAction("read");
  useEffect(() => void (document.title = "Sequent"), []);
  return (
    <main class="login">
      <form class="card stack" onSubmit={submitted((field) => perform(() => logIn(field("user"), field("password"))))}>
        <h1>
          <Brand />
        </h1>
        <Notice tone="wait">{!error && reason && sentence(reason)}</Notice>
        <p class="muted">Log in with your SQL user. On a new server that is root, with no password.</p>
        <label>
          User
          <input name="user" defaultValue="root" autocomplete="username" autocapitalize="none" required />
        </label>
        <label>
          Password
          <input name="password" type="password" autocomplete="current-password" autofocus />
        </label>
        <Notice>{error}</Notice>
        <Button submit kind="primary" disabled={!!work}>
          Log in
        </Button>
      </form>
    </main>
  );
}

export function Standby({ refusal }: { refusal: string }) {
  useEffect(() => {
    document.title = "Standby · Sequent";
    const timer = setInterval(() => resume().catch(() => {}), 2000);
    return () => clearInterval(timer);
  }, []);
  return (
    <main class="login">
      <div class="card stack">
        <h1>
          <Brand />
        </h1>
        <Notice tone="wait">{sentence(refusal)}</Notice>
        <p class="muted">
          A standby answers no queries, so use the console on the primary's machine. If this server takes over, you can log in
          here.
        </p>
      </div>
    </main>
  );
}
