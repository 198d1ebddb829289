// What a red check means for a task. Where failures can be read by name, only those that are the task's doing count.
import { type CheckResult, testId } from "../../core/journal/check.ts";
import {
  type NewFailures,
  checksBeforeTask,
  failureNames,
  hidesTests,
  inBoth,
  isReadInFull,
  judgedRun,
  namesIn,
  newFailures,
  resultBeforeTask,
  resultOf,
} from "../../core/rules/by-name.ts";
import { waitingFiles } from "../../core/rules/origin.ts";
import { breaksTests } from "../../prompt/feedback.ts";
import { oneLine, someOf } from "../../text/text.ts";
import { shown, withoutWaiting } from "../../tree/disputes.ts";
import { withOverlay } from "../../tree/overlay.ts";
import { runOn } from "../../tree/run-on.ts";
import type { Lane } from "../lane.ts";
import { type AddedTests, onlyAddedTests } from "./added-tests.ts";
import { type Weighed, checksGate, failsNow, pastOldFailures } from "./checks.ts";
import type { Candidate, Gate } from "./gate.ts";

interface TaskSetting {
  /** The checks that were red when the task began. One whose failures cannot be read gates only the loop's completion. */
  excused(): readonly string[];
  hasLaterTasks(): Promise<boolean>;
}

type WaitingFiles = NonNullable<CheckResult["without"]>["files"];

/** One run, and what the task has to answer for in it. */
interface Compared {
  result: CheckResult;
  worse?: NewFailures;
}

/** What compilers and type checkers say of a test for code that is yet to be written. */
const MISSING_NAME =
  /\bTS2(?:30[457]|339|35[34]|55[14]|614|724)\b|cannot find |undefined[: ]|unresolved|no-undef|import-not-found|attr-defined|has no (?:attribute|exported|field)|no (?:method|field) named|no module named/i;

export const taskChecksGate = (lane: Lane, setting: TaskSetting): Gate =>
  checksGate(lane, { weigh: (result, candidate) => weigh(lane, setting, result, candidate) });

async function weigh(lane: Lane, setting: TaskSetting, run: CheckResult, candidate: Candidate): Promise<Weighed> {
  const { command } = run;
  const before = resultBeforeTask(lane.journal, command);
  if (!before || !isReadInFull(judgedRun(before)))
    return setting.excused().includes(command) ? { result: run } : failsNow(run);
  // Only a claim is worth further runs.
  if (candidate.work?.claimed === false) return { result: run };

  let added: Promise<AddedTests | undefined> | undefined;
  const testsFirst = () =>
    (added ??= setting.hasLaterTasks().then((has) => (has ? onlyAddedTests(lane, candidate) : undefined)));
  const compareWith = (now: CheckResult) => compare(lane, candidate, before, now, testsFirst);
  const first = await compareWith(run);
  const { result, worse } = mayBeFlaky(lane, before, first)
    ? onSecondLook(lane, first, await compareWith(await pastOldFailures(lane, candidate, await lane.command(command))))
    : first;
  if (!worse) return { result };
  const isUnnamed = before.passed && namesIn(worse).length === 0;
  return isUnnamed ? failsNow(result) : { result, fault: breaksTests(command, worse, judgedRun(result).headline) };
}

async function compare(
  lane: Lane,
  candidate: Candidate,
  before: CheckResult,
  now: CheckResult,
  testsFirst: () => Promise<AddedTests | undefined>,
): Promise<Compared> {
  const worse = newFailures(before, now);
  if (now.passed || !(worse ?? before.without)) return { result: now };
  const added = mayBeTestsFirst(lane, now) ? await testsFirst() : undefined;
  const hidden = new Set(failureNames(judgedRun(before)));
  const failed = worse?.failed.filter((test) => !hidden.has(testId(test)) && !added?.includes(test)) ?? [];
  // New tests may keep files from loading. Those that wait already may fail in any way that the run without them does not.
  const unloaded = added ? [] : (worse?.unloaded ?? []);
  const unreadable = !added && !before.without && Boolean(worse?.unreadable);
  if (failed.length + unloaded.length > 0 || unreadable)
    return { result: now, worse: { failed, unloaded, unreadable } };

  const result: CheckResult = added ? { ...now, testsFirst: true } : now;
  if (!before.without && !hidesTests(now)) return { result };
  const earlier = before.without?.files ?? [];
  const own = added?.files.filter(({ path }) => !earlier.some((file) => file.path === path)) ?? [];
  const without = await runWithout(lane, candidate, now.command, [...earlier, ...own], judgedRun(before));
  const rest = newFailures(judgedRun(before), without.result);
  return { result: rest || isHiding(now, without.result) ? { ...result, without } : result, worse: rest };
}

/** Without a runner that names its tests, or with a linter's complaint, a red check is only red. */
function mayBeTestsFirst({ journal }: Lane, now: CheckResult): boolean {
  if (now.ending !== "exited") return false;
  if (failureNames(now).length > 0) return true;
  return checksBeforeTask(journal).some((check) => judgedRun(check).tests) && MISSING_NAME.test(now.excerpt);
}

async function runWithout(
  lane: Lane,
  { snapshot }: Candidate,
  command: string,
  files: WaitingFiles,
  before?: CheckResult,
) {
  const laid = await withoutWaiting(lane.tree, files, snapshot);
  const run = () => lane.command(command, "without");
  return { files, result: await runOn(lane.tree, await withOverlay(lane.tree, laid, run), { run, laid, before }) };
}

/** Whether the waiting tests keep any from running that would run without them. */
function isHiding(now: CheckResult, without: CheckResult): boolean {
  if (!isReadInFull(now)) return isReadInFull(without);
  const others = new Set(failureNames(without));
  const { failed = [], unloaded = [], stoppedEarly } = now.tests ?? {};
  return [...unloaded, ...(stoppedEarly ? failed.map(testId) : [])].some((name) => !others.has(name));
}

/** At a baseline, so that the next task can be judged without them too. */
export async function besideWaitingTests(lane: Lane, result: CheckResult, candidate: Candidate): Promise<Weighed> {
  const files = hidesTests(result) && waitingFiles(lane.record, result.command);
  const without = files && (await runWithout(lane, candidate, result.command, files));
  return failsNow(without && isHiding(result, without.result) ? { ...result, without } : result);
}

/** A second run costs less than an iteration. It is not for what failed in the last one too, or can be told by no name. */
function mayBeFlaky({ standing, control }: Lane, before: CheckResult, { result, worse }: Compared): boolean {
  if (!worse || control.interruption || result.ending !== "exited") return false;
  const last = resultOf(standing.checks, result.command);
  if (worse.unreadable) return !before.passed && (!last || isReadInFull(judgedRun(last)));
  const failedLast = new Set(last && failureNames(judgedRun(last)));
  return worse.unloaded.length === 0 && !namesIn(worse).some((name) => failedLast.has(name));
}

function onSecondLook({ journal, control }: Lane, first: Compared, second: Compared): Compared {
  const worse = inBoth(first.worse!, second.worse);
  const steady = new Set(worse && namesIn(worse));
  const seen = [first, second].flatMap((run) => (run.worse ? namesIn(run.worse) : []));
  const flakyTests = [...new Set(seen)].filter((name) => !steady.has(name));
  if (control.interruption || (worse && flakyTests.length === 0)) return { ...second, worse };
  const what = flakyTests.length > 0 ? oneLine(someOf(flakyTests), 400) : "it";
  journal.warn(`${shown(second.result.command)} is flaky: ${what} failed in only one of two runs on the same files.`);
  return { result: { ...second.result, flaky: true, flakyTests }, worse };
}
