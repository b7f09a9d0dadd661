import { useState } from "preact/hooks";
import { literally } from "../data/catalog";
import { messageOf } from "../data/errors";
import { parseTime, timeText } from "../data/format";
import { type Column, isNumeric } from "../data/reply";
import { name, numeral, type Sql, sql, written } from "../data/sql";
import { useKept } from "../hooks";
import { Button, Notice, submitted } from "./basics";
import { blanked } from "./language";
import type { Filter } from "./paging";

/** A way to look for rows. filter throws if it cannot use the text. */
export type Way = { label: string; example: string; filter: (text: string) => Filter };

function numberIn(text: string): Sql {
  const number = numeral(text.trim());
  if (!number) throw new Error(`${text} is not a number.`);
  return number;
}

export const upToNumber = (column: string): Way => ({
  label: `${column} up to`,
  example: "120",
  filter: (text) => ({ where: sql`${name(column)} <= ${numberIn(text)}` }),
});

/** A time that stops at the day, minute or second stands for all of that. */
export const upToTime = (column: string): Way => ({
  label: `${column} up to`,
  example: "2025-03-01 09:30",
  filter(text) {
    const given = /^\d{4}-\d\d-\d\d( \d\d:\d\d(:\d\d(\.\d{1,6})?)?)?$/.exec(text.trim().replace("T", " ").replace(/Z$/, ""))?.[0];
    if (!given || Number.isNaN(Date.parse(given.slice(0, 19))))
      throw new Error("Write the time in UTC, as 2025-03-01 or 2025-03-01 09:30:00.");
    return { where: sql`${name(column)} <= ${timeText(parseTime(given + "0000-00-00 23:59:59.999999".slice(given.length)))}` };
  },
});

export const equalTo = (column: Column): Way => ({
  label: `${column.name} is`,
  example: "",
  filter: (text) => ({ where: sql`${name(column.name)} = ${isNumeric(column) ? numberIn(text) : text}` }),
});

export const containing = (columns: Column[]): Way => ({
  label: "Any column has",
  example: "",
  filter(text) {
    const tests = columns.map((column) => sql`LOWER(CAST(${name(column.name)} AS CHAR)) LIKE LOWER(${`%${literally(text)}%`})`);
    return { where: tests.reduce((all, test) => sql`${all} OR ${test}`) };
  },
});

export const condition = (example: string): Way => ({
  label: "Condition",
  example,
  filter(text) {
    // It is run again and again, so it must not end its statement and begin another.
    if (blanked(text, true).includes(";")) throw new Error("A condition cannot have a semicolon.");
    return { where: written(text), typed: text };
  },
});

type Search = { way: string; text: string };

/** Gives a form to look for rows in one of some ways, and the filter that was last asked for. */
export function useFinder(key: string, ways: Way[]) {
  const [typed, setTyped] = useKept<Search>("find/" + key, { way: "", text: "" });
  const [asked, setAsked] = useState(typed);
  const wayOf = (search: Search) => ways.find(({ label }) => label === search.way) ?? (search.way ? undefined : ways[0]);
  let [filter, error]: [Filter?, string?] = [];
  try {
    filter = asked.text.trim() ? wayOf(asked)?.filter(asked.text) : undefined;
  } catch (cause) {
    error = messageOf(cause);
  }
  function type(text: string) {
    setTyped({ ...typed, text });
    if (!text) setAsked({ ...typed, text });
  }
  const form = (
    <form class="toolbar finder" onSubmit={submitted(() => setAsked(typed))}>
      {ways.length > 1 && (
        <select
          aria-label="Find by"
          value={wayOf(typed)?.label}
          onChange={(event) => setTyped({ ...typed, way: event.currentTarget.value })}
        >
          {ways.map(({ label }) => (
            <option>{label}</option>
          ))}
        </select>
      )}
      <input
        type="search"
        name="find"
        class="mono"
        aria-label={wayOf(typed)?.label}
        placeholder={wayOf(typed)?.example}
        value={typed.text}
        onInput={(event) => type(event.currentTarget.value)}
        autocomplete="off"
        spellcheck={false}
      />
      <Button submit>Find</Button>
    </form>
  );
  return { form, filter, mistake: <Notice>{error}</Notice> };
}
