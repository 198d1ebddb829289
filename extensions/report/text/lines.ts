/** A line of text. In a narrow window a row loses the end of its cells, never its mark; the others are wrapped. */
export type Line =
  | { kind: "prose"; text: string }
  | { kind: "row"; cells: string; mark: string }
  | { kind: "item"; label: string; subject: string; text: string };

type Wrap = (text: string, width: number) => string[];

/** With less room than this beside its subject, an item's text goes below it. */
const LEAST_ROOM = 36;

export const prose = (text: string): Line => ({ kind: "prose", text });

export function textOf(line: Line): string {
  if (line.kind === "item") return line.label + line.subject + line.text;
  return line.kind === "prose" ? line.text : line.cells + line.mark;
}

const atSpaces: Wrap = (text, width) => text.match(new RegExp(`\\S.{0,${width - 1}}(?= |$)|\\S+`, "gu")) ?? [""];

/** Keeps an item's columns in a window of this width. Other lines are left to the window. */
export function inColumns(line: Line, width = Infinity, wrap = atSpaces): string[] {
  if (line.kind !== "item" || textOf(line).length <= width) return [textOf(line)];
  const { label, subject, text } = line;
  const lead = label + subject;
  const isBelow = subject !== "" && width - lead.length < LEAST_ROOM;
  const indent = isBelow ? label.length + 2 : lead.length;
  const parts = wrap(text, Math.max(1, width - indent)).map((part) => " ".repeat(indent) + part);
  return isBelow ? [lead.trimEnd(), ...parts] : parts.with(0, lead + parts[0]!.slice(indent));
}

/** Only the last column may hold wide characters, so the length of a cell is its width. */
export function aligned(rows: readonly string[][]): string[] {
  const widths = (rows[0] ?? []).map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  const padded = (row: string[]) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0));
  return rows.map((row) => padded(row).join("  ").trimEnd());
}
