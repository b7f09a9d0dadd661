import { link } from "../route";
import { kept } from "./kept";
import { randomId } from "./state";

/** A tab of the workbench. editing names the pattern whose query it began as. */
export type Draft = { id: string; text: string; editing?: string };
export type Drafts = { all: Draft[]; current: string };

function only(draft: Draft): Drafts {
  return { all: [draft], current: draft.id };
}

export const draftsOf = (database: string) => kept<Drafts>("drafts/" + database, only({ id: randomId(), text: "" }));

/** Opens text in a tab of its own, so that no other is lost. Tabs with nothing in them make way. */
export function openInWorkbench(database: string, text: string, editing?: string) {
  const drafts = draftsOf(database);
  const same = drafts.value.all.find((draft) => draft.text === text && draft.editing === editing);
  const opened = same ?? { id: randomId(), text, editing };
  const others = drafts.value.all.filter((draft) => draft === same || draft.text.trim() !== "");
  drafts.set({ all: same ? others : [...others, opened], current: opened.id });
  location.hash = link(database, "workbench");
}

export function changeDraft(database: string, id: string, change: Partial<Draft>) {
  const drafts = draftsOf(database);
  drafts.set({ ...drafts.value, all: drafts.value.all.map((draft) => (draft.id === id ? { ...draft, ...change } : draft)) });
}

export function closeDraft(database: string, id: string) {
  const drafts = draftsOf(database);
  const all = drafts.value.all.filter((draft) => draft.id !== id);
  const current = all.find((draft) => draft.id === drafts.value.current) ?? all.at(-1);
  drafts.set(current ? { all, current: current.id } : only({ id: randomId(), text: "" }));
}
