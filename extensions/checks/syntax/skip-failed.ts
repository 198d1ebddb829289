// Test files in which some failed tests are skipped, so that a runner which stops at them goes on.
import { posix } from "node:path";
import { type FailedTest, type TestReport, testId } from "../../core/journal/check.ts";
import { isSameTestFile } from "../../core/rules/by-name.ts";
import { type Edit, edited, insert } from "../../text/edits.ts";
import { isTestFile } from "../../text/file-kinds.ts";
import { indentOf } from "./nodes.ts";
import { type Language, isParsedLanguage, parse } from "./parse.ts";
import type { Block } from "./test-blocks.ts";
import { namesTest } from "./test-changes.ts";
import { outlineTests } from "./test-outline.ts";

interface Files {
  paths: readonly string[];
  /** A quick look, which may err towards true. */
  mayHold(path: string, words: string): boolean;
  text(path: string): Promise<string | undefined>;
}

const JS_TEST = /^(?:await\s+)?(?:it|test|specify)(?:\.(?:serial|concurrent|sequential))*/;

/** Each leaves the test's code in place, so that no import becomes unused. */
const SKIPS: Record<Language, (test: Block) => Edit | undefined> = {
  javascript({ start, nodes }) {
    const head = JS_TEST.exec(nodes[0]!.text)?.[0];
    return head === undefined ? undefined : insert(start + head.length, ".skip");
  },
  python: ({ start, nodes }) => insert(start, `@__import__("unittest").skip("")\n${indentOf(nodes[0]!)}`),
  go({ body }) {
    const block = body[0]?.find(/^block$/)[0];
    return block && insert(block.start + 1, " if true { return };");
  },
  rust: ({ nodes }) => insert(nodes.at(-1)!.start, "#[ignore] "),
};

/** Many runners give no file. Go names a subtest after its function, and the others put a test's own name last. */
function mayBeIn(files: Files, path: string, { name, file }: FailedTest): boolean {
  if (file) return isSameTestFile(path, file);
  const own = path.endsWith(".go") ? name.split("/")[0]! : name.split(/ > |::/).at(-1)!;
  return (isTestFile(path) || path.endsWith(".rs")) && files.mayHold(path, own);
}

/** Tells tests of one name apart: by how many of their suites and folders the runner printed, less those that it did not. */
function likeness(failed: FailedTest, path: string, suites: readonly string[]): number {
  const printed = testId(failed);
  const folders = posix.dirname(path).split("/");
  const stem = posix.parse(path).name;
  const score = (word: string) => (printed.includes(word) ? 1 : -1);
  const ofSuites = suites.reduce((sum, suite) => sum + 2 * score(suite), 0);
  return ofSuites + [...folders.filter((folder) => folder !== "."), stem].reduce((sum, word) => sum + score(word), 0);
}

async function skipsIn(files: Files, path: string, failed: FailedTest) {
  const text = await files.text(path);
  const source = text === undefined ? undefined : await parse(path, text);
  if (!source || "unreadable" in source) return [];
  return outlineTests(source).tests.flatMap((test) => {
    const edit = test.name !== "" && namesTest(failed.name, test) ? SKIPS[source.language](test.block) : undefined;
    return edit ? [{ path, root: source.root, edit, likeness: likeness(failed, path, test.suites) }] : [];
  });
}

/** The texts to lay over `files`. A test file that did not load is emptied, and a test that cannot be found is left. */
export async function skipFailed(files: Files, { failed, unloaded }: TestReport): Promise<Map<string, string>> {
  const paths = files.paths.filter(isParsedLanguage);
  const chosen: Awaited<ReturnType<typeof skipsIn>> = [];
  for (const test of failed) {
    const found = [];
    for (const path of paths) if (mayBeIn(files, path, test)) found.push(...(await skipsIn(files, path, test)));
    const best = Math.max(...found.map((skip) => skip.likeness));
    chosen.push(...found.filter((skip) => skip.likeness === best));
  }

  const texts = new Map<string, string>();
  for (const { path, root } of chosen) {
    // The rows of a table fail one by one, and share their test.
    const edits = new Map(chosen.filter((skip) => skip.path === path).map(({ edit }) => [edit.start, edit]));
    texts.set(path, edited(root.source, root, [...edits.values()]));
  }
  const unloadedFiles = unloaded.map((name) => name.split(" > ").at(-1)!);
  for (const path of paths.filter(isTestFile))
    if (unloadedFiles.some((file) => isSameTestFile(path, file)) && (await files.text(path))) texts.set(path, "");
  return texts;
}
