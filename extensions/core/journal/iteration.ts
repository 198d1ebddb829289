// One iteration as the journal holds it, from the agent's run to its result.
import type { QaResult } from "../project/qa.ts";
import type { Task } from "../project/task.ts";
import type { CheckResult } from "./check.ts";
import type { PlanSummary } from "./job.ts";
import type { Judgement } from "./judgement.ts";
import type { Positions } from "./position.ts";
import type { Dispute, Review } from "./review.ts";
import type { FileChange, SnapshotId } from "./snapshot.ts";

export interface Usage {
  tokens: number;
  costUsd: number;
}

/** One NaN from a provider would keep the budget from ever running out. */
export function addUsage(total: Usage, { tokens, costUsd }: Usage): void {
  total.tokens += tokens || 0;
  total.costUsd += costUsd || 0;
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

/** Every command that ran for it. */
export const resultsIn = ({ checks = [], verification, qaChecks = [] }: Partial<Evidence>): CheckResult[] =>
  [checks, verification ?? [], qaChecks].flat();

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
