import { type Cell, isNumeric, type Table } from "./reply";

/** What a spreadsheet would take for a formula, a number, a date or a truth value. */
const reinterpreted =
  /^[\s\0]*([=+\-@＝＋－＠'.$€£(#\d]|(true|false)\s*$|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[\s\-/.]*\d)|^[\t\r\n]/i;

/** A spreadsheet keeps 15 digits of a number. */
const losesDigits = (number: string) => /^-?\d{16,}(\.\d+)?$/.test(number);

/** An apostrophe in front keeps a cell text. */
const quoted = (text: string, guard: boolean) => `"${guard ? "'" : ""}${text.replaceAll('"', '""')}"`;

/** Gnumeric would take a bare minus after a quoted cell for a part of the separator. */
const number = (cell: string) => (losesDigits(cell) || cell.startsWith("-") ? quoted(cell, losesDigits(cell)) : cell);

export function csvOf({ columns, rows }: Table): Blob {
  const text = (cell: string) => quoted(cell, reinterpreted.test(cell));
  const writers = columns.map((column) => {
    if (isNumeric(column)) return number;
    return /^(DATE|TIMESTAMP)/.test(column.type) ? String : text;
  });
  const line = (row: Cell[]) => row.map((cell, i) => (cell === null ? "" : writers[i]!(cell))).join(",") + "\r\n";
  // The byte order mark tells Excel that this is UTF-8.
  return new Blob(["\ufeff", columns.map((column) => text(column.name)).join(","), "\r\n", ...rows.map(line)], {
    type: "text/csv",
  });
}

export function download(file: Blob, name: string) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
