import { logIn } from "../data/api";
import { useAction } from "../hooks";
import { Button, Notice, submitted } from "../ui/basics";

export const Brand = () => (
  <span class="brand">
    <img src="assets/icon.svg" alt="" />
    Sequent
  </span>
);

export function Login({ onLogin }: { onLogin: (user: string) => void }) {
  const { busy, error, perform } = useAction();
  return (
    <main class="login">
      <form
        class="card stack"
        onSubmit={submitted((field) => perform(() => logIn(field("user"), field("password")).then(onLogin)))}
      >
        <h1>
          <Brand />
        </h1>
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
        <Button submit kind="primary" disabled={busy}>
          Log in
        </Button>
      </form>
    </main>
  );
}
