// Finds open boxes by their looks alone, so that one which no rule reads can still be named.
import { edited, replace } from "../../text/edits.ts";
import { linesOf } from "../../text/lines.ts";
import { oneLine } from "../../text/text.ts";
import type { Item } from "./items.ts";
import type { Page } from "./page.ts";
import { explainsMarks, isMeaning, labelKind } from "./sections.ts";
import { isPlaceholder, readBoxLine, withoutColours } from "./syntax.ts";

const OPENS = String.raw`(?:\\?[[［【]|&#91;|&lbrack;)`;
const CLOSES = String.raw`(?:\\?[\]］】]|&#93;|&rbrack;)`;
const GAP = String.raw`(?:[\s_\u200b]|&nbsp;)`;
const DRAWN = String.raw`[☐□▢◻⬜🔲❏❑]|<input(?![^<>]{0,200}\bchecked)[^<>]{0,200}checkbox[^<>]{0,200}>|:white_large_square:`;
/** Unmistakable wherever it stands. */
const ANYWHERE = new RegExp(String.raw`(?<![a-z\]])${OPENS}${GAP}{1,8}${CLOSES}(?!\()|${DRAWN}`, "iu");
/** Only after a bullet, a number or the like: elsewhere `[]` and `[?]` mean other things. */
const LEADING = new RegExp(
  String.raw`^(?:[^\p{L}[(]|[a-z][.)]\s|<\w+>){0,200}?` +
    String.raw`(?:${OPENS}(?:${GAP}{0,8}|[-~/!?>o]|todo|wip|blocked)${CLOSES}(?!\(\S*\))|\( \))`,
  "iu",
);
const CODE_OR_COMMENT =
  /(?<!`)(`{1,3})(?!`)[^\r\n]{1,500}?(?<!`)\1(?!`)|<!--[^]*?(?:-->|$)|<(pre|code)\b[^]*?(?:<\/\2>|$)/gi;

/** The words beside the open box that the line holds, if it holds one. `bare` is the line without its code. */
export function openBoxIn(line: string, bare = line): string | undefined {
  const shown = withoutColours(bare).trim();
  const pattern = [LEADING, ANYWHERE].find((box) => box.test(shown));
  if (!pattern || explainsMarks(shown)) return undefined;
  const whole = withoutColours(line).trim();
  const box = readBoxLine(whole.replace(/^(?:[-*+]|\d+[.)])\s+/, ""));
  if (box && box.title !== "" && isPlaceholder(box) && !/^\[(?!none)/i.test(box.title)) return undefined;
  const words = oneLine(whole.replace(pattern, " ").replace(/<\/?\w[^<>]{0,200}>|\|/g, " "), 200);
  return shown.includes("|") && isMeaning(words) ? undefined : words;
}

interface OpenBoxes {
  /** Those in each task, below its first line. */
  steps: Map<Item, string[]>;
  /** Those in no task. */
  unread: { line: number; words: string }[];
}

export function findOpenBoxes(text: string, page: Page, items: Item[]): OpenBoxes {
  const found: OpenBoxes = { steps: new Map(), unread: [] };
  const bare = withoutCode(text, page);
  const lines = linesOf(text);
  const taskLines = new Set(items.flatMap(({ boxes }) => boxes.map(({ start }) => start)));
  let [nextItem, nextZone, itemIndent] = [0, 0, 0];
  /** The indent of a criteria label inside a task. */
  let criteria: number | undefined;
  for (const [index, { text: line, start }] of lines.entries()) {
    while ((items[nextItem]?.start ?? Infinity) <= start) nextItem++;
    while ((page.zones[nextZone]?.start ?? Infinity) <= start) nextZone++;
    const [item, kind] = [items[nextItem - 1], page.zones[nextZone - 1]?.kind];
    const indent = withoutColours(line).search(/\S/);
    if (item?.start === start) [itemIndent, criteria] = [indent, undefined];
    if (item?.start === start || indent < 0) continue;
    // Markdown joins a mistyped bullet to the item above it, but it was meant as a task of its own.
    const isInside = item && start < item.end && (item.shape === "heading" || indent > itemIndent);
    const words = openBoxIn(line, bare.slice(start, start + line.length));
    if (!isInside || indent < (criteria ?? 0)) criteria = undefined;
    if (isInside && words === undefined && !/^\s*[-*+] /.test(line))
      criteria = labelKind(line) === "criteria" ? indent : undefined;
    if (words === undefined) continue;
    if (!taskLines.has(start) && (kind === "criteria" || criteria !== undefined)) continue;
    if (isInside && (kind !== "deferred" || item.kind === "deferred"))
      (found.steps.get(item) ?? found.steps.set(item, []).get(item)!).push(words);
    else if (words !== "" || /^\s+\S/.test(lines[index + 1]?.text ?? "")) found.unread.push({ line: index + 1, words });
  }
  return found;
}

/** No offset moves. What follows a fence that never closes was not meant as code. */
function withoutCode(text: string, { code, unclosedAt = Infinity }: Page): string {
  const blank = (part: string) => part.replace(/[^\r\n]/g, "c");
  const blanks = code
    .filter(({ start }) => start < unclosedAt)
    .map((span) => replace(span, blank(text.slice(span.start, span.end))));
  return edited(text, { start: 0, end: text.length }, blanks).replace(CODE_OR_COMMENT, (part) =>
    /(?:`|-->|<\/(?:pre|code)>)$/i.test(part.slice(-7)) ? blank(part) : part,
  );
}
