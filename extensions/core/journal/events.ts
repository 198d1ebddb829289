import type { QaLayer, QaResult } from "../project/qa.ts";
import type { Task } from "../project/task.ts";
import type { CheckResult } from "./check.ts";
import type { Job, PlanSummary } from "./job.ts";
import type { Judgement } from "./judgement.ts";
import type { Originals } from "./originals.ts";
import type { Ending } from "./outcome.ts";
import type { Position, Positions } from "./position.ts";
import type { Dispute, Overlay, Review } from "./review.ts";
import type { Settings } from "./settings.ts";
import type { EnvMoves, FileChange, SnapshotId } from "./snapshot.ts";

export const JOURNAL_VERSION = 1;

export interface Usage {
  tokens: number;
  costUsd: number;
}

/** `uncounted` stands for a run of an agent program whose cost is not known, under a budget for cost. */
export type Spending = Usage & { uncounted?: true };

/** Why a model other than the loop's own is used: the setting that names it. */
export type StandIn = "fallback" | "escalate";

export type TaskName = Pick<Task, "key" | "id" | "title">;

export interface TaskTally {
  total: number;
  done: number;
  /** Those that the list itself marks so. */
  failed?: number;
  state: "open" | "done" | "blocked";
  /** Why no task can start. */
  reason?: string;
  /** Titles of tasks that are neither done nor to be picked. */
  passedOver: string[];
  /** The first of the tasks that cannot start, each with the ids that it waits for. */
  waiting?: (TaskName & { for: string[] })[];
}

export type GateName =
  | "parking"
  | "notes"
  | "checks"
  | "skips"
  | "merge"
  | "landing"
  | "score"
  | "plan"
  | "verification"
  | "siblings"
  | "contract"
  | "qa"
  | "yardstick"
  | "proof"
  | "review";

/** How the job stands, at a baseline or after an iteration. */
export interface Standing {
  /** Every `--check` and `--until`, or a plan's built-in check. */
  checks: CheckResult[];
  /** Whatever else stands in the way of completion, such as a newly skipped test. */
  objections: string[];
  /** The gates that raised them. */
  objectors?: GateName[];
  /** Why its passing checks verify nothing. Set only where the job or a task would be done. */
  disputes?: Dispute[];
  review?: Review;
  /** Set where the job or a task is accepted, or is sent back over a dispute. */
  judgement?: Judgement;
  score?: number;
  tasks?: TaskTally;
}

/** All that the gates found out about one state of the files. */
export interface Evidence extends Standing {
  qa?: QaResult;
  /** A task's own command. */
  verification?: CheckResult;
  /** The test commands that QA ran. */
  qaChecks?: CheckResult[];
  halt?: string;
}

export interface Strike {
  reason: string;
  /** A strike for the same failure climbs the ladder but never ends a loop. */
  sameFailure: boolean;
}

export interface TaskResult extends TaskName {
  /** "repeat": claimed with no change and nothing to verify it, so the next iteration must claim it again. */
  verdict: "open" | "refused" | "repeat" | "done";
  /** Why, when it was refused. */
  refusal?: string;
  /** Why the loop needs a person for it, though the agent has not asked. */
  question?: string;
  /** The status of its judgement is "verified". For programs that read the journal. */
  verified?: boolean;
  verification?: CheckResult;
}

/** How one iteration moved the files. */
export interface Step {
  number: number;
  before: SnapshotId;
  /** For a discarded trial, the files as they were tried. */
  after: SnapshotId;
  changes: FileChange[];
}

/** All that one run of the agent did to the tree, which is all that the loop may take back. */
export interface Footprint extends Step {
  /** Unset outside git. */
  positions?: Positions;
  /** The submodules and nested repositories that it changed, which no snapshot holds. */
  nested?: string[];
  /** Set when the user committed, staged or switched branch while its checks ran: the files that this made theirs. */
  usersPaths?: string[];
}

/** What the agent did and said, before any gate has seen it. */
export interface Work extends Footprint {
  /** It changed or committed something other than state files. */
  worked: boolean;
  /** Why the agent did not get to its closing words. "interrupted" also means that nothing was judged. */
  cutShort?: "timeout" | "overflow" | "capped" | "budget" | "interrupted" | "crashed";
  /** For a second round: the iteration whose work was accepted with no proof. */
  followsUp?: number;
  closingWords: string;
  claimed: boolean;
  /** The agent's reason for needing a person. */
  blocked?: string;
  /** What it wants the user to know. */
  concern?: string;
  /** A marker in its words that did not count. */
  ignoredMarker?: string;
  putBack: { path: string; reason: string }[];
  editedTests: string[];
  /** The tests that it changed back to the originals. */
  restoredTests?: string[];
  /** Why the loop itself needs one. */
  halt?: string;
  /** What the next iteration must hear besides failing checks. */
  feedback: string[];
}

/** The work once the gates have judged it and the mode has acted on that. */
export interface Settled extends Work, Standing {
  task?: TaskResult;
  qa?: QaResult;
  planned?: PlanSummary;
  /** Its files are not in place: a trial that was put back, or a worker's that did not land. */
  discarded?: boolean;
}

export interface IterationResult extends Settled {
  progress: boolean;
  /** `count` is how many strikes stood after it, those given by hand included. */
  strike?: Strike & { count: number };
  commit?: string;
}

export interface Iteration extends IterationResult, Usage {
  durationMs: number;
  /** The worker that did it, from 1. */
  worker?: number;
  /** That of its last run. Unset for another agent program. */
  model?: string;
  standIn?: StandIn;
}

/** The work that a file holds, in order: iterations by number, and anything else by a name, such as a save's id. */
export type Holders = (number | string)[];

/** The files, saved before some of them were put back. */
export interface Save {
  id: string;
  snapshot: SnapshotId;
  paths: string[];
  /** The files once they were put back. */
  after?: SnapshotId;
  /** Set when branch, index or stash went back too. */
  positions?: Required<Positions>;
  /** What that took away, in words. */
  taken?: string[];
  /** It made way for work that had been set aside. */
  forward?: boolean;
  /** The key of the task whose work this is. It has not landed, and comes back with the task's next iteration. */
  task?: string;
  /** What the iteration that never ended had done. */
  run?: Footprint;
  /** For an undo or a restore after a crash: the paths that the iteration which never ended had changed. */
  cutOffPaths?: string[];
  /** After an undo or a restore: whose work each file holds. */
  holders?: Record<string, Holders>;
  /** The ignored .env files that were put back too, or that changed. */
  env?: EnvMoves;
  /** The iteration that changed them. */
  iteration?: number;
  /**
   * "cut-off": nothing was put back, and these are the files from before an iteration that never ended.
   * "ignored": nothing was put back, and `env` has changed while the loop ran.
   */
  kind: "put-back" | "cut-off" | "ignored";
  /** For people to read. */
  why: string;
  byHand: boolean;
}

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
  // `edited` are the first of the files that the user has changed since the loop last ran.
  // The task list has moved, or its tag is now known.
  | { type: "list"; file: string; tag?: string }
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

/** What the loop is doing right now. It is shown, not stored. */
export type Phase = { since?: number } & (
  | { kind: "starting" | "paused" | "choosing" | "idle" }
  // With no `doing`, no agent runs: the loop is at its own work.
  | { kind: "working" | "reviewing"; doing?: string }
  | { kind: "checking"; command: string }
  | { kind: "waiting"; until: number; cause: string; shown?: string }
);
