import { pairUp } from "../../text/pairs.ts";
import { oneLine } from "../../text/text.ts";
import { fingerprint } from "./comments.ts";
import type { Node } from "./nodes.ts";
import type { Source } from "./parse.ts";
import { type Block, findBlocks } from "./test-blocks.ts";

export interface OutlinedTest {
  /** Its own title, or the name of its function. */
  name: string;
  /** The groups, classes or modules around it, outermost first. */
  suites: string[];
  /** Its code without layout or skip calls, to know it by after a rename. Empty when too short to tell. */
  body: string;
  /** The marks that skip it: its own, its suites' and its file's. */
  skips: { line: string; always: boolean }[];
}

export interface TestOutline {
  tests: (OutlinedTest & { block: Block })[];
  /** Tests and suites marked `.only`. */
  focused: { name: string; line: string }[];
  blocks: Block[];
}

const SHORTEST_BODY = 12;
const LINE_LENGTH = 160;

const isSkipCall = (node: Node) =>
  node.type === "expression_statement" && /^\w+\.(?:[sS]kip\w*|todo|xfail)\(/.test(node.text);

function bodyOf(block: Block): string {
  const code = block.body.map((node) => fingerprint(node, isSkipCall)).join("");
  const body = code.replace(/[\p{Cc}\s;,"'`]+/gu, "");
  return body.length < SHORTEST_BODY ? "" : body;
}

function lineAt(text: string, at: number): string {
  const before = text
    .slice(Math.max(0, at - LINE_LENGTH / 2), at)
    .split("\n")
    .at(-1)!;
  return oneLine(before + text.slice(at, at + LINE_LENGTH).split("\n", 1)[0]!, LINE_LENGTH);
}

/** The tests that a file declares, and which of them are skipped. */
export function outlineTests(source: Source): TestOutline {
  const { blocks, marks } = findBlocks(source);
  const text = source.root.source;
  blocks.sort((a, b) => a.start - b.start);

  // One pass in file order gives each block its parents, and each mark to the innermost block around it.
  const file: Block = { kind: "suite", name: "", nodes: [], body: [], start: 0, end: Infinity };
  const skips = new Map<Block, OutlinedTest["skips"]>([file, ...blocks].map((block) => [block, []]));
  const parents = new Map<Block, Block[]>();
  const open = [file];
  for (const item of [...blocks, ...marks].sort((a, b) => a.start - b.start)) {
    while (open.at(-1)!.end <= item.start) open.pop();
    if ("kind" in item) {
      parents.set(item, [...open]);
      open.push(item);
    } else if (open.length > 1 || !item.insideOnly)
      skips.get(open.at(-1)!)!.push({ line: lineAt(text, item.start), always: item.always });
  }

  const tests = blocks
    .filter(({ kind }) => kind === "test")
    .map((block) => {
      const around = parents.get(block)!;
      return {
        block,
        name: block.name,
        suites: around.slice(1).map(({ name }) => name),
        body: bodyOf(block),
        skips: [...around, block].flatMap((each) => skips.get(each)!),
      };
    });
  const focused = blocks.flatMap(({ name, onlyAt }) =>
    onlyAt === undefined ? [] : [{ name, line: lineAt(text, onlyAt) }],
  );
  return { tests, focused, blocks };
}

/** From the surest sign that two tests are the same one to the weakest. An empty key pairs nothing. */
const IDENTITIES: ((test: OutlinedTest) => string)[] = [
  (test) => `${test.suites.join(">")}\n${test.name}\n${test.body}`,
  (test) => `${test.suites.join(">")}\n${test.name}`,
  (test) => test.body && `${test.name}\n${test.body}`,
  (test) => test.body,
  (test) => test.name,
];

/** Finds each of the `later` tests among the `earlier` ones, through renaming or editing. No test is paired twice. */
export function pairTests<Test extends OutlinedTest>(
  earlier: readonly Test[],
  later: readonly Test[],
): Map<Test, Test> {
  // Among twins, those that are still skipped or still running pair first.
  const keys = IDENTITIES.flatMap((identity) => [
    (test: Test) => (identity(test) ? identity(test) + test.skips.length : null),
    (test: Test) => identity(test) || null,
  ]);
  return pairUp(later, earlier, keys);
}
