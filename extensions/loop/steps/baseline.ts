import { isInspected } from "../../checks/tampering/protection-rules.ts";
import { isYardstickName } from "../../checks/yardstick/overlay.ts";
import type { CheckResult } from "../../core/journal/check.ts";
import type { Look } from "../../core/journal/record.ts";
import { agentsRuns, movedByHand } from "../../core/journal/runs.ts";
import { type SnapshotId, pathsOf } from "../../core/journal/snapshot.ts";
import { capWithRoomFor, tasksGained } from "../../core/rules/more-work.ts";
import { uncommittedPaths } from "../../git/status.ts";
import { wholeCommand } from "../../text/text.ts";
import { commitToBranch } from "../../tree/branch.ts";
import { usersPathsSince } from "../../tree/whose-work.ts";
import { checksGate, scoreGate } from "../gates/checks.ts";
import { objectionGates } from "../gates/objections.ts";
import { passGates } from "../gates/pipeline.ts";
import { earlierQaGate } from "../gates/qa.ts";
import { besideWaitingTests } from "../gates/task-checks.ts";
import type { Lane } from "../lane.ts";
import type { Mode, Since } from "../modes/mode.ts";

const EDITS_KEPT = 100;
/** Keeps the loop from completing if the next baseline is cut off. */
const NOT_REVIEWED = "The files changed while the loop waited for the reviewer.";

/** Takes the files as they are now, at a start, a resume or the end of a pause, and finds out how the job stands. */
export async function takeBaseline(lane: Lane, mode: Mode, since: Since): Promise<void> {
  const { record, state, tree } = lane;
  // Asked before the loop writes anything, so that only the user's own work is on the list.
  const uncommitted =
    lane.settings.commit && !lane.job.worktree && tree.repo ? await uncommittedPaths(tree.repo) : undefined;
  await tree.outside(() => mode.beforeBaseline?.(since));
  const changed = await tree.adoptUsersChanges(since.snapshot, since.agentsPaths ?? new Set(record.droppedPaths));
  const usersOwn = await withoutUndone(lane, changed);
  noteAdopted(lane, usersOwn);
  // In the loop's own worktree, what the user changes belongs to the branch too.
  if (usersOwn.length > 0) await commitToBranch(tree, "Keep changes made by hand", (path) => usersOwn.includes(path));
  const theirs = new Set([...record.userPaths, ...usersOwn]);
  const allTheirs = record.firstStanding === undefined || state.onOtherBranch;
  const userPaths = (uncommitted ?? []).filter((path) => allTheirs || theirs.has(path));

  const start = await tree.look();
  const gates = [
    checksGate(lane, {
      known: await knownResults(lane, since, start.snapshot),
      weigh: (result, candidate) => besideWaitingTests(lane, result, candidate),
    }),
    ...objectionGates(lane),
    earlierQaGate(lane),
    scoreGate(lane),
  ];
  const candidate = { snapshot: start.snapshot, originals: tree.originals };
  if (record.iterations.length > 0 || record.saves.length > 0) gates.push(...((await mode.closingGates?.()) ?? []));
  const { evidence, interrupted, ending, disturbed } = await passGates(lane, gates, candidate);
  if (ending) lane.control.interrupt(ending);
  if (interrupted && !disturbed) return;
  if (!record.firstStanding) warnOfUnstartable(lane, evidence.checks);
  if (uncommitted) userPaths.push(...(await madeTheirsSince(lane, start)));
  const standing = { ...evidence, tasks: await mode.tally?.() };
  const edited = usersOwn.length > 0 ? usersOwn.slice(0, EDITS_KEPT) : undefined;
  const cap = state.onOtherBranch ? undefined : capWithRoomFor(record, tasksGained(record, standing.tasks));
  const { snapshot } = disturbed ? start : await tree.look();
  if (disturbed) standing.objections = [...standing.objections, NOT_REVIEWED];
  lane.journal.emit({ type: "baseline", snapshot, standing, userPaths, edited, cap });
  if (disturbed) await takeBaseline(lane, mode, { snapshot });
}

/** The checks need not run again on files that the loop has only put back. */
async function knownResults({ tree }: Lane, { checked = [] }: Since, now: SnapshotId) {
  for (const { snapshot, checks } of checked)
    if (tree.workIn(await tree.changes(snapshot, now)).length === 0) return checks;
  return undefined;
}

/** The uncommitted files that the user made theirs while the checks ran. On a branch that they switched to, that is all. */
async function madeTheirsSince({ state, tree }: Lane, start: Look): Promise<string[]> {
  const paths = await usersPathsSince(tree, start);
  if (!paths) return [];
  const switched = state.checkout?.home !== start.position?.home;
  return (await uncommittedPaths(tree.repo!)).filter((path) => switched || paths.includes(path));
}

/** The user's edits are part of the original yardstick from here on. */
function noteAdopted({ record, tree, journal }: Lane, paths: string[]): void {
  if (!record.firstStanding) return;
  const agents = new Set(agentsRuns(record.runs).flatMap(({ changes }) => pathsOf(changes)));
  const shared = paths.filter((path) => agents.has(path));
  const tests = paths.some((path) => isYardstickName(tree.rules, path) || isInspected(tree.rules, path));
  if (shared.length > 0 || tests) journal.emit({ type: "adopted", paths: shared, tests });
}

/** A file that is as some iteration found or left it was only undone or restored, and holds no new work of the user's. */
async function withoutUndone({ record, tree }: Lane, changed: string[]): Promise<string[]> {
  const moved = new Set(movedByHand(record)?.filter((path) => !record.everUserPaths.has(path)));
  const present = (await tree.look()).snapshot;
  let own = changed;
  for (const { before, after, changes } of record.iterations) {
    const suspects = new Set(pathsOf(changes).filter((path) => moved.has(path)));
    for (const snapshot of own.some((path) => suspects.has(path)) ? [before, after] : []) {
      const differing = new Set(await tree.pathsBetween(snapshot, present));
      own = own.filter((path) => !suspects.has(path) || differing.has(path));
    }
  }
  return own;
}

/** 126 and 127 are the shell's codes for that. It is no refusal, since the job may be to write the missing program. */
function warnOfUnstartable({ journal }: Lane, checks: readonly CheckResult[]): void {
  for (const { command, ending, exitCode, headline } of checks) {
    if (ending === "not-started" || exitCode === 126 || exitCode === 127)
      journal.warn(`The check ${wholeCommand(command)} cannot start: ${headline}`);
  }
}
