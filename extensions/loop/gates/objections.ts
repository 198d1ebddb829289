// What stands in the way of completion, whatever the checks say.
import { newlySkipped } from "../../checks/tampering/protection.ts";
import type { CheckResult } from "../../core/journal/check.ts";
import { checkCommands } from "../../core/journal/job.ts";
import { iterationsOnTask } from "../../core/journal/lanes.ts";
import { isReadInFull, newFailures, resultOf } from "../../core/rules/by-name.ts";
import { hasConflictMarkers } from "../../git/commit/history.ts";
import { adviceOnSkip, adviceOnStranded, cannotLand, mendConflicts, mendMerge } from "../../prompt/feedback.ts";
import { strandedIn } from "../../tree/stranded.ts";
import type { Lane } from "../lane.ts";
import { type Gate, verdict } from "./gate.ts";

/** They follow the checks, in a baseline and in every mode that has checks. */
export const objectionGates = (lane: Lane): Gate[] => [skipsGate(lane), mergeGate(lane), landingGate(lane)];

const skipsGate = ({ tree }: Lane): Gate => ({
  name: "skips",
  when: "always",
  async judge({ originals, snapshot }) {
    const skipped = await newlySkipped(tree.workspace, tree.rules, originals, snapshot);
    const objections = skipped.map(({ path, line }) => adviceOnSkip(tree.inProject(path), line));
    return verdict(skipped.length > 0 && "a test was skipped.", { evidence: { objections } });
  },
});

/** After a `merge` that failed: its conflicts must be resolved, and what it broke must pass again. */
const mergeGate = (lane: Lane): Gate => ({
  name: "merge",
  when: "always",
  onlyIf: () => lane.record.branch.failure !== undefined,
  async judge({ snapshot, work }, soFar) {
    const { conflicts, failing, usersResults, isSeen } = lane.record.branch.failure!;
    // A deleted or binary file has no markers, so the agent hears of every conflict once.
    const open = work || isSeen ? await hasConflictMarkers(lane.tree.repo!.user, snapshot, conflicts) : conflicts;
    const checks: CheckResult[] = [];
    for (const command of failing)
      if (!checkCommands(lane.settings).includes(command)) checks.push(await lane.command(command));
    const isBroken = (result: CheckResult) => {
      const users = resultOf(usersResults, result.command);
      return users && isReadInFull(users) ? newFailures(users, result) !== undefined : !result.passed;
    };
    const isRed = [...soFar.checks, ...checks].some((result) => failing.includes(result.command) && isBroken(result));
    const objections =
      open.length > 0 ? [mendConflicts(open.map((path) => lane.tree.inProject(path)))] : isRed ? [mendMerge] : [];
    return verdict(objections.length > 0 && "the merge is not mended.", { evidence: { checks, objections } });
  },
});

/** In a worktree, work that `merge` could not bring to the user is not done. */
const landingGate = ({ tree, job, record, journal }: Lane): Gate => ({
  name: "landing",
  when: "always",
  onlyIf: () => job.worktree !== undefined,
  async judge({ snapshot, work }) {
    const earlier = record.mode === "tasks" ? iterationsOnTask(journal) : record.iterations;
    const runs = [...earlier.filter(({ discarded }) => !discarded), ...(work ? [work] : [])];
    const stranded = (await strandedIn(tree, snapshot, runs)).map((path) => tree.inProject(path));
    if (stranded.length === 0) return { status: "passed" };
    return verdict(cannotLand(stranded), { evidence: { objections: [adviceOnStranded(stranded)] } });
  },
});
