import type { QaLayer } from "../project/qa.ts";
import type { CheckResult } from "./check.ts";
import type { Iteration, Spending, StandIn, Standing, TaskName, TaskTally } from "./iteration.ts";
import type { Job } from "./job.ts";
import type { Judgement } from "./judgement.ts";
import type { Originals } from "./originals.ts";
import type { Ending } from "./outcome.ts";
import type { Position } from "./position.ts";
import type { Overlay, Review } from "./review.ts";
import type { Save } from "./save.ts";
import type { Settings } from "./settings.ts";
import type { SnapshotId } from "./snapshot.ts";

export const JOURNAL_VERSION = 1;

/** The user's branch has been brought into the worktree, and the result is not fit to land. */
export interface MergeFailure {
  conflicts: string[];
  /** The commands that failed. */
  failing: string[];
  /** The runs that fail on the user's branch too. What fails there need not be mended. */
  usersResults?: CheckResult[];
}

export interface WorktreeEnd {
  /** "removed": by someone else, who left the branch. */
  how: "merged" | "discarded" | "removed";
  /** The branch's last. */
  commit?: string;
}

/** Names that the summary keeps, in one line for each label. */
export interface Listed {
  label: string;
  names: string[];
  /** The setting that is the remedy. Once that is changed, the names go. */
  until?: keyof Settings;
}

/** One line of the journal, less its time. docs/file-formats.md describes them. */
export type LoopEvent =
  | { type: "start"; version: number; id: string; job: Job; runId: number; canUndo: boolean }
  // `cap`, here and at a baseline, is the new cap on iterations, where the user has given the loop more to do.
  // `capAhead` is the one that the first baseline is expected to set.
  | { type: "resume"; cap?: number; capAhead?: number }
  | { type: "settings"; settings: Partial<Settings> }
  | { type: "plan"; prompt: string; browser?: QaLayer }
  // The task list has moved, or its tag is now known.
  | { type: "list"; file: string; tag?: string }
  // `edited` are the first of the files that the user has changed since the loop last ran.
  | { type: "baseline"; snapshot: SnapshotId; standing: Standing; userPaths: string[]; edited?: string[]; cap?: number }
  | { type: "protection"; baseline: Originals }
  // `was` is the key that the task had before the agent reworded it. `ownBefore`: its own command, before any work.
  | { type: "task-start"; task: TaskName; was?: string; redChecks: string[]; ownBefore?: CheckResult }
  | { type: "task-failed"; task: TaskName; reason: string; stored: boolean; tasks: TaskTally }
  // A worker's `number` is a guess, since iterations are numbered as they end. `landing`: a worker's files are put in place.
  | {
      type: "iteration-start";
      number: number;
      before: SnapshotId;
      position?: Position;
      landing?: boolean;
      /** The number of the last note that there was when its message was written. */
      notes?: number;
      followsUp?: number;
    }
  | { type: "run-end"; snapshot: SnapshotId; position?: Position }
  // `onOtherBranch`: on one that already existed.
  | { type: "checkout"; position: Position; onOtherBranch: boolean }
  // `paths` are those of the user's changes that the agent had changed too. `tests`: the user changed a test.
  | { type: "adopted"; paths: string[]; tests: boolean }
  | ({ type: "overlay" } & Overlay)
  | { type: "overlay-end" }
  // `again`: the same files were claimed once more, and the earlier verdict stands.
  | { type: "review"; review: Review; again?: boolean }
  | { type: "picked"; number: number; reason: string }
  | { type: "commit"; commit: string; added: string[] }
  // All the work in a worktree is on its branch, with the files as in `snapshot`. `commit` is set if that took one.
  // `withheld` is the work that no commit may hold, since it is in private files of the user's or has their content.
  | { type: "branch-saved"; snapshot: SnapshotId; commit?: string; withheld?: string[] }
  | ({ type: "merge-failed" } & MergeFailure)
  | ({ type: "worktree-end" } & WorktreeEnd)
  | { type: "commit-refused"; reason: string; log?: string }
  | ({ type: "usage"; iteration?: number; review?: boolean } & Spending)
  | { type: "blocked-call"; rule: string; subject: string }
  | { type: "transcript"; file: string; review?: boolean }
  // `until` is set for a stated reset, and `shown` is that time on the user's clock. `files`: as the agent left them.
  | {
      type: "wait";
      ms: number;
      cause: string;
      /** It counts towards `--max-limit-wait`. */
      isLimit?: boolean;
      until?: string;
      shown?: string;
      files?: { snapshot: SnapshotId; position?: Position };
    }
  | { type: "try-now" }
  // `disturbed`: the user changed the checkout meanwhile.
  | { type: "wait-end"; ms: number; stated: boolean; isLimit?: boolean; disturbed: boolean }
  | { type: "iteration-dropped"; agentsPaths: string[] }
  | { type: "limit"; model: string; until: string; shown: string; cause: string }
  | { type: "model"; model: string; standIn?: StandIn }
  // `snapshot`: the loop's own files after a worker's iteration, whether or not that landed.
  | { type: "iteration"; iteration: Iteration; snapshot?: SnapshotId }
  | {
      type: "winner";
      number: number;
      snapshot: SnapshotId;
      position?: Position;
      found?: Position;
      judgement?: Judgement;
    }
  | { type: "saved"; save: Save }
  // After an undo or restore. `reopened` are the keys of accepted tasks that are no longer done.
  // `snapshot`: the files once the list says so.
  | { type: "tasks-moved"; tasks: TaskTally; reopened: string[]; snapshot?: SnapshotId }
  | { type: "reset"; runId: number; error: string; byHand: boolean }
  // `typed`: said to the agent during a run. `reopens`: its task was done.
  | { type: "note"; text: string; task?: TaskName; question?: string; typed?: boolean; reopens?: boolean }
  | { type: "note-dropped"; text: string; task?: TaskName }
  | { type: "task-skipped"; task: TaskName }
  // `id` is the one that the user was told.
  | { type: "task-added"; text: string; id?: TaskName["id"] }
  // The list holds the tasks that were `added`, and those of the user's own copy that have the keys `taken`.
  | { type: "tasks-listed"; added: { text: string; task?: TaskName }[]; taken: string[] }
  // Parked, skipped or left to the workers while in hand. `save` holds its changes.
  | { type: "task-set-aside"; task: TaskName; save?: string }
  | { type: "strikes-cleared" }
  | { type: "notes-cleared" }
  | { type: "pause" }
  | { type: "unpause" }
  | { type: "warning"; text: string; listed?: Listed }
  | { type: "end"; ending: Ending };

/**
 * `at` is an ISO time. `outside` marks a line that the running loop did not write, such as an undo's, and `worker` one
 * that is about a worker and its worktree. `letter` names the file in the inbox that it came from.
 */
export type JournalEntry = LoopEvent & { at: string; outside?: true; worker?: number; letter?: string };
