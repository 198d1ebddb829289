import type { CheckResult } from "../../core/journal/check.ts";
import { checkCommands } from "../../core/journal/job.ts";
import { isReadInFull, newFailures, resultOf } from "../../core/rules/by-name.ts";
import { hasConflictMarkers } from "../../git/commit/history.ts";
import { mendConflicts, mendMerge } from "../../prompt/feedback.ts";
import type { Lane } from "../lane.ts";
import { type Gate, verdict } from "./gate.ts";

/** After a `merge` that failed: its conflicts must be resolved, and what it broke must pass again. */
export const mergeGate = (lane: Lane): Gate => ({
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
