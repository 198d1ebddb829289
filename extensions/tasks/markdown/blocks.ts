import { Refusal } from "../../core/input/refusal.ts";
import { load } from "../../system/load.ts";
import { type Span, lineStart } from "../../text/lines.ts";
import { COLOUR_CODE, withoutColours } from "./syntax.ts";

/** Offsets are in the whole text. */
export interface MarkdownBlock {
  type: "heading" | "item" | "paragraph" | "other";
  /** The start of its first line. */
  start: number;
  end: number;
  /** Where an item's text begins, after its bullet. */
  content: number;
  /** A heading's level. */
  level: number;
  /** The item that it is nested in. */
  parent?: MarkdownBlock;
}

interface Structure {
  /** The top-level blocks and the list items at every depth, in file order. */
  blocks: MarkdownBlock[];
  /** Fenced code at every depth. */
  code: Span[];
}

/** Only the block structure is wanted. */
const INLINE_SYNTAX = ["Escape", "Entity", "InlineCode", "HTMLTag", "Emphasis", "HardBreak"];
const LINK_SYNTAX = ["LinkReference", "Link", "Image", "LinkEnd"];

/** A list and a scoreboard, or two versions of a list. Parsing 2,000 tasks again would add some 80 ms to each iteration. */
const CACHE_SIZE = 2;
let recent: { shape: string; structure: Structure }[] = [];

/** A tick moves no block, so it costs no new parse. Throws a Refusal for a text that is nested too deeply. */
export async function readBlocks(text: string, file: string): Promise<Structure> {
  refuseDeepNesting(text, file);
  const shape = text.replace(/\[[xX/!]\]/g, "[ ]");
  const known = recent.find((seen) => seen.shape === shape);
  const structure = known?.structure ?? (await parseBlocks(shape));
  recent = [{ shape, structure }, ...recent.filter((seen) => seen !== known)].slice(0, CACHE_SIZE);
  return structure;
}

async function parseBlocks(text: string): Promise<Structure> {
  const { parser } = await load(() => import("@lezer/markdown"));
  // The parser knows only \n, and takes for words the no-break spaces of text pasted from a web page. No offset moves.
  const plain = text.replace(/\u00a0|\r(?=\n)/g, " ").replaceAll("\r", "\n");
  const ranges = betweenColours(text);
  const tree = parser.configure({ remove: [...INLINE_SYNTAX, ...LINK_SYNTAX] }).parse(plain, [], ranges);
  const blocks: MarkdownBlock[] = [];
  const visit = (node: typeof tree.topNode, parent?: MarkdownBlock): void => {
    const start = lineStart(text, node.from);
    const end = start + plain.slice(start, node.to).trimEnd().length;
    const level = Number(/Heading(\d)/.exec(node.name)?.[1] ?? 0);
    if (node.name === "ListItem") {
      const first = node.firstChild?.nextSibling;
      const hasText = first && first.name !== "CodeBlock" && lineStart(text, first.from) === start;
      parent = { type: "item", start, end, content: hasText ? first.from : end, level, parent };
      blocks.push(parent);
    } else if (!/^(Document|BulletList|OrderedList)$/.test(node.name)) {
      const type = level ? "heading" : /^(Paragraph|Blockquote)$/.test(node.name) ? "paragraph" : "other";
      if (!parent) blocks.push({ type, start, end, content: node.from, level });
      return;
    }
    for (let child = node.firstChild; child; child = child.nextSibling) visit(child, parent);
  };
  visit(tree.topNode);
  const code: Structure["code"] = [];
  tree.iterate({
    enter({ name, from, to }) {
      // Indented lines with no fence among them are more often a list that slipped than code.
      if (name === "FencedCode" || (name === "CodeBlock" && /```|~~~/.test(text.slice(from, to))))
        code.push({ start: from, end: to });
    },
  });
  return { blocks, code };
}

/** The parser reads these ranges as one text, and still gives offsets in the whole. */
function betweenColours(text: string): { from: number; to: number }[] {
  const codes = [...text.matchAll(COLOUR_CODE)];
  const starts = [0, ...codes.map((code) => code.index + code[0].length)];
  return starts.map((from, at) => ({ from, to: codes[at]?.index ?? text.length }));
}

const MAX_DEPTH = 50;
const OPENER = /\s*(?:>|(?:[-*+]|\d{1,9}[.)])(?=\s|$))/y;

/** The parser's time grows with the cube of the depth, so this looks first, and only at how each line begins. */
function refuseDeepNesting(text: string, file: string): void {
  const columns: number[] = [];
  for (const [index, raw] of withoutColours(text)
    .split(/\r\n?|\n/)
    .entries()) {
    // "- - -" draws a line.
    if (/^[\s*-]*$/.test(raw) && raw.trim().length > 4 && !(raw.includes("*") && raw.includes("-"))) continue;
    const line = raw.replaceAll("\t", "    ");
    let quotes = 0;
    OPENER.lastIndex = 0;
    for (let opener; (opener = OPENER.exec(line));) {
      if (opener[0].endsWith(">")) quotes++;
      else {
        const column = opener.index + opener[0].search(/\S/);
        while ((columns.at(-1) ?? -Infinity) > column - 2) columns.pop();
        columns.push(column);
      }
      if (columns.length + quotes > MAX_DEPTH)
        throw new Refusal(`${file}:${index + 1}: nested too deeply to read (the limit is ${MAX_DEPTH} levels).`);
    }
  }
}
