// Which boxes make up each task.
import type { ListName } from "../../core/journal/job.ts";
import type { TaskState } from "../../core/project/task.ts";
import { type Span, lineEnd } from "../../text/lines.ts";
import type { Box, Page, Section } from "./page.ts";
import { type SectionKind, readLegend } from "./sections.ts";
import { type BoxLine, isPlaceholder, readBoxLine, withoutColours } from "./syntax.ts";

/** A task as the page has it. */
export interface Item extends Span, Pick<BoxLine, "id" | "title" | "optional"> {
  shape: "item" | "row" | "heading";
  /** Those that hold its state: a list item's own, a row's cells, or a heading's steps. */
  boxes: Box[];
  state: TaskState;
  kind: SectionKind | undefined;
  headings: string[];
  details: string;
}

const TASK_HEADING = /^[^\p{L}[]{0,8}(?:task|iteration) ?#?[a-z]{0,3}-?\d[\w.-]*(?:$|\**(?:[:.)]| +[-–—:([]))/iu;

export function isTaskHeading({ words }: Section): boolean {
  return TASK_HEADING.test(words);
}

/** What sets it apart from the task beside it. */
export const gapFor = ({ shape }: Item) => (shape === "heading" ? "\n\n" : "\n");

export function readItems(text: string, page: Page, { file, isFirstRelease }: ListName): Item[] {
  if (isFirstRelease) return finished(text, plainItems(page));
  const groups = new Map<Section | number, Box[]>();
  for (const box of page.boxes) {
    // "[-] = in progress" is a line of a legend.
    if (isPlaceholder(box) || box.title.startsWith("= ")) continue;
    const owner = box.sections.findLast(isTaskHeading) ?? (box.shape === "step" ? undefined : box.start);
    if (owner !== undefined) (groups.get(owner) ?? groups.set(owner, []).get(owner)!).push(box);
  }
  const taskBoxes = [...groups.values()].flat().filter(({ kind }) => kind !== "criteria");
  const legend = readLegend(text, new Set(taskBoxes.map(({ at }) => at)));
  const isKiro = /(?:^|\/)\.kiro\//.test(file);
  const asMeant = (box: Box): Box => {
    const mark = box.mark.trim();
    const isStarted = box.state === "other" && (legend.get(mark) ?? (isKiro && /^[-~]$/.test(mark)));
    return isStarted ? { ...box, state: "in-progress" } : box;
  };
  const items = [...groups].map(([owner, boxes]) =>
    typeof owner === "number" ? boxItem(boxes.map(asMeant)) : headingItem(text, owner, boxes.map(asMeant)),
  );
  return finished(text, items);
}

/** A loop that the first release started knows its tasks as that read them: one for each list item, whatever is above it. */
function plainItems({ boxes }: Page): Item[] {
  return boxes
    .filter((box) => box.shape === "item" && !isPlaceholder(box))
    .map((box) => {
      const title = box.optional ? `* ${box.title}` : box.title;
      return boxItem([{ ...box, title, optional: false, kind: box.kind === "deferred" ? undefined : box.kind }]);
    });
}

function finished(text: string, all: Item[]): Item[] {
  const items = all.filter(({ kind }) => kind !== "criteria").sort((a, b) => a.start - b.start);
  return items.map((item, index) => {
    // A task heading with others under it ends where they begin.
    const end = Math.min(item.end, items[index + 1]?.start ?? Infinity);
    const details = item.shape === "row" ? item.details : bodyOf(text, item, end);
    return { ...item, end, details, state: stateUnder(item.kind, item.state) };
  });
}

function boxItem(boxes: Box[]): Item {
  const { id, title, optional, start, end, kind, sections, shape, details = "" } = boxes[0]!;
  const headings = sections.map(({ words }) => words);
  const place = { start, end, kind, headings, shape: shape === "row" ? shape : ("item" as const) };
  return { id, title, optional, ...place, boxes, details, state: stateOf(boxes) };
}

function headingItem(text: string, { start, end, body, words, kind, headings }: Section, all: Box[]): Item {
  // Its criteria, or what it defers, are its steps only if it has no others.
  const steps = all.filter((box) => box.kind === kind || (box.kind !== "criteria" && box.kind !== "deferred"));
  const boxes = steps.length > 0 ? steps : all;
  const id = readBoxLine(`[ ] ${text.slice(start, body)}`)?.id ?? null;
  const own = boxes.every((box) => box.kind === "deferred") ? "deferred" : kind;
  const place = { start, end, kind: own, headings, shape: "heading" as const };
  return { id, title: words, optional: false, ...place, boxes, details: "", state: stateOf(boxes) };
}

const STRONGEST_FIRST: TaskState[] = ["failed", "in-progress", "open", "done"];

function stateOf(boxes: Box[]): TaskState {
  return STRONGEST_FIRST.find((state) => boxes.some((box) => box.state === state)) ?? "other";
}

function stateUnder(kind: SectionKind | undefined, state: TaskState): TaskState {
  if (kind === "deferred" && state !== "done") return "other";
  return kind === "in-progress" && state === "open" ? "in-progress" : state;
}

/** All after the first line, without the indent that the lines share. */
function bodyOf(text: string, { start }: Span, end: number): string {
  const lines = withoutColours(text.slice(lineEnd(text, start), end)).split(/\r\n?|\n/);
  const indent = lines.reduce(
    (least, line) => (line.trim() === "" ? least : Math.min(least, line.search(/\S/))),
    Infinity,
  );
  return lines
    .map((line) => line.slice(indent))
    .join("\n")
    .trim();
}
