import { render } from "preact";
import { useState } from "preact/hooks";
import { currentUser, news } from "./data/api";
import { useEvent } from "./hooks";
import { Login } from "./pages/Login";
import { Shell } from "./pages/Shell";

function App({ initialUser }: { initialUser: string }) {
  const [user, setUser] = useState(initialUser);
  useEvent(news, "loggedout", () => setUser(""));
  return user ? <Shell user={user} /> : <Login onLogin={setUser} />;
}

render(<App initialUser={await currentUser().catch(() => "")} />, document.body);
