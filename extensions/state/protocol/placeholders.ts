import { type MarkdownLine, isBlankLine, scanLines } from "../../text/markdown.ts";

// People also put real content in brackets ("Stack: [Go, Redis]"), so only the forms that templates use count.
const HINT =
  /^(to fill in:|one (sentence|paragraph) |wh(o|at) |no task |none$|step \d|scope bound|decision made|only blockers)/i;
const SLOT_WORDS = new Set(
  `action apis budget date deadlines dependencies description external frameworks languages list measurable outcome
   requirements resources stack team user`.split(/\s+/),
);

/** A line of a template that nobody has filled in. */
export function isUnfilled(text: string): boolean {
  const content = text.trim().replace(/^([-*+]|\d+[.)])\s+(\[ \]\s+)?/, "");
  if (!content.endsWith("]")) return false;
  const slots = [...content.matchAll(/\[([^[\]]*)\]/g)].map((match) => match[1]!);
  if (/^([\w ]+: )?\[[^[\]]*\]$/.test(content) && HINT.test(slots[0]!)) return true;
  const isLabelled = /^([\w ]+: \[|As an? \[)/.test(content);
  const words = slots.flatMap((slot) => slot.toLowerCase().split(/[, ]+/));
  return isLabelled && words.every((word) => SLOT_WORDS.has(word));
}

/** The text without unfilled lines, and without the headings that they leave empty. */
export function withoutPlaceholders(text: string): string {
  const kept: MarkdownLine[] = [];
  let emptied = false;
  for (const line of scanLines(text).toReversed()) {
    const following = kept.findLast((other) => !isBlankLine(other));
    const level = line.heading?.level;
    if (!line.block && isUnfilled(line.text)) emptied = true;
    else if (level && emptied && (!following || (following.heading?.level ?? Infinity) <= level)) continue;
    else if (line.block || !isBlankLine(line) || (kept.length > 0 && !isBlankLine(kept.at(-1)!))) kept.push(line);
    if (line.heading) emptied = false;
  }
  return kept
    .reverse()
    .map((line) => line.text)
    .join("\n")
    .replace(/^\s*\n/, "");
}
