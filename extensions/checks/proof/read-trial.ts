// What a run on the old product shows. It must fail for the missing change, and for nothing else.
import { posix } from "node:path";
import { type CheckResult, type FailedTest, testId } from "../../core/journal/check.ts";
import { isSameTestFile } from "../../core/rules/by-name.ts";
import { ranTests } from "../../core/rules/turned-green.ts";
import { type TestCase, namesTest } from "../syntax/test-changes.ts";

/** Where no test is named, words are all that tells a failed build or lint from a failed test. */
const UNBUILT =
  /\berror(?: TS\d+|\[E\d+\])|could not compile|\[(?:build|setup) failed\]|\b(?:Syntax|Indentation|Import|ModuleNotFound)Error\b|Cannot find module|ERR_MODULE_NOT_FOUND|^\S+:\d+:\d+: (?:error|undefined|[A-Z]+\d+ )|\d+ problems? \(\d+ errors?|^Found \d+ errors?|Code style issues|would reformat|^Diff in /m;
/** A failure that may be the copy's, and not the old product's. */
const OF_THE_PLACE =
  /\bE(?:NOENT|ACCES|EXIST|CONNREFUSED|ADDRINUSE|NOSPC)\b|No such file|No space left|Permission denied|Connection refused|Cannot find (?:module|package)|ModuleNotFoundError|FileNotFoundError|not a git repository|timed out|Timeout/i;

export interface TrialQuestion {
  /** The run that passed the gates. */
  green: CheckResult;
  /** The task's new and changed tests, by file. A file with none holds something that tests read. */
  toTry: readonly { path: string; tests: TestCase[]; untouched: TestCase[] }[];
  /** What the task turned green: these tests, or with "all" the check as a whole. */
  turned?: readonly FailedTest[] | "all";
  /** The source that was taken out, and that of it which has no stubs. */
  product: readonly string[];
  unstubbed: readonly string[];
}

export type Reading =
  // `isPlain`: one of the task's own tests failed, and nothing points at the copy.
  | { kind: "fails"; tests: FailedTest[]; isPlain: boolean }
  // "unclear": the check failed, or ran no test, and does not say why.
  | { kind: "passes" | "asserts-nothing" | "unbuilt" | "unclear" | "unstubbed" | "cut-off" };

export function readTrial(result: CheckResult, question: TrialQuestion): Reading {
  const { green, product, unstubbed } = question;
  const { passed, ending, excerpt, tests } = result;
  if (ending !== "exited" && ending !== "no-tests") return { kind: "cut-off" };
  if (passed) return { kind: unstubbed.length > 0 ? "unstubbed" : "passes" };
  if (!green.tests) {
    if (unstubbed.length > 0) return { kind: "unstubbed" };
    if (UNBUILT.test(excerpt)) return { kind: "unbuilt" };
    const didRun = ending === "exited" && result.exitCode !== 126 && result.exitCode !== 127;
    return didRun ? { kind: "fails", tests: [], isPlain: false } : { kind: "unclear" };
  }

  const failingAnyway = new Set(green.tests.failed.map(testId));
  const failed = (tests?.failed ?? []).filter((test) => !failingAnyway.has(testId(test)) && isTried(test, question));
  const own = question.toTry.flatMap((file) => file.tests);
  const casesOf = ({ name }: FailedTest) => own.filter((test) => namesTest(name, test));
  // A test that only crashes on a stub's result would pass with any code that returns something.
  const onlyCrashed = (test: FailedTest) =>
    test.crashed &&
    (unstubbed.length > 0 || (casesOf(test).length > 0 && !casesOf(test).some(({ asserts }) => asserts)));
  const proving = failed.filter((test) => !onlyCrashed(test));
  if (proving.length > 0) {
    const isPlain = proving.some((test) => casesOf(test).length > 0) && !OF_THE_PLACE.test(excerpt);
    return { kind: "fails", tests: proving, isPlain };
  }
  if (unstubbed.length > 0) return { kind: "unstubbed" };
  if (failed.length > 0) return { kind: "asserts-nothing" };
  if (tests?.unloaded.some((file) => !green.tests?.unloaded.includes(file))) return { kind: "unbuilt" };
  if (ranTests(result)) return { kind: tests?.stoppedEarly ? "unclear" : "passes" };
  const namesProduct = product.some((path) => excerpt.includes(posix.basename(path)));
  return { kind: namesProduct || UNBUILT.test(excerpt) ? "unbuilt" : "unclear" };
}

/** An old test that fails here has passed on the real old product, so a stub has broken it. */
function isTried(failed: FailedTest, { toTry, turned }: TrialQuestion): boolean {
  const isAmong = (tests: TestCase[]) => tests.some((test) => namesTest(failed.name, test));
  if (turned === "all" || turned?.some(({ name }) => name === failed.name)) return true;
  const itsFiles = toTry.filter(({ path }) => !failed.file || isSameTestFile(path, failed.file));
  if (itsFiles.some(({ tests }) => isAmong(tests))) return true;
  // With no test of its own, the task changed a table, a fixture or a helper, which any test may read.
  if (toTry.length > 0 && toTry.every(({ tests }) => tests.length === 0)) return true;
  return failed.file !== undefined && itsFiles.some(({ untouched }) => !isAmong(untouched));
}

/** Whether the same run with the agent's version shows that these `tests` pass in the copy. */
export function passesWithChange(result: CheckResult, tests: readonly FailedTest[]): boolean {
  if (result.passed) return true;
  const report = result.tests;
  if (!report || tests.length === 0 || result.ending !== "exited" || !ranTests(result)) return false;
  const failing = new Set(report.failed.map(testId));
  return !report.stoppedEarly && report.unloaded.length === 0 && !tests.some((test) => failing.has(testId(test)));
}
