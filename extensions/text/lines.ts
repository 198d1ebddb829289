// Lines may end in LF, CRLF or a bare CR. Offsets are in the whole text.

export interface Span {
  start: number;
  end: number;
}

export const encloses = (outer: Span, inner: Span) => outer.start <= inner.start && inner.end <= outer.end;

/** Of spans in file order, those that are in no other. */
export function outermost<T extends Span>(spans: readonly T[]): T[] {
  const found: T[] = [];
  for (const span of spans) if (span.start >= (found.at(-1)?.end ?? 0)) found.push(span);
  return found;
}

export interface TextLine {
  /** Without its line end. */
  text: string;
  start: number;
  /** Where the next line starts. */
  next: number;
}

export function linesOf(text: string, { start, end }: Span = { start: 0, end: text.length }): TextLine[] {
  const lines = [...text.slice(start, end).matchAll(/([^\r\n]*)(?:\r\n?|\n|$)/g)].filter(([whole]) => whole !== "");
  return lines.map(({ 0: whole, 1: text = "", index }) => ({
    text,
    start: start + index,
    next: start + index + whole.length,
  }));
}

export function lineNumber(text: string, offset: number): number {
  return text.slice(0, offset).split(/\r\n?|\n/).length;
}

export function lineStart(text: string, offset: number): number {
  let start = offset;
  while (start > 0 && text[start - 1] !== "\n" && text[start - 1] !== "\r") start--;
  return start;
}

export function lineEnd(text: string, offset: number): number {
  let end = Math.min(offset, text.length);
  while (end < text.length && text[end] !== "\n" && text[end] !== "\r") end++;
  return end;
}

/** Gives added text the line ends of the file that it goes into. */
export function withLineEndsOf(file: string, added: string): string {
  return added.replace(/\r\n?|\n/g, /\r\n?|\n/.exec(file)?.[0] ?? "\n");
}

/** The last one, since the text may be a file's end that starts in the middle of a CRLF. */
export function lineEndOf(text: string): string {
  return text.match(/\r\n|\r|\n/g)?.at(-1) ?? "\n";
}
