import type { Iteration, Settled, TaskTally, Work } from "../../core/journal/iteration.ts";
import type { Ending } from "../../core/journal/outcome.ts";
import type { LaneState, LoopRecord } from "../../core/journal/record.ts";
import type { SnapshotId } from "../../core/journal/snapshot.ts";
import type { Task } from "../../core/project/task.ts";
import { asksAboutDispute } from "../../core/rules/asking.ts";
import type { CheckedFiles } from "../../core/rules/origin.ts";
import type { Timeline } from "../../history/timeline.ts";
import type { TaskList } from "../../tasks/task-list.ts";
import type { Candidate, Gate } from "../gates/gate.ts";
import type { Ruling } from "../gates/pipeline.ts";

/** For a resume: how the loop was left. */
export type Leftovers = Pick<LaneState, "open"> &
  Pick<LoopRecord, "winner" | "winnerPositions" | "ending"> &
  Pick<Timeline, "cutOff" | "died"> & {
    /** The user has given it more to do since. */
    hasMoreWork?: boolean;
  };

/** The files as the loop last knew them. A baseline takes what has changed since for the user's work. */
export interface Since {
  snapshot?: SnapshotId;
  /** Changed by an iteration that was cut off. */
  agentsPaths?: ReadonlySet<string>;
  /** `snapshot` is from before an iteration that never ended. */
  crashed?: boolean;
  /** States that the files may be in, and that need no new run of the checks. */
  checked?: readonly CheckedFiles[];
}

/** A candidate that an iteration left. */
export type Finished = Candidate & { readonly work: Work };

export const withWork = (candidate: Finished, change: Partial<Work>): Finished => ({
  ...candidate,
  work: { ...candidate.work, ...change },
});

/** One iteration's part of the job. */
export interface Assignment {
  task?: Task;
  list?: TaskList;
  /** For a second round: the iteration whose work was accepted with no proof. */
  followsUp?: Iteration;
  /** The number of the last note that there was when the message was written. */
  notes?: number;
  /** Changes of this task that were set aside. They come back as part of the run, since they are the agent's. */
  earlierWork?: { account: string; bringBack(): Promise<void> };
  /** Straight after the agent's run: mends what it did to files that are the mode's to keep. */
  mend?(): Promise<Pick<Work, "claimed" | "feedback">>;
  gates: Gate[];
  /** Acts on the ruling: keeps the work, sets it aside, or ticks a task. */
  settle(candidate: Finished, ruling: Ruling): Promise<Settled>;
  /** In place of `settle`, when a gate threw. */
  abandon?(candidate: Finished): Promise<void>;
}

/** One way to run a loop. Every method throws when git or the disk fails, which ends the loop as an error. */
export interface Mode {
  givesStrikes: boolean;
  /** Its iterations get a row in progress.txt. */
  logsProgress: boolean;
  /** Once, at the start or resume. On a resume, it says how the first baseline differs from the usual one. */
  open(left?: Leftovers): Promise<Since | undefined>;
  beforeBaseline?(since: Since): Promise<void>;
  /** Judge the files at a baseline that would end the loop, since the agent may have left them so. */
  closingGates?(): Promise<Gate[]>;
  tally?(): Promise<TaskTally>;
  /** Before each iteration: how the loop must end, if it cannot work in the tree as that is. */
  obstacle?(): Ending | undefined;
  /** For workers: the keys of the tasks that may be under way beside these. Unset where every iteration is the same. */
  startable?(underWay: readonly string[]): Promise<string[]>;
  /** The accepted work that is due for a second round, if any. */
  unproven?(): Promise<Iteration | undefined>;
  /** `task` is one of those keys. By default it is the next. With `unproven`, it is a second round on that. */
  assign(task?: string, unproven?: Iteration): Promise<Assignment>;
  /** Between iterations: sets aside a part of the job that cannot go on, so that the rest can. True if what is left has changed. */
  moveOn?(): Promise<boolean>;
  /** Once, whatever the ending. It may give a truer one. */
  close?(ending: Ending): Promise<Ending | undefined>;
}

/** The work and its ruling as one value. `lead` goes before all other feedback. */
export function judged(
  { work }: Finished,
  { evidence, findings, refusal, interrupted }: Ruling,
  lead?: string,
): Settled {
  const { checks, objections, objectors, score, qa, disputes, review, judgement } = evidence;
  return {
    ...work,
    ...{ checks, objections, objectors, score, qa, disputes, review },
    judgement: interrupted || (refusal && !asksAboutDispute(evidence)) ? undefined : judgement,
    halt: work.halt ?? evidence.halt,
    cutShort: interrupted ? "interrupted" : work.cutShort,
    feedback: [...(lead ? [lead] : []), ...work.feedback, ...findings],
  };
}
