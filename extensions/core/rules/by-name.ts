// Compares two runs of one check by the names of their failed tests. docs/task-lists.md has the rules.
import { type CheckResult, type FailedTest, type NamedTest, type TestReport, testId } from "../journal/check.ts";
import type { Standing } from "../journal/iteration.ts";
import { type LaneView, isWorker } from "../journal/lanes.ts";
import { isSuccess } from "../journal/outcome.ts";
import type { LoopRecord } from "../journal/record.ts";

/** What is worse in a later run. */
export interface NewFailures {
  failed: FailedTest[];
  unloaded: string[];
  /** Something else fails, or too much does, so the lists are not all. */
  unreadable: boolean;
}

/** The run that a task is judged by. */
export const judgedRun = (result: CheckResult): CheckResult => result.without?.result ?? result;

const failedIn = ({ tests }: CheckResult) => tests?.failed ?? [];
const unloadedIn = ({ tests }: CheckResult) => tests?.unloaded ?? [];

/** Its failed tests, and the files that did not load. */
export const failureNames = (result: CheckResult): string[] => [...failedIn(result).map(testId), ...unloadedIn(result)];

export const namesIn = ({ failed, unloaded }: NewFailures): string[] => [...failed.map(testId), ...unloaded];

export const isReadInFull = (result: CheckResult): boolean =>
  result.passed || (result.tests?.complete === true && failureNames(result).length > 0);

/** Some of its tests may not have run. */
export const hidesTests = (result: CheckResult): boolean =>
  !result.passed && (!isReadInFull(result) || result.tests?.stoppedEarly === true || unloadedIn(result).length > 0);

/** Its failures are known, and the runner stopped at one of them. */
export const stopsShort = (result: CheckResult): boolean =>
  !result.passed && isReadInFull(result) && result.tests?.stoppedEarly === true;

/** What must be said wherever the failures of these runs are called old. */
export function unrunNote(results: readonly CheckResult[]): string[] {
  if (!results.every(isReadInFull))
    return ["Its failures cannot be read by name, so a new one may hide behind the old."];
  return results.some(stopsShort)
    ? ["The runner stops there, so the tests after it have not run, and the work may break them."]
    : [];
}

/** One result for a run that stopped, and a `later` one in which its failed tests were skipped. */
export function joinRuns(earlier: CheckResult, later: CheckResult): CheckResult {
  const known = new Set(failureNames(earlier));
  const isClear = later.passed || later.ending === "no-tests";
  const tests: TestReport = {
    failed: [...failedIn(earlier), ...failedIn(later).filter((test) => !known.has(testId(test)))],
    unloaded: [...unloadedIn(earlier), ...unloadedIn(later).filter((file) => !known.has(file))],
    complete: isClear || isReadInFull(later),
    ...(stopsShort(later) && { stoppedEarly: true }),
    ranOn: true,
  };
  // A red run may count too few tests, but never too many.
  const testsRun = Math.max(earlier.testsRun ?? 0, later.testsRun ?? 0) || undefined;
  return { ...(isClear ? earlier : later), tests, testsRun };
}

/** Whether `now` fails only on tests that `before` failed on too. */
export function failsOnlyAs(before: CheckResult | undefined, now: CheckResult): boolean {
  const found = before && isReadInFull(now) ? difference(before, now) : undefined;
  return found?.come.length === 0 && found.unloaded.length === 0;
}

/** A runner may give a path from a package's folder. */
export function isSameTestFile(a: string, b: string): boolean {
  const [one, other] = [a, b].map((path) => `/${path.replace(/^(?:\.\.\/)+/, "")}`) as [string, string];
  return one.endsWith(other) || other.endsWith(one);
}

const stemOf = (file: string) => file.replace(/^.*[\\/]|\.[^.]*$/g, "");

/** Its file may have moved, and some runners give the file only at times. */
const mayBeSame = (a: NamedTest, b: NamedTest) =>
  a.name === b.name && a.package === b.package && (!a.file || !b.file || stemOf(a.file) === stemOf(b.file));

/** pytest names a row of a table by its place, as in `test_clamp[args2-5]`, so a new row renames those after it. */
const unnumbered = (test: NamedTest): NamedTest => ({
  ...test,
  name: test.name.replace(/\[.*\]$/, (row) => row.replace(/(?<=[a-z_])\d+(?=[-\]])/gi, "")),
});

/** A test is skipped whole, so of its rows and subtests only the first that fails is known. */
const withoutRow = (test: NamedTest): NamedTest => ({
  ...test,
  name: test.name.replace(/\[.*\]$|(?<=^Test\w*)\/.*/, ""),
});

/** The failures that only one of the two runs has. */
function difference(before: CheckResult, now: CheckResult) {
  const onlyIn = (one: CheckResult, other: CheckResult) => {
    const ids = new Set(failedIn(other).map(testId));
    return failedIn(one).filter((test) => !ids.has(testId(test)));
  };
  const gone = onlyIn(before, now);
  const numbered = before.testsRun === now.testsRun ? (test: NamedTest) => test : unnumbered;
  const known = before.tests?.ranOn ? withoutRow : numbered;
  const come = onlyIn(now, before).filter((test) => {
    const at = gone.findIndex((earlier) => mayBeSame(known(earlier), known(test)));
    if (at >= 0) gone.splice(at, 1);
    return at < 0;
  });
  return {
    gone,
    come,
    loaded: unloadedIn(before).filter((file) => !unloadedIn(now).includes(file)),
    unloaded: unloadedIn(now).filter((file) => !unloadedIn(before).includes(file)),
  };
}

/**
 * Undefined when nothing is worse, and when `before` cannot be read in full. A failure that has only come to light, since
 * its test did not run before, is not new.
 */
export function newFailures(before: CheckResult, now: CheckResult): NewFailures | undefined {
  if (now.passed || !isReadInFull(before)) return undefined;
  const { gone, come, loaded, unloaded } = difference(before, now);
  const isCounted = Boolean(before.testsRun || now.testsRun);
  const gotFurther =
    before.tests?.stoppedEarly === true &&
    gone.length + loaded.length > 0 &&
    (!isCounted || (now.testsRun ?? 0) > (before.testsRun ?? 0));

  function cameToLight(test: FailedTest): boolean {
    const place = test.file ?? test.package;
    if (loaded.some((file) => place === undefined || isSameTestFile(file, place))) return true;
    const isBesideOld = gone.some((earlier) => earlier.package === test.package);
    // Cargo runs each target, such as `--lib`, to its end. With no count to go by, only the package that stopped hid tests.
    return gotFurther && (test.package?.includes("--") ? !isBesideOld : isCounted || isBesideOld);
  }
  const found = {
    failed: come.filter((test) => !cameToLight(test)),
    unloaded: gotFurther && loaded.length > 0 ? [] : unloaded,
    unreadable: !isReadInFull(now),
  };
  return found.unreadable || namesIn(found).length > 0 ? found : undefined;
}

/** What two runs on the same files agree on. The rest is flaky. */
export function inBoth(first: NewFailures, second: NewFailures | undefined): NewFailures | undefined {
  if (!second || first.unreadable || second.unreadable) return second;
  const names = new Set(namesIn(first));
  const failed = second.failed.filter((test) => names.has(testId(test)));
  const unloaded = second.unloaded.filter((file) => names.has(file));
  return failed.length + unloaded.length > 0 ? { failed, unloaded, unreadable: false } : undefined;
}

/** The tests that failed and no longer do, and the files that now load. None where they may just not have run. */
export function mendedIn(before: CheckResult, now: CheckResult): { tests: FailedTest[]; files: string[] } {
  const { gone, loaded, unloaded } = difference(before, now);
  const stoppedSooner = stopsShort(now) && (before.tests?.ranOn || (now.testsRun ?? 0) < (before.testsRun ?? Infinity));
  if (!isReadInFull(now) || stoppedSooner || unloaded.length > 0) return { tests: [], files: [] };
  const waited = now.without ? [] : (before.without?.files.map(({ path }) => path) ?? []);
  return { tests: gone, files: [...new Set([...loaded, ...waited])] };
}

export const resultOf = (checks: readonly CheckResult[] | undefined, command: string | undefined) =>
  checks?.find((check) => check.command === command);

/** On the files without the task in hand. A worker's claim is judged on top of all that has landed meanwhile. */
export function checksBeforeTask({ record, lane }: LaneView): CheckResult[] {
  return isWorker(lane) ? record.standing.checks : (lane.task?.checksBefore ?? []);
}

export const resultBeforeTask = (view: LaneView, command: string) => resultOf(checksBeforeTask(view), command);

/**
 * Their names, if all that stands in the way is tests that failed at the start, or on the branch of a failed merge.
 * Those of `--until` are the job, and no mere leftover.
 */
export function oldFailuresLeft(
  record: LoopRecord,
  { checks, objections }: Standing = record.standing,
): string[] | undefined {
  const { job, firstStanding, branch } = record;
  const isOld = (result: CheckResult) =>
    result.command !== job.settings.until &&
    [firstStanding?.checks, branch.failure?.usersResults].some((earlier) =>
      failsOnlyAs(resultOf(earlier, result.command), result),
    );
  const red = checks.filter(({ passed }) => !passed);
  return red.length > 0 && objections.length === 0 && red.every(isOld)
    ? [...new Set(red.flatMap(failureNames))]
    : undefined;
}

/** The loop succeeded, or did its whole list and ended on tests that were red before it. */
export function didItsWork(record: LoopRecord): boolean {
  const isListDone = record.standing.tasks?.state === "done" && !record.undone;
  return isSuccess(record.ending) || (isListDone && oldFailuresLeft(record) !== undefined);
}
