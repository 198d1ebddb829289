import { load } from "../system/load.ts";
import { lineStart } from "./document.ts";
import { COLOUR_CODE } from "./markdown-syntax.ts";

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

interface Structure {
  /** The top-level blocks and the list items at every depth, in file order. */
  blocks: Block[];
  /** Fenced code at every depth. */
  code: { start: number; end: number }[];
}

/** Only the block structure is wanted. */
const INLINE_SYNTAX = ["Escape", "Entity", "InlineCode", "HTMLTag", "Emphasis", "HardBreak"];
const LINK_SYNTAX = ["LinkReference", "Link", "Image", "LinkEnd"];

/** A list and a scoreboard, or two versions of a list. Parsing 2,000 tasks again would add some 80 ms to each iteration. */
const CACHE_SIZE = 2;
let recent: { shape: string; structure: Structure }[] = [];

/** A tick moves no block, so it costs no new parse. */
export async function readBlocks(text: string): Promise<Structure> {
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
  const blocks: Block[] = [];
  const visit = (node: typeof tree.topNode, parent?: Block): void => {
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
