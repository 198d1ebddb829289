// The part of a loop's record that is about its own worktree and branch.
import type { JournalEntry, MergeFailure, WorktreeEnd } from "./events.ts";
import { type Job, runsTrials } from "./job.ts";
import { isSuccess } from "./outcome.ts";
import type { SnapshotId } from "./snapshot.ts";

export interface BranchState {
  /** Unless the loop has run since. */
  saved?: { snapshot: SnapshotId; commit?: string };
  /** Until the loop completes again. `isSeen` once the agent has had an iteration on it. */
  failure?: MergeFailure & { isSeen?: boolean };
  /** The work that is on no branch, as of the last time that it was saved. */
  withheld?: string[];
  /** The commits that the user's pre-commit hook has passed. */
  vetted?: string[];
  end?: WorktreeEnd;
}

export function applyToBranch(branch: BranchState, entry: JournalEntry): void {
  switch (entry.type) {
    case "branch-saved":
      branch.saved = entry;
      branch.withheld = entry.withheld ?? branch.withheld;
      break;
    case "commit":
      (branch.vetted ??= []).push(entry.commit);
      break;
    case "baseline":
    case "iteration-start":
      branch.saved = undefined;
      break;
    case "merge-failed":
      branch.failure =
        entry.conflicts.length + entry.failing.length > 0
          ? { conflicts: entry.conflicts, failing: entry.failing, usersResults: entry.usersResults }
          : undefined;
      break;
    case "iteration":
      if (branch.failure && !entry.iteration.cutShort) branch.failure.isSeen = true;
      break;
    case "end":
      if (isSuccess(entry.ending)) branch.failure = undefined;
      break;
    case "worktree-end":
      branch.end = entry;
      break;
  }
}

/** The loop cannot read a list that is in conflict, and trials start from the files of the first start. */
export function mustMendByHand({ settings, tasksFile, prefix = "" }: Job, conflicts: readonly string[]): boolean {
  return runsTrials(settings) || conflicts.includes(`${prefix}${tasksFile}`);
}
