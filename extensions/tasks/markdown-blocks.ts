import { setImmediate as letEventsRun } from "node:timers/promises";
import type { ListItem, Nodes, Root } from "mdast";
import { COLOUR_CODE, withoutColours } from "./markdown-syntax.ts";

/** Offsets are in the whole text. */
export interface Block {
  type: "heading" | "item" | "paragraph" | "other";
  /** The start of its first line. */
  start: number;
  end: number;
  /** Where an item's text begins, after its bullet. */
  content: number;
  /** A heading's level. */
  level: number;
  /** The item that it is nested in. */
  parent?: Block;
}

const BLOCK_TYPES: Partial<Record<Nodes["type"], Block["type"]>> = {
  listItem: "item",
  heading: "heading",
  paragraph: "paragraph",
  blockquote: "paragraph",
};

/** The parser's time grows faster than the length of a list, so it gets this many characters at a time. */
const PIECE_LENGTH = 4096;
/** A longer paragraph (a pasted log, say) is read as several. Fences and comments are never cut: that would expose their boxes. */
const LONGEST_PROSE = 12_000;

/** Only the block structure is wanted, and inline syntax is where the parser is slowest. */
const INLINE_SYNTAX = [
  "attention",
  "autolink",
  "characterEscape",
  "characterReference",
  "codeText",
  "hardBreakEscape",
  "htmlText",
];
const LINK_SYNTAX = ["definition", "labelEnd", "labelStartImage", "labelStartLink"];
const OPTIONS = { extensions: [{ disable: { null: [...INLINE_SYNTAX, ...LINK_SYNTAX] } }] };

/** A list and a scoreboard, or two versions of a list. */
const CACHE_SIZE = 2;
let recent: { shape: string; blocks: Block[] }[] = [];

/** The top-level blocks and the list items at every depth, in file order. A tick moves no block, so it costs no new parse. */
export async function readBlocks(text: string): Promise<Block[]> {
  // Text pasted from a web page has no-break spaces after its bullets, which the parser would take for words.
  const shape = text.replaceAll("\u00a0", " ").replace(/\[[xX/!]\]/g, "[ ]");
  const known = recent.find((seen) => seen.shape === shape);
  const blocks = known?.blocks ?? placedIn(shape, await parseInPieces(withoutColours(shape), PIECE_LENGTH));
  recent = [{ shape, blocks }, ...recent.filter((seen) => seen !== known)].slice(0, CACHE_SIZE);
  return blocks;
}

/** Moves blocks that were found without the text's colour codes to their places in it, each after the codes before it. */
function placedIn(text: string, blocks: Block[]): Block[] {
  if (!text.includes("\x1b")) return blocks;
  const offsets: number[] = [];
  let at = 0;
  for (const code of text.matchAll(COLOUR_CODE)) {
    while (at < code.index) offsets.push(at++);
    at += code[0].length;
  }
  while (at <= text.length) offsets.push(at++);
  for (const block of blocks) {
    block.start = lineStart(text, offsets[block.start]!);
    block.content = offsets[block.content]!;
    block.end = offsets[block.end]!;
  }
  return blocks;
}

/** Gives the same items and headings whatever the length of the pieces. */
export async function parseInPieces(text: string, pieceLength: number): Promise<Block[]> {
  const { fromMarkdown } = await import("mdast-util-from-markdown");
  const blocks: Block[] = [];
  let from = 0;
  let length = pieceLength;
  let open: Block[] = [];
  for (;;) {
    const to = lineEnd(text, from + length);
    // A piece that begins inside list items is led by their bullets, which put the parser back in that state.
    const leaders = open.filter((item, depth) => item.start !== open[depth + 1]?.start);
    const lead = leaders.map((item) => `${text.slice(item.start, item.content)}#\n`).join("");
    const { found, last } = blocksOfPiece(
      fromMarkdown(lead + text.slice(from, to), OPTIONS),
      text,
      from - lead.length,
      open,
    );
    // The piece's last block may go on past its end, so the next piece begins with it.
    const cutInside = to - from > LONGEST_PROSE && last?.type !== "other";
    const resume = to === text.length ? Infinity : cutInside ? to : (last?.start ?? to);
    if (resume <= from) {
      length *= 4;
      continue;
    }
    for (const block of found) if (block.start < resume) blocks.push(block);
    if (to === text.length) return blocks;
    open = [];
    for (let item = last?.parent; item; item = item.parent) if (item.start < resume) open.unshift(item);
    from = resume;
    length = pieceLength;
    await letEventsRun();
  }
}

function blocksOfPiece(tree: Root, text: string, shift: number, open: Block[]): { found: Block[]; last?: Block } {
  const found: Block[] = [];
  let last: Block | undefined;
  let reopened = 0;
  const visit = (node: Nodes, parent?: Block): void => {
    if (node.type === "list") return node.children.forEach((item) => visit(item, parent));
    const [start, end] = [node.position!.start.offset! + shift, node.position!.end.offset! + shift];
    if (node.type === "listItem" && reopened < open.length) {
      const item = open[reopened++]!;
      item.end = end;
      return node.children.forEach((child) => visit(child, item));
    }
    const type = BLOCK_TYPES[node.type] ?? "other";
    const content = node.type === "listItem" ? (contentOffset(node) ?? end - shift) + shift : start;
    const level = node.type === "heading" ? node.depth : 0;
    const block: Block = { type, start: lineStart(text, start), end, content, level, parent };
    if (type === "item" || !parent) found.push(block);
    if (canResumeIn(parent)) last = block;
    if (node.type === "listItem") node.children.forEach((child) => visit(child, block));
  };
  tree.children.forEach((node) => visit(node));
  return { found, last };
}

/** Undefined unless the item's first line holds ordinary text or another bullet. */
function contentOffset(item: ListItem): number | undefined {
  const [first] = item.children;
  const start = first?.type === "code" ? undefined : first?.position?.start;
  return start?.line === item.position!.start.line ? start.offset : undefined;
}

/** Without text on its first line, an item does not show how far its content is indented. */
function canResumeIn(item: Block | undefined): boolean {
  return !item || (item.content < item.end && canResumeIn(item.parent));
}

function lineStart(text: string, offset: number): number {
  let start = offset;
  while (start > 0 && text[start - 1] !== "\n" && text[start - 1] !== "\r") start--;
  return start;
}

export function lineEnd(text: string, offset: number): number {
  let end = Math.min(offset, text.length);
  while (end < text.length && text[end] !== "\n" && text[end] !== "\r") end++;
  return end;
}
