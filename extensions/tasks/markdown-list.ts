import { Refusal } from "../core/input/refusal.ts";
import type { Task } from "../core/project/task.ts";
import { count, oneLine } from "../core/text/text.ts";
import type { TextEdit } from "../system/text-file.ts";
import { type Entry, type TaskDocument, insertion, keyMaker, lineNumber, withLineEndsOf } from "./document.ts";
import { type Block, lineEnd, readBlocks } from "./markdown-blocks.ts";
import { type BoxLine, MARKS, type SectionKind, isPlaceholder, isTemplateTick } from "./markdown-syntax.ts";
import { readBoxLine, sectionKind, withoutColours, withoutComments } from "./markdown-syntax.ts";

/** A list item that begins with a box, and is not a step of another. */
export interface Box extends BoxLine {
  block: Block;
  section: string;
  kind: SectionKind | undefined;
}

interface MarkdownEntry extends Entry {
  box: Box;
  /** The text of the version that `box` points into. */
  text: string;
}

export interface Page {
  boxes: Box[];
  doneNotes: TaskDocument["doneNotes"];
  /** Each heading's words, to the end of its line. */
  headingEnds: Map<string, number>;
  /** Where a fence or comment that never closes begins. */
  unclosedAt?: number;
}

export async function readPage(text: string): Promise<Page> {
  const page: Page = { boxes: [], doneNotes: [], headingEnds: new Map() };
  const blocks = await readBlocks(text);
  let headings: { level: number; words: string; kind: SectionKind | undefined }[] = [];
  let labelKind: SectionKind | undefined;
  // A plain bullet is a heading for the boxes in it; whatever is nested in a box is one of its steps.
  const groups = new Map<Block | undefined, SectionKind | undefined>();
  for (const block of blocks) {
    const line = text.slice(block.content, lineEnd(text, block.content));
    if (block.type === "heading") {
      const words = oneLine(withoutComments(line).replace(/^#+|\s#+$/g, ""));
      headings = [
        ...headings.filter(({ level }) => level < block.level),
        { level: block.level, words, kind: sectionKind(words) },
      ];
      page.headingEnds.set(words, lineEnd(text, block.end));
      labelKind = undefined;
    }
    if (block.type === "paragraph") labelKind = sectionKind(line);
    if (block.type !== "item" || (block.parent && !groups.has(block.parent))) continue;
    const kind = groups.get(block.parent) ?? labelKind ?? headings.findLast((heading) => heading.kind)?.kind;
    const box = readBoxLine(line);
    if (box) page.boxes.push({ ...box, block, kind, section: headings.at(-1)?.words ?? "" });
    else groups.set(block, sectionKind(line) ?? kind);
    if (!box && kind === "completed") page.doneNotes.push({ text: line, tick: insertion(block.content, "[x] ") });
  }
  const last = blocks.at(-1);
  if (last?.type === "other" && isUnclosed(withoutColours(text.slice(last.content)).trim()))
    page.unclosedAt = last.start;
  return page;
}

/** Throws a Refusal for a file that is not text. */
export async function parseMarkdownList(text: string, file: string): Promise<TaskDocument<MarkdownEntry>> {
  const place = (offset: number) => `${file}:${lineNumber(text, offset)}`;
  if (text.includes("\0")) throw new Refusal(`${place(text.indexOf("\0"))}: not a text file (it holds a zero byte).`);
  const page = await readPage(text);
  const real = page.boxes.filter((box) => !isPlaceholder(box));
  const boxes = real.filter((box) => box.kind !== "criteria");
  const keyOf = keyMaker();
  const entries = boxes.map((box): MarkdownEntry => {
    const task = taskOf(box, keyOf(box), text);
    return { task, section: box.section, looksDone: box.state === "done" || box.kind === "completed", box, text };
  });
  const warnings: string[] = [];
  if (boxes.length === 0 && real.length > 0) {
    warnings.push(`${file} has ${count(real.length, "box", "boxes")} of criteria, but no task.`);
  }
  if (page.unclosedAt !== undefined) {
    warnings.push(
      `${place(page.unclosedAt)}: this code fence or comment is never closed, so no task after it is read.`,
    );
  }
  const marks = marksOf(page.boxes);

  return {
    entries,
    warnings,
    untouched: boxes.every(isTemplateTick),
    doneNotes: page.doneNotes,
    mark: ({ box }, state) => ({ edits: box.state === state ? [] : [markEdit(box, marks[state])], stored: true }),
    restore({ box }, old, repair) {
      const mark = repair.state ? old.box.mark : box.mark;
      if (!repair.terms) return [markEdit(box, mark)];
      // Of a task's terms Markdown has only the id, which is part of the first line.
      const rest = old.text.slice(
        old.box.block.content + old.box.mark.length + 2,
        lineEnd(old.text, old.box.block.content),
      );
      return [{ start: box.block.content, end: lineEnd(text, box.block.content), text: `[${mark}]${rest}` }];
    },
    reinsert(old, previous, next) {
      const source = old.text.slice(old.box.block.start, endOfBox(old.text, old.box));
      const after = (at: number) => [insertion(at, withLineEndsOf(text, `\n${source}`))];
      const before = (entry: MarkdownEntry) => [insertion(entry.box.block.start, withLineEndsOf(text, `${source}\n`))];
      if (previous?.section === old.section) return after(endOfBox(text, previous.box));
      if (next?.section === old.section) return before(next);
      const heading = page.headingEnds.get(old.section);
      if (heading !== undefined) return after(heading);
      return previous ? after(endOfBox(text, previous.box)) : before(entries[0]!);
    },
  };
}

/** A quick look that needs no parser, to choose between files. Only `parseMarkdownList` says what the tasks are. */
export function markdownHasTasks(text: string): boolean {
  let fence: string | undefined;
  let inCriteria = false;
  for (const line of withoutComments(withoutColours(text)).split(/[\r\n]+/)) {
    const run = /^\s*(`{3,}|~{3,})/.exec(line)?.[1];
    if (run && (!fence || run.startsWith(fence))) fence = fence ? undefined : run;
    if (fence) continue;
    if (/^#+\s/.test(line)) inCriteria = sectionKind(line) === "criteria";
    const bullet = /^\s*(?:[-*+]|\d+[.)])\s+/.exec(line);
    const box = bullet && readBoxLine(line.slice(bullet[0].length));
    if (box && !inCriteria && !isPlaceholder(box) && !isTemplateTick(box)) return true;
  }
  return false;
}

/** The mark for each state, with a capital X where the file mostly uses that. */
export function marksOf(boxes: Box[]): typeof MARKS {
  const uses = (mark: string) => boxes.filter((box) => box.mark === mark).length;
  return { ...MARKS, done: uses("X") > uses("x") ? "X" : "x" };
}

export function markEdit(box: Box, mark: string): TextEdit {
  return { start: box.block.content + 1, end: box.block.content + 1 + box.mark.length, text: mark };
}

/** The end of the item's last line that is not blank. */
export function endOfBox(text: string, { block }: Box): number {
  return lineEnd(text, block.start + text.slice(block.start, block.end).trimEnd().length);
}

function taskOf(box: Box, key: string, text: string): Task {
  const { id, title, kind, block, section } = box;
  const lines = withoutColours(text.slice(lineEnd(text, block.content), block.end)).split(/\r\n?|\n/);
  const indent = lines.reduce(
    (least, line) => (line.trim() === "" ? least : Math.min(least, line.search(/\S/))),
    Infinity,
  );
  const steps = lines
    .map((line) => line.slice(indent))
    .join("\n")
    .trim();
  const details = [steps, section && `Section: ${section}`].filter(Boolean).join("\n\n");
  const state = box.state === "open" && kind === "in-progress" ? "in-progress" : box.state;
  const jsonOnly = { dependsOn: [], priority: Infinity, verification: {}, requiredFields: {}, tags: [] };
  return { key, id, title: title || String(id), state, details, ...jsonOnly };
}

function isUnclosed(block: string): boolean {
  const fence = /^(?:`{3,}|~{3,})/.exec(block)?.[0];
  return fence ? !block.slice(fence.length).endsWith(fence) : block.startsWith("<!--") && !block.includes("-->");
}
