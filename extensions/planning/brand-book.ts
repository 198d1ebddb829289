import { MIN_CONTRAST, findColours, parseColour } from "./contrast.ts";

/** Colours as written, by folded name. A name has several values when the book has several themes. */
export type Palette = Map<string, string[]>;

/** Each side is a name from the palette, or a colour. */
export interface ColourPair {
  text: string;
  background: string;
  needs: number;
  /** What is said of the pair. */
  use?: string;
}

const TEXT_COLUMN = /^(text|foreground|fg)\b/i;
const BACKGROUND_COLUMN = /^(background|bg|on|surface)\b/i;
const PAIR_IN_PROSE = /(`[^`]+`|#?[\w-]+)(?: text)? on (`[^`]+`|#?[\w-]+)/g;

const withoutMarks = (cell: string) => cell.replace(/[`*]/g, "").trim();

/** One spelling for `--color-text-muted`, `textMuted` and "Text muted". */
export function foldName(name: string): string {
  const spaced = name.replace(/([a-z])([A-Z])/g, "$1 $2").toLowerCase();
  const words = spaced.match(/[\p{L}\p{N}]+/gu) ?? [];
  return words.filter((word) => !/^(colou?rs?|var)$/.test(word)).join("-");
}

export function contrastNeeded(use: string): number {
  return /\b(large|icons?|non-text)\b/i.test(use) && !/\b(normal|body|small)\b/i.test(use)
    ? MIN_CONTRAST.large
    : MIN_CONTRAST.normal;
}

/** The values that one side of a pair stands for; none when it is unknown. */
export function valuesOf(side: string, palette: Palette): string[] {
  const written = findColours(side);
  if (written.length > 0) return written;
  return palette.get(foldName(side)) ?? (parseColour(side) ? [side] : []);
}

/** Reads named colours from tables, lists and CSS, and the pairs that the book says are used together. */
export function readBrandBook(markdown: string): { palette: Palette; pairs: ColourPair[] } {
  const palette: Palette = new Map();
  const pairs: ColourPair[] = [];
  const prose: string[] = [];
  let header: string[] | undefined;
  for (const line of markdown.split(/\r\n?|\n/)) {
    const cells = line.trim().startsWith("|") ? line.split("|").slice(1).map(withoutMarks) : undefined;
    header = cells && (header ?? cells);
    const [text = -1, background = -1] = [TEXT_COLUMN, BACKGROUND_COLUMN].map((name) =>
      header?.findIndex((cell) => name.test(cell)),
    );
    if (cells && text >= 0 && background >= 0) {
      const use = cells.filter((_, column) => column !== text && column !== background).join(" ");
      const isData = cells !== header && /\w/.test(cells[text] ?? "");
      if (isData)
        pairs.push({ text: cells[text]!, background: cells[background] ?? "", needs: contrastNeeded(use), use });
      continue;
    }
    prose.push(line);
    for (const statement of cells ? [line] : line.split(/;|,(?![^(]*\))/)) addColours(statement, palette);
  }
  for (const line of prose) {
    for (const match of line.matchAll(PAIR_IN_PROSE)) {
      const [text = "", background = ""] = match.slice(1).map((side) => side.replaceAll("`", ""));
      const isPair = [text, background].every((side) => valuesOf(side, palette).length > 0);
      // In "| on-primary | #fff | text on primary |" the words describe the row's own colour.
      const isDescription = findColours(line).length > 0 && findColours(match[0]).length === 0;
      if (isPair && !isDescription) pairs.push({ text, background, needs: contrastNeeded(line), use: line });
    }
  }
  return { palette, pairs };
}

function addColours(statement: string, palette: Palette): void {
  const colours = findColours(statement);
  if (colours.length === 0) return;
  const before = statement.slice(0, statement.indexOf(colours[0]!)).replace(/^\s*\d+\.|^.*\{/, "");
  const name = before.split(/[|:(]/).map(foldName).find(Boolean);
  const values = statement.includes("|") ? colours : colours.slice(0, 1);
  if (name) palette.set(name, [...(palette.get(name) ?? []), ...values]);
}

/** For a book that names no pairs: "on-x" on "x", and every text colour on every background. */
export function pairsByName(palette: Palette): ColourPair[] {
  const names = [...palette.keys()];
  const backgrounds = names.filter(
    (name) => /\b(background|bg|surface|paper)\b/.test(name) && !/\b(on|text)\b/.test(name),
  );
  return names.flatMap((text) => {
    const partner = /\bon-(.+)$/.exec(text)?.[1] ?? /^(.+)-(?:foreground|text)$/.exec(text)?.[1];
    const isText = /\b(text|foreground|ink|link)\b/.test(text) && !/\b(inverse|inverted|disabled)\b/.test(text);
    const behind = partner && palette.has(partner) ? [partner] : isText ? backgrounds : [];
    return behind.map((background) => ({ text, background, needs: MIN_CONTRAST.normal }));
  });
}
