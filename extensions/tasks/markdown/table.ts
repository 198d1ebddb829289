import type { Span, TextLine } from "../../text/lines.ts";
import { withoutComments } from "../../text/markdown.ts";
import { oneLine } from "../../text/text.ts";
import { isMeaning } from "./sections.ts";
import { type BoxLine, readBoxLine, withoutColours } from "./syntax.ts";

/** A box in a table, with the id, title and details of its row. */
interface CellBox extends BoxLine, Span {
  at: number;
  details: string;
}

const TITLE_COLUMNS = [/^(?:task|title|to-?do|action)(?: name)?$/i, /description|name|item|feature|story|step|what/i];

/** In these, `[ ]` is an empty array. */
const VALUE_COLUMN = /^(?:default|example|type|value)/i;

/** The boxes in the tables among a paragraph's lines. */
export function readTables(lines: TextLine[]): CellBox[] {
  let columns: string[] | undefined;
  return lines.flatMap((line, index) => {
    if (!isRule(line.text)) return columns && line.text.includes("|") ? readRow(line, columns) : [];
    columns = cellsOf(lines[index - 1]?.text ?? "").map(({ words }) => words.replace(/[*_`]/g, ""));
    return [];
  });
}

function isRule(line: string): boolean {
  return line.includes("|") && line.includes("-") && /^[\s|:-]+$/.test(withoutColours(line));
}

function cellsOf(line: string) {
  const cells = [...line.matchAll(/((?:\\\||[^|])*)(?:\||$)/g)].map((cell) => {
    const lead = /^\s*(?:[-*] )?/.exec(cell[1]!)![0].length;
    const box = readBoxLine(cell[1]!.slice(lead));
    // In a table, [] is a value.
    return { at: cell.index + lead, words: oneLine(withoutComments(cell[1]!)), box: box?.mark ? box : undefined };
  });
  return withoutColours(line).trimStart().startsWith("|") ? cells.slice(1) : cells;
}

function readRow({ text, start }: TextLine, columns: string[]): CellBox[] {
  const cells = cellsOf(text).map((cell, index) => ({
    ...cell,
    column: columns[index] ?? "",
    words: cell.box?.title ?? cell.words,
  }));
  const idCell = cells.find(({ column, words }) => /^(?:task )?id$/i.test(column) && words !== "");
  const worded = cells.filter((cell) => cell !== idCell && /\p{L}/u.test(cell.words) && !isMeaning(cell.words));
  const phrases = worded.filter(({ words }) => !/^\W*[a-z]{0,4}-?\d[\d.]*\W*$/i.test(words));
  const named = TITLE_COLUMNS.flatMap((name) => phrases.filter(({ column }) => name.test(column)));
  const titleCell = named[0] ?? phrases[0] ?? worded[0];
  if (!titleCell) return [];
  const details = cells
    .filter((cell) => cell !== titleCell && cell !== idCell && cell.words !== "" && !cell.box)
    .map(({ column, words }) => `- ${column ? `${column}: ` : ""}${words}`)
    .join("\n");
  const id = idCell?.words.replace(/[*`]/g, "") ?? titleCell.box?.id ?? null;
  const row = { id, title: titleCell.words, details, start, end: start + text.length };
  return cells.flatMap(({ box, at, column }) =>
    box && !VALUE_COLUMN.test(column) ? [{ ...box, ...row, at: start + at }] : [],
  );
}
