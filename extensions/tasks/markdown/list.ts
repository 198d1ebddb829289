import type { ListName } from "../../core/journal/job.ts";
import { type Edit, insert } from "../../text/edits.ts";
import { lineEnd, lineNumber } from "../../text/lines.ts";
import { blockTracker, withoutComments } from "../../text/markdown.ts";
import { pairUp } from "../../text/pairs.ts";
import { count, oneLine, someOf } from "../../text/text.ts";
import {
  type MarkedState,
  type TaskDocument,
  type TaskEntry,
  keyMaker,
  refusalAt,
  refuseConflictMarkers,
} from "../document.ts";
import { additionsTo } from "./additions.ts";
import { dependenciesIn } from "./dependencies.ts";
import { readGoal } from "./goal.ts";
import { underItsHeadings } from "./headings.ts";
import { type Item, gapFor, isTaskHeading, readItems } from "./items.ts";
import { findOpenBoxes, openBoxIn } from "./open-boxes.ts";
import { type Box, type Page, endOfText, readPage } from "./page.ts";
import { sectionKind } from "./sections.ts";
import { BOX_MARKS, isPlaceholder, isTemplateTick, readBoxLine, withoutColours } from "./syntax.ts";

interface MarkdownEntry extends TaskEntry {
  item: Item;
  /** The text of the version that `item` points into. */
  text: string;
  page: Page;
}

/** Throws a Refusal for a file that is not text, is nested too deeply or is in the middle of a merge. */
export async function parseMarkdownList(text: string, name: ListName): Promise<TaskDocument<MarkdownEntry>> {
  const { file } = name;
  if (text.includes("\0")) throw refusalAt(file, text, text.indexOf("\0"), "not a text file (it holds a zero byte).");
  const page = await readPage(text, file);
  refuseConflictMarkers(text, file, page.code);
  const items = readItems(text, page, name);
  const { steps, unread } = findOpenBoxes(text, page, items);
  const dependenciesOf = name.isFirstRelease ? () => [] : dependenciesIn(items);
  const keyOf = keyMaker();
  const entries = items.map((item): MarkdownEntry => {
    const { id, title, state, details, headings, optional } = item;
    const written = { id, title: title || String(id), state, details, headings, optional, openSteps: steps.get(item) };
    const jsonOnly = { priority: Infinity, verification: {}, requiredFields: {}, tags: [] };
    const task = { key: keyOf(item), ...written, ...jsonOnly, dependsOn: dependenciesOf(item) };
    const looksDone = item.state === "done" || item.kind === "completed";
    const ticks = item.boxes.filter(({ state }) => state === "done").length;
    return { task, section: item.headings.at(-1) ?? "", looksDone, ticks, item, text, page };
  });
  const marks = marksOf(page.boxes);

  return {
    entries,
    warnings: warningsOn(page, items, text, file),
    goal: readGoal(text, page, items[0]?.start ?? text.length),
    unread,
    untouched: items.every(isTemplateTick),
    doneNotes: page.doneNotes,
    mark: ({ item }, state, { openSteps }) => ({
      edits: boxesToMark(item, state, openSteps).map((box) => markEdit(box, marks[state])),
      stored: true,
    }),
    restore({ item }, old, repair) {
      if (!repair.terms || item.shape !== "item") return restoredMarks(item, old.item);
      // Of a task's terms Markdown has the id and the dependencies, which are as a rule in the first line.
      const [box, was] = [item.boxes[0]!, old.item.boxes[0]!];
      const rest = old.text.slice(was.at + was.mark.length + 2, lineEnd(old.text, was.at));
      return [{ start: box.at, end: lineEnd(text, box.at), text: `[${(repair.state ? was : box).mark}]${rest}` }];
    },
    reinsert(old, previous, next) {
      const source = old.text.slice(old.item.start, endOfText(old.text, old.item));
      const gap = gapFor(old.item);
      const after = (at: number) => [insert(at, gap + source)];
      const before = ({ item }: MarkdownEntry) => [insert(item.start, source + gap)];
      const emptied = old.item.shape === "heading" && page.sections.find(({ words }) => words === old.item.title);
      if (emptied) return [{ start: emptied.start, end: endOfText(text, emptied), text: source }];
      if (previous?.section === old.section) return after(endOfText(text, previous.item));
      if (next?.section === old.section) return before(next);
      const heading = page.sections.findLast(({ words }) => words === old.section);
      if (heading) return after(heading.body);
      return previous ? after(endOfText(text, previous.item)) : before(entries[0]!);
    },
    underItsHeadings: (old) => underItsHeadings({ text, page }, items, old, old.item),
    additions: (task) => additionsTo(text, page, items, task),
    drop({ item }) {
      const end = endOfText(text, item);
      const lineBreak = /^(?:\r\n?|\n)/.exec(text.slice(end, end + 2))?.[0] ?? "";
      return { start: item.start, end: end + lineBreak.length, text: "" };
    },
  };
}

function warningsOn(page: Page, items: Item[], text: string, file: string): string[] {
  const criteria = page.boxes.filter((box) => box.shape !== "step" && box.kind === "criteria" && !isPlaceholder(box));
  const filled = new Set(page.boxes.flatMap(({ sections }) => sections));
  const boxless = page.sections.filter((section) => isTaskHeading(section) && !filled.has(section));
  const names = boxless.map(({ words }) => `"${oneLine(words, 60)}"`);
  return [
    items.length === 0 &&
      criteria.length > 0 &&
      `${file} has ${count(criteria.length, "box", "boxes")} of criteria, but no task.`,
    page.unclosedAt !== undefined &&
      `${file}:${lineNumber(text, page.unclosedAt)}: this code fence or comment is never closed, so no task after it is read.`,
    names.length > 0 &&
      (items.length === 0 || items.some(({ shape }) => shape === "heading")) &&
      `${file}: a task heading with no box below it is not read: ${someOf(names, 4)}.`,
  ].filter((warning) => warning !== false);
}

/** Of several boxes, as few change as will say the state. `openSteps` were open when the task was handed over. */
function boxesToMark({ boxes: all }: Item, state: MarkedState, openSteps: string[] = []): Box[] {
  const live = all.filter((box) => box.state !== "other");
  const boxes = live.length > 0 ? live : all;
  const unfinished = boxes.filter((box) => box.state !== "done");
  if (state === "done") return unfinished;
  if (unfinished.length > 0)
    return (state === "failed" ? unfinished.slice(0, 1) : unfinished).filter((box) => box.state !== state);
  const wasOpen = new Set(openSteps);
  const ticked = boxes.filter(({ title }) => wasOpen.has(openBoxIn(`[ ] ${title}`) ?? title));
  return state === "open" && ticked.length > 0 ? ticked : boxes.slice(-1);
}

function restoredMarks(item: Item, old: Item): Edit[] {
  const pairs = pairUp(item.boxes, old.boxes, [({ title }) => title, () => "reworded"]);
  return item.boxes.map((box) => markEdit(box, pairs.get(box)?.mark ?? BOX_MARKS.open));
}

/** A quick look that needs no parser, to choose between files. Only `parseMarkdownList` says what the tasks are. */
export function markdownHasTasks(text: string): boolean {
  const isInBlock = blockTracker();
  let inCriteria = false;
  for (const line of withoutComments(withoutColours(text)).split(/[\r\n]+/)) {
    if (isInBlock(line)) continue;
    if (/^#+\s/.test(line)) inCriteria = /^(?:criteria|legend)$/.test(sectionKind(line) ?? "");
    if (inCriteria) continue;
    const bullet = /^\s*(?:[-*+]|\d+[.)])\s+/.exec(line);
    const box = bullet && readBoxLine(line.slice(bullet[0].length));
    if (box && !isPlaceholder(box) && !isTemplateTick(box)) return true;
    // A file of mistyped boxes is taken too, so that they are named.
    if (openBoxIn(line, line.replace(/`[^`]*`/g, "code")) || /\| *\[x\] *\|/i.test(line)) return true;
  }
  return false;
}

/** The mark for each state, with a capital X where the file mostly uses that. */
export function marksOf(boxes: Box[]): typeof BOX_MARKS {
  const uses = (mark: string) => boxes.filter((box) => box.mark === mark).length;
  return { ...BOX_MARKS, done: uses("X") > uses("x") ? "X" : "x" };
}

export function markEdit(box: Box, mark: string): Edit {
  return { start: box.at + 1, end: box.at + 1 + box.mark.length, text: mark };
}
