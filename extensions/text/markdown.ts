// Markdown, line by line, for text that is read often or as it arrives. Only task lists get a full parser.
import { type TextLine, linesOf } from "./lines.ts";

const FENCE = /^\s*(?:(?:[-*+]|\d{1,9}[.)]) +)?(`{3,}(?=[^`]*$)|~{3,})/;

type Closer = (later: string) => boolean;

/** If the line opens a code block, or a comment that goes on below it: the test for the line that closes that. */
export function closerOf(line: string): Closer | undefined {
  const fence = FENCE.exec(line)?.[1];
  if (fence) return (later) => later.trim().startsWith(fence) && /^[`~]+$/.test(later.trim());
  return /^\s*<!--/.test(line) && !line.includes("-->") ? (later) => later.includes("-->") : undefined;
}

/** Give the result each line in turn. It says whether that line is part of a block, its first and last line included. */
export function blockTracker(opens = closerOf): (line: string) => boolean {
  let closes: Closer | undefined;
  return (line) => {
    if (!closes) return (closes = opens(line)) !== undefined;
    if (closes(line)) closes = undefined;
    return true;
  };
}

export interface MarkdownLine extends TextLine {
  heading?: { level: number; title: string };
  /** The first and last line of the code block or comment that holds it. */
  block?: [MarkdownLine, MarkdownLine];
}

export function scanLines(text: string): MarkdownLine[] {
  const lines: MarkdownLine[] = linesOf(text);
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
function blockEnd(lines: readonly MarkdownLine[], first: number): number | undefined {
  const { text } = lines[first]!;
  const closes = closerOf(text);
  if (!closes) return /^\s*<!--/.test(text) ? first : undefined;
  for (let at = first + 1; at < lines.length; at++) if (closes(lines[at]!.text)) return at;
  return undefined;
}

export function isBlankLine(line: MarkdownLine): boolean {
  return line.text.trim() === "";
}

/** The heading with this title, and the lines up to the next heading. */
export function findSection(
  lines: readonly MarkdownLine[],
  title: string,
): { heading: MarkdownLine; body: MarkdownLine[] } | undefined {
  const named = lines.filter((line) => line.heading?.title === title.toLowerCase());
  const heading = named.find((line) => line.heading?.level === 2) ?? named[0];
  if (!heading) return undefined;
  const rest = lines.slice(lines.indexOf(heading) + 1);
  const end = rest.findIndex((line) => line.heading);
  return { heading, body: end < 0 ? rest : rest.slice(0, end) };
}

/** An unclosed comment runs to the end. */
export function withoutComments(text: string): string {
  return text.replace(/(`[^`\r\n]*`)|<!--[^]*?(?:-->|$)/g, "$1");
}
