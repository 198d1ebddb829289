// What a task has turned from red to green, and whether that proves it without a further run.
import { type CheckResult, type FailedTest, testId } from "../journal/check.ts";
import type { LoopRecord } from "../journal/record.ts";
import { keptIterations } from "../journal/runs.ts";
import type { QaResult } from "../project/qa.ts";
import { isSameTestFile, mendedIn, resultOf } from "./by-name.ts";
import type { Witness } from "./judge.ts";

export const ranTests = ({ testsRun = 0, tests }: CheckResult) => testsRun > 0 || Boolean(tests?.failed.length);

/** How a check stood before the iteration `first`. What the user's later edits did to it is not the agent's doing. */
export function resultBefore(record: LoopRecord, command: string, first: number) {
  const { baselines } = record.judging;
  const states = [
    ...keptIterations(record).map(({ number, checks }) => ({ at: number, checks })),
    ...baselines.map(({ after, checks, edited }) => ({ at: after + 0.5, checks, byUser: edited.length > 0 })),
  ].sort((a, b) => a.at - b.at);
  let before: CheckResult | undefined;
  let previous: CheckResult | undefined;
  for (const state of states) {
    const result = resultOf(state.checks, command);
    if (!result) continue;
    if (state.at < first || ("byUser" in state && state.byUser && result.passed !== previous?.passed)) before = result;
    previous = result;
  }
  return before;
}

interface Turn {
  before: CheckResult;
  after: CheckResult;
  /** How it stood at the loop's start, and after each change that the user made to tests. */
  usersResults: CheckResult[];
  /** The command names a file or a test that the task added, or a test file that the loop did. */
  namesAddition: boolean;
}

interface Setting {
  /** The files with tests that the loop had changed before this task. */
  loopsTests: string[];
  onlyComments: boolean;
  /** The task wrote tests, which a command may run and not show. */
  wroteTests: boolean;
  flakyTests: string[];
}

/** "suspect": it may rest on a missing name or on the agent's own test, so it is tried on the old product. */
export type Turned = ({ kind: "proof" } & Witness) | { kind: "suspect"; command: string; tests?: FailedTest[] };

export function turnedGreen(
  { before, after, usersResults, namesAddition }: Turn,
  setting: Setting,
): Turned | undefined {
  const { command } = after;
  if (before.passed || before.ending === "aborted" || before.flaky || after.flaky) return undefined;
  const { tests: gone, files: loaded } = mendedIn(before, after);
  const mended = gone.filter((test) => !setting.flakyTests.includes(testId(test)));
  if (mended.length + loaded.length === 0 && (!after.passed || gone.length > 0)) return undefined;
  const suspect: Turned = { kind: "suspect", command, tests: mended.length > 0 ? mended : undefined };
  const isOfTests = ranTests(before) || ranTests(after);
  const loadedNone = isOfTests && mended.length === 0 && (!ranTests(before) || loaded.length > 0);
  if (namesAddition || loadedNone || before.ending === "no-tests") return suspect;
  if ((isOfTests || setting.wroteTests) && setting.onlyComments) return suspect;

  const { loopsTests } = setting;
  const usersFailures = usersResults.filter(({ passed }) => !passed);
  if (mended.length === 0) {
    // With no names to go by, a test that the loop added may be what failed.
    const mayBeLoops = loopsTests.length > 0 && usersResults.length > 0 && usersFailures.length === 0;
    return mayBeLoops ? suspect : { kind: "proof", command, tests: [] };
  }
  const failedForUser = new Set(usersFailures.flatMap(({ tests }) => tests?.failed.map(testId) ?? []));
  const isUsers = (test: FailedTest) =>
    failedForUser.has(testId(test)) || !loopsTests.some((path) => !test.file || isSameTestFile(path, test.file));
  const tests = mended.filter(isUsers).map(({ name }) => name);
  return tests.length > 0 ? { kind: "proof", command, tests } : suspect;
}

/** The QA flows that pass now, and failed when they were last played before the iteration `first`, or first since. */
export function mendedFlows({ iterations }: LoopRecord, now: QaResult | undefined, first: number): string[] {
  const flowsOf = (qa?: QaResult) => qa?.layers.find(({ flows }) => flows)?.flows;
  const played = iterations.flatMap(({ number, qa }) => (flowsOf(qa) ? [{ number, ...flowsOf(qa)! }] : []));
  return (flowsOf(now)?.passed ?? []).filter((name) => {
    const its = played.filter(({ passed, failed }) => passed.includes(name) || failed.includes(name));
    return (its.findLast(({ number }) => number < first) ?? its[0])?.failed.includes(name);
  });
}
