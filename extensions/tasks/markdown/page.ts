import { insert } from "../../text/edits.ts";
import { type Span, lineEnd, linesOf } from "../../text/lines.ts";
import { closerOf, withoutComments } from "../../text/markdown.ts";
import { oneLine } from "../../text/text.ts";
import type { TaskDocument } from "../document.ts";
import { type MarkdownBlock, readBlocks } from "./blocks.ts";
import { type SectionKind, endOfLegend, isMeaning, kindWithin, labelKind, sectionKind } from "./sections.ts";
import { type BoxLine, readBoxLine, withoutColours } from "./syntax.ts";
import { readTables } from "./table.ts";

/** A heading, from its own line to the end of all that is under it. */
export interface Section extends Span {
  level: number;
  words: string;
  kind: SectionKind | undefined;
  /** The end of the heading itself. */
  body: number;
  /** The words of those above it. */
  headings: string[];
}

/** A box that begins a list item or a table's cell. Its span is that of the item or the row. */
export interface Box extends BoxLine, Span {
  /** Where its opening bracket is. */
  at: number;
  /** A step is nested in another box. */
  shape: "item" | "step" | "row";
  /** Outermost first. */
  sections: Section[];
  kind: SectionKind | undefined;
  /** A row's other cells. */
  details?: string;
}

export interface Page {
  boxes: Box[];
  sections: Section[];
  /** Where each block begins, in order, with the kind that holds from there on. */
  zones: { start: number; kind: SectionKind | undefined }[];
  paragraphs: Span[];
  /** Fenced code, at every depth. */
  code: Span[];
  doneNotes: TaskDocument["doneNotes"];
  /** Where a fence or comment that never closes begins. */
  unclosedAt?: number;
}

const FRONT_MATTER = /^---[ \t]*[\r\n]+[\w-]+:[^]*?[\r\n]---/;

/** Throws a Refusal for a page that is nested too deeply. */
export async function readPage(text: string, file: string): Promise<Page> {
  const { blocks, code } = await readBlocks(text, file);
  const page: Page = { boxes: [], sections: [], zones: [], paragraphs: [], code, doneNotes: [] };
  const bodyStart = FRONT_MATTER.exec(text)?.[0].length ?? 0;
  let sections: Section[] = [];
  let label: SectionKind | undefined;
  let legendEnd = 0;
  // A plain bullet is a heading for the boxes in it; whatever is nested in a box is one of its steps.
  const items = new Map<MarkdownBlock | undefined, { kind: SectionKind | undefined; inBox: boolean }>();
  for (const block of blocks) {
    const { start, end, content, level, type } = block;
    if (type !== "item" && start < bodyStart) continue;
    const line = text.slice(content, lineEnd(text, content));
    if (type === "heading") {
      const words = oneLine(withoutComments(line).replace(/^#+|\s#+\s*$/g, ""));
      sections = sections.filter((section) => section.level < level);
      const kind = kindWithin(sections.at(-1)?.kind, sectionKind(words));
      const headings = sections.map((section) => section.words);
      sections.push({ start, end, level, words, kind, headings, body: lineEnd(text, end) });
      page.sections.push(sections.at(-1)!);
      label = undefined;
    }
    for (const section of sections) section.end = Math.max(section.end, end);
    if (type === "paragraph" && !line.includes("|")) label = labelKind(line);
    if (type === "other" && /^<\/?(?:details|summary)/i.test(line))
      label = sectionKind(
        /<summary>(.{0,200}?)<\/summary>/is.exec(text.slice(start, end))?.[1]?.replace(/<.*?>/g, "") ?? "",
      );

    const parent = items.get(block.parent);
    let kind = parent ? parent.kind : kindWithin(sections.at(-1)?.kind, label);
    if (kind === "legend") {
      if (type !== "item" && sectionKind(line) === "legend") legendEnd = endOfLegend(text, start);
      // The boxes of a legend count as little as criteria do.
      kind = start < legendEnd || parent || isMeaning(readBoxLine(line)?.title ?? "") ? "criteria" : undefined;
    }
    if (type === "paragraph") {
      const cells = readTables(linesOf(text, block));
      for (const cell of cells) page.boxes.push({ ...cell, shape: "row", sections, kind });
      if (!line.includes("|")) page.paragraphs.push({ start, end });
    } else if (type === "item") {
      const box = readBoxLine(line);
      const inBox = parent?.inBox ?? false;
      if (box) page.boxes.push({ ...box, at: content, start, end, shape: inBox ? "step" : "item", sections, kind });
      else if (kind === "completed" && !inBox) page.doneNotes.push({ text: line, tick: insert(content, "[x] ") });
      if (!box) kind = kindWithin(kind, labelKind(line));
      items.set(block, { kind, inBox: inBox || box !== undefined });
    }
    page.zones.push({ start, kind });
  }
  const last = blocks.at(-1);
  if (last?.type === "other" && isUnclosed(withoutColours(text.slice(last.content)).trim()))
    page.unclosedAt = last.start;
  return page;
}

/** The end of the span's last line that is not blank. */
export function endOfText(text: string, { start, end }: Span): number {
  return lineEnd(text, start + text.slice(start, end).trimEnd().length);
}

function isUnclosed(block: string): boolean {
  const [first, ...rest] = linesOf(block);
  const closes = closerOf(first?.text ?? "");
  return closes !== undefined && !closes(rest.at(-1)?.text ?? "");
}
