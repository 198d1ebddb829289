// Judges the files that `merge` or `pr` has put into the worktree, by the rules for a claim.
import { newlySkipped, originalsAt } from "../../checks/tampering/protection.ts";
import { Refusal } from "../../core/input/refusal.ts";
import type { CheckResult } from "../../core/journal/check.ts";
import type { LoopRecord } from "../../core/journal/record.ts";
import { pathsOf } from "../../core/journal/snapshot.ts";
import {
  failureNames,
  inBoth,
  isReadInFull,
  namesIn,
  newFailures,
  resultOf,
  unrunNote,
} from "../../core/rules/by-name.ts";
import { oneLine, someOf } from "../../text/text.ts";
import { type AgentsWork, onOriginalYardstick, shown, suppressed, workOf } from "../../tree/disputes.ts";
import { withOverlay } from "../../tree/overlay.ts";
import { runOn } from "../../tree/run-on.ts";
import { allFrom } from "../../tree/tree.ts";
import { type Caller, INTERRUPTED, commandsToPass, runIn } from "../commands.ts";
import type { Held } from "../open.ts";
import { withFilesOf } from "../show.ts";

export interface MergeRuling {
  /** These hold the work up. */
  failures: CheckResult[];
  /** These fail, and do not. */
  excused: CheckResult[];
  /** The checks that fail without the loop's work too. */
  usersResults: CheckResult[];
  /** Sentences on what else fails, and on what is disputed. */
  remarks: string[];
}

/** Git's trees. */
interface Sides {
  files: string;
  /** The same without the loop's work. */
  users: string;
  /** Those are not the files that the loop worked on. */
  hasMoved: boolean;
  /** Some of the user's own that the loop had are left out. */
  isPartial: boolean;
}

const FURTHER = "with the failed tests skipped";

type Run = (command: string, how?: string) => Promise<CheckResult>;

/** Call it while the worktree shows `files`. */
export async function judgeOutgoing(held: Held, caller: Caller, sides: Sides): Promise<MergeRuling> {
  const { tree, worktree } = held;
  const { record } = tree.journal;
  const { job } = record;
  const commands = commandsToPass(record);
  const verdict: MergeRuling = { failures: [], excused: [], usersResults: [], remarks: [] };
  if (commands.length === 0) return verdict;
  const run: Run = async (command, how) => {
    const result = await runIn(worktree, command, job, caller, how);
    if (result.ending === "aborted") throw new Error(INTERRUPTED);
    return result;
  };
  const work = await workIn(held, sides);
  const firstRuns: CheckResult[] = [];
  for (const command of commands) firstRuns.push(await run(command));
  const mayStayRed = ({ command }: CheckResult) =>
    caller.unfinished && command === job.settings.until && !job.settings.checks.includes(command);
  const suspects = firstRuns.filter(
    (result) => !result.passed && !mayStayRed(result) && mayBeUsers(record, result, sides),
  );
  const usersRuns = suspects.length > 0 ? await withoutWork(held, work, suspects, run) : [];
  verdict.usersResults = usersRuns.filter(({ passed }) => !passed);

  const results = firstRuns.filter(({ passed }) => passed);
  for (const red of firstRuns.filter(({ passed }) => !passed)) {
    const { result, remark } = mayStayRed(red)
      ? { result: red, remark: `${shown(red.command)} is not reached: ${whatFails(red)}` }
      : await weigh(held, red, resultOf(usersRuns, red.command), run);
    if (remark) verdict.remarks.push(remark);
    (remark ? results : verdict.failures).push(result);
    if (remark && !result.passed) verdict.excused.push(result);
  }
  if (verdict.failures.length > 0) return verdict;
  verdict.remarks.push(...unrunNote(verdict.excused.filter((result) => !mayStayRed(result))));
  const disputes = await disputesIn(held, work, results.filter(isReadInFull), sides, run);
  return { ...verdict, remarks: [...verdict.remarks, ...disputes.map((text) => `Disputed: ${text}`)] };
}

/** An old failure holds nothing up only if the loop has seen what lies behind it. */
export function refuseUnseen({ failures, excused, remarks }: MergeRuling, { unfinished }: Caller): void {
  if (failures.length === 0 && unrunNote(excused).length > 0 && !unfinished)
    throw new Refusal([...remarks, "Mend that failure first, or add --unfinished."].join("\n"));
}

/** Whether something fails in `verdict` that does not in `other`, which holds nothing up. */
export function isWorse(verdict: MergeRuling, other: MergeRuling): boolean {
  const failsMore = (result: CheckResult) => {
    const its = resultOf(other.excused, result.command);
    return !its || newFailures(its, result) !== undefined;
  };
  return verdict.failures.length > 0 || verdict.excused.some(failsMore);
}

async function workIn(held: Held, { files, users }: Sides): Promise<AgentsWork> {
  const { tree } = held;
  const now = await tree.snapshot();
  const original = await withFilesOf(held, now, files, users);
  return workOf(tree, now, allFrom(original, await tree.pathsBetween(original, now)));
}

const whatFails = (result: CheckResult) =>
  isReadInFull(result) ? oneLine(someOf(failureNames(result)), 600) : result.headline;

function mayBeUsers({ job, firstStanding, standing }: LoopRecord, result: CheckResult, { isPartial }: Sides): boolean {
  // Nothing tells an old failure from the work's need of what is left out.
  if (isPartial && !isReadInFull(result) && resultOf(standing.checks, result.command)?.passed) return false;
  if (job.settings.checks.includes(result.command)) return true;
  // An `--until` or a task's own command is meant to fail without the work, so only a test that is none of the job counts.
  const atStart = new Set(firstStanding?.checks.flatMap(failureNames));
  return isReadInFull(result) && !failureNames(result).some((name) => atStart.has(name));
}

/** Runs those checks on the user's files. It gives no result if these cannot all be put in place, or set up. */
async function withoutWork({ tree }: Held, { original, changes }: AgentsWork, suspects: CheckResult[], run: Run) {
  const { setup } = tree.journal.record.job.settings;
  const how = "without the loop's work";
  async function runThere(notLaid: string[]): Promise<CheckResult[]> {
    if (notLaid.length > 0 || (setup && (await run(setup, how)).exitCode !== 0)) return [];
    const results: CheckResult[] = [];
    for (const { command } of suspects) results.push(await run(command, how));
    return results;
  }
  const laid = allFrom(original, pathsOf(changes));
  const results: CheckResult[] = [];
  for (const first of await withOverlay(tree, laid, runThere, { isDetached: true }))
    results.push(
      await runOn(tree, first, { run: () => run(first.command, `${how}, ${FURTHER}`), laid, isDetached: true }),
    );
  if (setup) await run(setup);
  return results;
}

/** With a `remark`, the red check does not hold the work up. */
async function weigh(
  { tree }: Held,
  red: CheckResult,
  users: CheckResult | undefined,
  run: Run,
): Promise<{ result: CheckResult; remark?: string }> {
  const { command } = red;
  const alsoFails = (run: CheckResult) => `${shown(command)} fails without the loop's work too: ${whatFails(run)}`;
  if (!users) return { result: red };
  if (!isReadInFull(users))
    return { result: red, remark: failsAlike(tree.journal.record, users, red) ? alsoFails(red) : undefined };
  const inFull = (stopped: CheckResult) =>
    runOn(tree, stopped, { run: () => run(command, FURTHER), before: users, isDetached: true });
  const result = await inFull(red);
  const first = newFailures(users, result);
  if (!first) return { result, remark: alsoFails(result) };
  if (first.unreadable || first.unloaded.length > 0) return { result };

  const again = await inFull(await run(command, "again, in case a test is flaky"));
  const steady = inBoth(first, newFailures(users, again));
  if (steady) return { result: { ...again, headline: oneLine(someOf(namesIn(steady)), 200) || again.headline } };
  const flaky = `${shown(command)} is flaky: ${oneLine(someOf(namesIn(first)), 400)} failed in only one of two runs.`;
  return { result: again, remark: again.passed ? flaky : `${flaky} It still fails: ${whatFails(again)}` };
}

/** With no names to go by. Where the loop had turned the check green, it must be the very same failure. */
function failsAlike({ firstStanding, standing }: LoopRecord, users: CheckResult, merged: CheckResult): boolean {
  if (isReadInFull(merged) || users.ending !== merged.ending || users.exitCode !== merged.exitCode) return false;
  const [atStart, atEnd] = [firstStanding, standing].map((at) => resultOf(at?.checks, merged.command)?.passed);
  return Boolean(atStart) || !atEnd || users.signature === merged.signature;
}

async function disputesIn({ tree }: Held, work: AgentsWork, results: CheckResult[], { hasMoved }: Sides, run: Run) {
  const { firstStanding, judging } = tree.journal.record;
  // Whoever has changed the tests since the start may have removed some.
  const isCountKnown = !hasMoved && judging.baselines.length === 1;
  const { disputes } = await onOriginalYardstick(tree, work, results, {
    run: (command) => run(command, "with your version of the tests"),
    testsBefore: (command) => (isCountKnown ? resultOf(firstStanding?.checks, command)?.testsRun : undefined),
    isDetached: true,
  });
  for (const result of results) if (result.passed) disputes.push(...(await suppressed(tree, work, result)));
  const skipped = await newlySkipped(tree.workspace, tree.rules, originalsAt(work.original), work.now);
  return [
    ...disputes.map(({ text }) => text),
    ...skipped.map(({ path, line }) => `A test in ${tree.inProject(path)} is now skipped: ${oneLine(line, 120)}`),
  ];
}
