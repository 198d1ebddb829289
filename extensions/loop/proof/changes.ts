// Sorts what a task changed into the product, its tests and the rest.
import { posix } from "node:path";
import { changesOnlyComments } from "../../checks/syntax/comments.ts";
import { type TextChange as Texts, isParsedLanguage } from "../../checks/syntax/parse.ts";
import { type TestCase, testChanges } from "../../checks/syntax/test-changes.ts";
import { isConfigName, isInProductFolder, isYardstickName } from "../../checks/yardstick/names.ts";
import { type BeforeAndAfter, savedText } from "../../checks/yardstick/saved-text.ts";
import type { FileChange } from "../../core/journal/snapshot.ts";
import { isCode, isProse } from "../../text/file-kinds.ts";
import type { Tree } from "../../tree/tree.ts";

/** Past this many, files are sorted by their names alone, and no test is tried. */
const MOST_FILES_PARSED = 1000;

const DOC_NAME =
  /^(?:readme|changelog|changes|history|news|licen[cs]e|copying|notice|authors|contributing|todo)(?:[-_]\w+)?(?:\.txt)?$/i;
const DOC_FOLDER = /(?:^|\/)(?:docs?|documentation|man)\//;
const READ_BY_CODE = /(?:^|\/)(?:templates?|prompts?|content)\//;
const GITS_OWN = /^\.git(?:ignore|attributes|keep)$/;

export interface TestFile {
  path: string;
  /** Its new and changed tests. Empty where something else in it changed, or its language is not parsed. */
  tests: TestCase[];
  untouched: TestCase[];
}

/** Paths are from the top of the work tree. */
export interface Changes {
  /** With its texts, if it is in a language that is parsed. */
  product: (FileChange & { texts?: Texts })[];
  comments: string[];
  /** Docs, tests and their settings. */
  others: string[];
  /** Those with something to try: tests, and what tests read. A Rust file may be product too. */
  toTry: TestFile[];
  /** An old test was changed or removed. */
  editsTests: boolean;
  /** Why not all of it could be read. */
  unreadable?: string;
}

/** `judges` are the scripts and tests that the checks name. */
export async function sortChanges(tree: Tree, work: BeforeAndAfter, judges: ReadonlySet<string>): Promise<Changes> {
  const { workspace } = tree;
  // A test that the job may change is a test all the same.
  const rules = { ...tree.rules, unprotect: [] };
  const sorted: Changes = { product: [], comments: [], others: [], toTry: [], editsTests: false };
  const isTooMany = work.changes.length > MOST_FILES_PARSED;
  if (isTooMany) sorted.unreadable = `over ${MOST_FILES_PARSED} files changed`;

  const textsOf = async ({ path, status }: FileChange): Promise<Texts | undefined> => {
    if (isTooMany || !isParsedLanguage(path)) return undefined;
    const before = status === "added" ? undefined : await savedText(workspace, work.original, path);
    const after = status === "deleted" ? undefined : await savedText(workspace, work.now, path);
    const isWhole = (before !== undefined || status === "added") && (after !== undefined || status === "deleted");
    if (!isWhole) sorted.unreadable ??= `${tree.inProject(path)} is too large to read`;
    return isWhole ? { path, before, after } : undefined;
  };

  for (const change of work.changes) {
    const { path, status } = change;
    const own = tree.inProject(path);
    const isTest = isYardstickName(rules, path) || judges.has(path);
    if (isTest ? status === "deleted" || isConfigName(own) : isDoc(own)) {
      sorted.others.push(path);
      continue;
    }
    const texts = await textsOf(change);
    if (texts && (await changesOnlyComments(texts))) {
      (isTest ? sorted.others : sorted.comments).push(path);
      continue;
    }
    const found = texts && (await testChanges(texts));
    if (found && "unreadable" in found) sorted.unreadable ??= found.unreadable;
    const read = found && !("unreadable" in found) ? found : undefined;
    const tests = read ? [...read.added, ...read.changed] : [];
    sorted.editsTests ||= read !== undefined && read.changed.length + read.removed.length > 0;
    const restChanged = read?.restChanged ?? true;
    if (tests.length > 0 || (isTest && restChanged))
      sorted.toTry.push({ path, tests, untouched: read?.untouched ?? [] });
    if (isTest || !restChanged) sorted.others.push(path);
    else sorted.product.push({ ...change, texts });
  }
  return sorted;
}

/** Rust keeps tests in its source files too. */
export const mayHoldTests = ({ rules }: Tree, path: string) =>
  isYardstickName({ ...rules, unprotect: [] }, path) || path.endsWith(".rs");

function isDoc(path: string): boolean {
  const name = posix.basename(path);
  if (DOC_NAME.test(isProse(name) ? posix.parse(name).name : name) || GITS_OWN.test(name)) return true;
  if (isInProductFolder(path) || READ_BY_CODE.test(path)) return false;
  return isProse(name) || (DOC_FOLDER.test(path) && !isCode(name));
}
