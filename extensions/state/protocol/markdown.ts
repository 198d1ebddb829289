import { plain } from "../../core/text/text.ts";

/** One line of a Markdown file. State files are read every iteration, so they get a line scanner and not a full parser. */
export interface Line {
  /** Without its line end. */
  text: string;
  start: number;
  /** Where the next line starts. */
  next: number;
  heading?: { level: number; title: string };
  /** The first and last line of the code block or comment that holds it. */
  block?: [Line, Line];
}

export function scanLines(text: string): Line[] {
  const lines: Line[] = [];
  for (const match of text.matchAll(/([^\r\n]*)(?:\r\n|\r|\n|$)/g)) {
    if (match[0]) lines.push({ text: match[1]!, start: match.index, next: match.index + match[0].length });
  }
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at]!;
    const last = blockEnd(lines, at);
    if (last === undefined) {
      const [, marks, title = ""] = /^ {0,3}(#{1,6})(?:[ \t](.*))?$/.exec(line.text) ?? [];
      const words = title.replace(/[^\p{L}\p{N}]+/gu, " ").trim();
      if (marks) line.heading = { level: marks.length, title: words.toLowerCase() };
    } else {
      for (const inner of lines.slice(at, last + 1)) inner.block = [line, lines[last]!];
      at = last;
    }
  }
  return lines;
}

/** A block that is never closed counts as ordinary text, so that one slip does not hide every later section. */
function blockEnd(lines: readonly Line[], first: number): number | undefined {
  const opener = /^\s*(`{3,}(?=[^`]*$)|~{3,}|<!--)/.exec(lines[first]!.text)?.[1];
  if (!opener) return undefined;
  const isComment = opener === "<!--";
  const closer = isComment ? /-->/ : new RegExp(`^\\s*${opener}+\\s*$`);
  for (let at = isComment ? first : first + 1; at < lines.length; at++) if (closer.test(lines[at]!.text)) return at;
  return undefined;
}

export function isBlank(line: Line): boolean {
  return line.text.trim() === "";
}

/** The heading with this title, and the lines up to the next heading. */
export function findSection(lines: readonly Line[], title: string): { heading: Line; body: Line[] } | undefined {
  const named = lines.filter((line) => line.heading?.title === title.toLowerCase());
  const heading = named.find((line) => line.heading?.level === 2) ?? named[0];
  if (!heading) return undefined;
  const rest = lines.slice(lines.indexOf(heading) + 1);
  const end = rest.findIndex((line) => line.heading);
  return { heading, body: end < 0 ? rest : rest.slice(0, end) };
}

/** The last one, since the text may be a file's end that starts in the middle of a CRLF. */
export function lineEndOf(text: string): string {
  return text.match(/\r\n|\r|\n/g)?.at(-1) ?? "\n";
}

/** Text that cannot start a heading, a code block, a comment or a task in the file that it is put in. */
export function asProse(text = ""): string {
  return plain(text)
    .trim()
    .replace(/^([ \t]*)(#{1,6}(?=\s|$)|```|~~~|<!--|[-=]+[ \t]*$)/gm, "$1\\$2")
    .replace(/^([ \t]*(?:[-*+]|\d+[.)])[ \t]+)(\[.\])/gm, "$1\\$2");
}
