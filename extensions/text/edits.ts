import type { Span } from "./lines.ts";

/** Puts `text` in the place of the span. */
export interface Edit extends Span {
  text: string;
}

export const replace = ({ start, end }: Span, text: string): Edit => ({ start, end, text });
export const insert = (at: number, text: string): Edit => ({ start: at, end: at, text });

/** The text of a span, with edits that do not overlap. */
export function edited(source: string, { start, end }: Span, edits: readonly Edit[]): string {
  let [text, at] = ["", start];
  for (const edit of edits.toSorted((a, b) => a.start - b.start)) {
    text += source.slice(at, edit.start) + edit.text;
    at = Math.max(at, edit.end);
  }
  return text + source.slice(at, end);
}
