import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import type * as TreeSitter from "web-tree-sitter";
import { remembered } from "../../text/remembered.ts";
import { Node } from "./nodes.ts";

export type Language = "javascript" | "python" | "go" | "rust";

/** A file's text before and after some work. Undefined where there was no such file. */
export interface TextChange {
  path: string;
  before: string | undefined;
  after: string | undefined;
}

export interface Unreadable {
  /** A clause that starts with the file's name. */
  unreadable: string;
}

export interface Source {
  language: Language;
  root: Node;
  /** The line of the first syntax error. The tree then holds what could be made out around it. */
  errorLine?: number;
}

/** Where there are two grammars, the second is for a file that the first cannot read, such as one with Flow types. */
const FILE_KINDS: [ending: RegExp, Language, grammars: string[]][] = [
  [/\.[cm]?jsx?$/, "javascript", ["javascript", "tsx"]],
  [/\.[cm]?ts$/, "javascript", ["typescript"]],
  [/\.[cm]?tsx$/, "javascript", ["tsx"]],
  [/\.py$/, "python", ["python"]],
  [/\.go$/, "go", ["go"]],
  [/\.rs$/, "rust", ["rust"]],
];
const LONGEST_SOURCE = 1_000_000;
const LONGEST_PARSE_MS = 10_000;
/** What lies deeper is one token, so that no walk of the tree overflows the stack. */
const DEEPEST = 400;

const kindOf = (path: string) => FILE_KINDS.find(([ending]) => ending.test(path));
export const languageOf = (path: string) => kindOf(path)?.[1];
export const isParsedLanguage = (path: string) => kindOf(path) !== undefined;

let library: Promise<typeof TreeSitter> | undefined;

/** Node's own `require`, because the library looks for its WebAssembly beside itself, and so cannot be bundled. */
const parserFor = remembered(async (grammar: string) => {
  const fromPackage = createRequire(import.meta.url);
  library ??= (async () => {
    const loaded = fromPackage("web-tree-sitter") as typeof TreeSitter;
    await loaded.Parser.init();
    return loaded;
  })();
  const { Parser, Language } = await library;
  const wasm = readFileSync(fromPackage.resolve(`@vscode/tree-sitter-wasm/wasm/tree-sitter-${grammar}.wasm`));
  return new Parser().setLanguage(await Language.load(wasm));
});

function copyOf(cursor: TreeSitter.TreeCursor, text: string, parent?: Node, depth = 0): Node {
  const { nodeType, startIndex, endIndex, nodeIsNamed, currentFieldName } = cursor;
  const [start, end] = parent ? [startIndex, endIndex] : [0, text.length];
  const node = new Node(text, nodeType, start, end, nodeIsNamed, currentFieldName, parent);
  if (depth < DEEPEST && cursor.gotoFirstChild()) {
    do node.children.push(copyOf(cursor, text, node, depth + 1));
    while (cursor.gotoNextSibling());
    cursor.gotoParent();
  }
  return node;
}

function firstErrorLine(root: TreeSitter.Node): number | undefined {
  let faulty: TreeSitter.Node | undefined;
  for (let next = root.hasError ? root : undefined; next; next = next.children.find((child) => child.hasError))
    faulty = next;
  return faulty && faulty.startPosition.row + 1;
}

async function parseWith(grammar: string, text: string): Promise<Omit<Source, "language"> | undefined> {
  const parser = await parserFor(grammar);
  const deadline = performance.now() + LONGEST_PARSE_MS;
  parser.reset();
  const tree = parser.parse(text, null, { progressCallback: () => performance.now() > deadline });
  if (!tree) return undefined;
  const cursor = tree.walk();
  try {
    return { root: copyOf(cursor, text), errorLine: firstErrorLine(tree.rootNode) };
  } finally {
    cursor.delete();
    tree.delete();
  }
}

/** Also reads a file with syntax errors. Throws only if the parser is not installed. */
export async function parseLoosely(path: string, text: string): Promise<Source | Unreadable> {
  const [, language, grammars = []] = kindOf(path) ?? [];
  if (!language) return { unreadable: `${path} is in a language that the loop cannot read` };
  let first: Source | undefined;
  for (const grammar of grammars) {
    const parsed = await parseWith(grammar, text);
    if (!parsed) break;
    if (parsed.errorLine === undefined) return { language, ...parsed };
    first ??= { language, ...parsed };
  }
  return first ?? { unreadable: `${path} takes too long to parse` };
}

export async function parse(path: string, text: string): Promise<Source | Unreadable> {
  if (text.length > LONGEST_SOURCE) return { unreadable: `${path} is over 1 MB` };
  const source = await parseLoosely(path, text);
  if ("unreadable" in source || source.errorLine === undefined) return source;
  return { unreadable: `${path} cannot be parsed at line ${source.errorLine}` };
}

/** A file that is absent reads as an empty one. */
export async function parseBoth({ path, before, after }: TextChange): Promise<[Source, Source] | Unreadable> {
  const now = await parse(path, after ?? "");
  if ("unreadable" in now) return now;
  const old = await parse(path, before ?? "");
  return "unreadable" in old ? { unreadable: `the earlier ${old.unreadable}` } : [old, now];
}
