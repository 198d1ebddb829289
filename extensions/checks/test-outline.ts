import { oneLine } from "../core/text/text.ts";
import { type Language, readSource } from "./source-text.ts";
import { type Block, FIND_BLOCKS } from "./test-syntax.ts";

export interface TestCase {
  name: string;
  /** The names of the suites around it. */
  suites: string;
  /** Its code without layout or skip calls, to know it by after a rename. Empty when too short to tell. */
  body: string;
  /** The marks that skip it: its own, its suites' and its file's. */
  skips: { line: string; always: boolean }[];
}

export interface TestOutline {
  tests: TestCase[];
  /** Tests and suites marked `.only`. */
  focused: { name: string; line: string }[];
  /** Its lines, trimmed, less comments and blank ones. */
  lines: string[];
  /** Whether it asserts anything, as a test script without a framework does. */
  asserts: boolean;
}

const LANGUAGES: [RegExp, Language][] = [
  [/\.[cm]?[jt]sx?$/, "javascript"],
  [/\.py$/, "python"],
  [/\.go$/, "go"],
  [/\.rs$/, "rust"],
];
/** Languages whose tests are not outlined, by the language whose comments they share. */
const COMMENTS_LIKE: [RegExp, Language][] = [
  [/\.(?:java|kt|scala|cs|swift|c|cc|cpp|php|dart)$/, "go"],
  [/\.(?:rb|sh|bats|exs?)$/, "python"],
];
const SHORTEST_BODY = 12;
const LINE_LENGTH = 160;

export function languageOf(path: string): Language | undefined {
  return LANGUAGES.find(([ending]) => ending.test(path))?.[1];
}

const linesOf = (text: string) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

/** The tests that a file declares, and which of them are skipped. */
export function outlineTests(path: string, raw: string): TestOutline {
  const language = languageOf(path);
  const syntax = language ?? COMMENTS_LIKE.find(([ending]) => ending.test(path))?.[1];
  if (!syntax) return { tests: [], focused: [], lines: linesOf(raw), asserts: false };
  const source = readSource(raw, syntax);
  const { blocks, marks } = language ? FIND_BLOCKS[language](source) : { blocks: [], marks: [] };
  const lineAt = (at: number) => {
    const before = raw
      .slice(Math.max(0, at - LINE_LENGTH / 2), at)
      .split("\n")
      .at(-1)!;
    return oneLine(before + raw.slice(at, at + LINE_LENGTH).split("\n", 1)[0]!, LINE_LENGTH);
  };

  // One pass in file order gives each block its parents, and each mark to the innermost block around it.
  const file: Block = { kind: "suite", name: "", start: 0, bodyStart: 0, end: Infinity };
  const skips = new Map<Block, TestCase["skips"]>([file, ...blocks].map((block) => [block, []]));
  const parents = new Map<Block, Block[]>();
  const open = [file];
  for (const item of [...blocks, ...marks].sort((a, b) => a.start - b.start)) {
    while (open.at(-1)!.end <= item.start) open.pop();
    if ("kind" in item) {
      parents.set(item, [...open]);
      open.push(item);
    } else if (open.length > 1 || !item.insideOnly)
      skips.get(open.at(-1)!)!.push({ line: lineAt(item.start), always: item.always });
  }

  const tests = blocks
    .filter(({ kind }) => kind === "test")
    .map((block): TestCase => {
      const around = parents.get(block)!;
      const body = source.text
        .slice(block.bodyStart, block.end)
        .replace(/\b\w+\.(?:[sS]kip\w*|todo|xfail)\([^()\n]*\)|[\s;,"'`]+/g, "");
      return {
        name: block.name,
        suites: around.map(({ name }) => name).join(">"),
        body: body.length < SHORTEST_BODY ? "" : body,
        skips: [...around, block].flatMap((each) => skips.get(each)!),
      };
    });
  return {
    tests,
    focused: blocks.flatMap(({ name, onlyAt }) => (onlyAt === undefined ? [] : [{ name, line: lineAt(onlyAt) }])),
    lines: linesOf(source.text),
    asserts: /\b(?:assert|expect)[\w.!]*\s*\(|^[ \t]*assert /m.test(source.code),
  };
}
