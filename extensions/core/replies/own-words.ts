import { blockTracker, closerOf } from "../../text/markdown.ts";

/** Stands in for each character that the agent showed rather than said. */
export const SHOWN = "\ufffc";

const THINKING_TAG = /(?<!`)<(\/?)(?:think|thinking|thought|reasoning|scratchpad)>/gi;
const QUOTED_OR_INDENTED = /^(?: {0,3}(?:[-*+] +)?>| {4}| {0,3}\t)/;

/** Some providers leave the model's thinking in the reply, between tags. */
export function withoutThinking(text: string): string {
  let kept = "";
  let from = 0;
  let opened: number | undefined;
  const startsLine = (at: number) => at === 0 || text[at - 1] === "\n";
  for (const tag of text.matchAll(THINKING_TAG)) {
    if (!tag[1]) opened ??= tag.index;
    // A closing tag alone on its line: the opening one was part of the model's chat template.
    else if (opened !== undefined || (from === 0 && startsLine(tag.index))) {
      kept += `${text.slice(from, opened ?? from)}\n`;
      from = tag.index + tag[0].length;
      opened = undefined;
    }
  }
  return kept + text.slice(from, opened !== undefined && startsLine(opened) ? opened : undefined);
}

/** The Markdown text, at the same length, with its code blocks, block quotes and comments blanked out by `SHOWN`. */
export function maskShownText(text: string): string {
  const isInBlock = blockTracker((line) => closerOf(line) ?? closerOfHtml(line));
  const isShown = (line: string) => isInBlock(line) || (QUOTED_OR_INDENTED.test(line) && line.trim() !== "");
  return text
    .split("\n")
    .map((line) => (isShown(line) ? SHOWN.repeat(line.length) : line))
    .join("\n");
}

function closerOfHtml(line: string) {
  return /^\s*<(?:pre|blockquote)>\s*$/.test(line)
    ? (later: string) => /<\/(?:pre|blockquote)>/.test(later)
    : undefined;
}
