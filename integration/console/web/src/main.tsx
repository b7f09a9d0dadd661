import { render } from "preact";
import { resume } from "./data/login";
import { session } from "./data/state";
import { useShared } from "./hooks";
import { Login, Standby } from "./pages/Login";
import { Shell } from "./pages/Shell";

function App() {
  const { user, reason, standby } = useShared(session);
  if (standby) return <Standby refusal={standby} />;
  return user ? <Shell key={user} user={user} /> : <Login reason={reason} />;
}

// The login page meets the same trouble, and shows it.
await resume().catch(() => {});
render(<App />, document.body);
