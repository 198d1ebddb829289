import type { BranchState } from "./branch.ts";
import type { CheckResult } from "./check.ts";
import type { JournalEntry, Listed } from "./events.ts";
import type { Iteration, StandIn, Standing, TaskName, TaskTally, Usage } from "./iteration.ts";
import type { Save } from "./save.ts";
import { type Job, type ModeName, modeOf } from "./job.ts";
import { type Judging, startJudging } from "./judging.ts";
import type { Originals } from "./originals.ts";
import { type Ending, isSuccess } from "./outcome.ts";
import { type Position, type Positions, isSamePosition } from "./position.ts";
import { type ProviderState, startProvider } from "./provider.ts";
import type { Overlay, Review } from "./review.ts";
import type { Run, Trail } from "./runs.ts";
import type { SnapshotId } from "./snapshot.ts";
import { type Talk, isWaiting, startTalk } from "./talk.ts";

export const STRIKES_TO_RESET = 3;

/** The files and, in git, the repository at one moment. */
export interface Look {
  snapshot: SnapshotId;
  position?: Position;
}

export function isSameLook(a: Look, b: Look): boolean {
  return a.snapshot === b.snapshot && (!a.position || !b.position || isSamePosition(a.position, b.position));
}

export interface TaskInHand extends TaskName {
  firstIteration: number;
  /** The checks that failed when it began. */
  redChecks: string[];
  /** Its own command, before any work. */
  ownBefore?: CheckResult;
  /** How all the checks stood then. */
  checksBefore: CheckResult[];
}

/** All that is known about one loop. It is derived from the journal and from nothing else. */
export interface LoopRecord extends Usage {
  id: string;
  job: Job;
  mode: ModeName;
  canUndo: boolean;
  startedAt: string;
  /** Time spent running, up to `clockAt`. Pauses and the time between a crash and a resume do not count. */
  elapsedMs: number;
  /** Unset while the clock stands still. */
  clockAt?: number;
  paused: boolean;
  modelCalls: number;
  /** The part of the totals that reviews took. */
  reviewUsage?: Usage;
  iterations: Iteration[];
  runs: Run[];
  trail: Trail;
  /** What the agent changed in an iteration that was dropped, until a baseline has taken that in. */
  droppedPaths?: string[];
  provider: ProviderState;
  /** How the files that are in place stand. */
  standing: Standing;
  /** `standing` says nothing yet of the files in place: no baseline was taken since the start, an ending or an undo. */
  awaitsBaseline?: boolean;
  /** The new files that `--commit` has added. */
  committed: string[];
  /** Unless a later commit went through. */
  refusedCommit?: { reason: string; log?: string };
  firstStanding?: Standing;
  /** The files as the loop last left them. */
  snapshot?: SnapshotId;
  judging: Judging;
  /** The user's own uncommitted files, which `--commit` leaves out. */
  userPaths: string[];
  /** Every path that has been among them; an undo may bring that work back. */
  everUserPaths: Set<string>;
  timesPutBack: Map<string, number>;
  /** For each key that a task got when the agent reworded it, the task's first. */
  rewordings: Map<string, string>;
  failedTasks: (TaskName & { reason: string; stored: boolean })[];
  runId: number;
  /** Lane 0, which works in the loop's own files. */
  main: LaneState;
  /** The other lanes, by their numbers. */
  workers: Map<number, LaneState>;
  winner?: number;
  /** Around putting the winner in place. */
  winnerPositions?: Positions;
  saves: Save[];
  /** Files were moved by hand since the loop last ran. */
  undone?: boolean;
  /** The paths that the user has edited since the last iteration. */
  edited?: string[];
  /** How the list stands after a move by hand, until the next baseline. */
  movedTasks?: TaskTally;
  /** The keys of the accepted tasks that it reopened. */
  reopened?: string[];
  /** How the list stood when the loop last read it, be that after work which did not stay. */
  lastTally?: TaskTally;
  /** The user has set the cap since the last iteration, with the work that is left in mind. */
  hasNewCap?: boolean;
  talk: Talk;
  branch: BranchState;
  blockedCalls: number;
  warnings: string[];
  /** What warnings have listed for the summary. */
  listed: (Listed & { text: string })[];
  ending?: Ending;
}

/** One line of work, with one iteration at a time. Lane 0 works in the loop's own files, and any other is a worker in a copy. */
export interface LaneState {
  number: number;
  /** An iteration that has begun and not ended; after a crash it stays so. */
  open?: {
    number: number;
    before: SnapshotId;
    position?: Position;
    followsUp?: number;
    notes?: number;
    startedAt: number;
    runEnd?: Look;
    /** What the agent had left when a wait began. All that has changed since is the user's. */
    waitedAt?: Look;
  } & Usage;
  /** The last iteration, unless a baseline or a failed task has come after it. */
  latest?: Iteration;
  task?: TaskInHand;
  /** The last hard reset. */
  reset?: { beforeIteration: number; error: string; byHand: boolean };
  /** Strikes in a row that can end the loop. Unset unless there has been a reset with no progress since. */
  strikesSinceReset?: number;
  /** The last strike on a worker's task, unless there has been progress or a reset since. */
  taskStrike?: Iteration["strike"];
  originals?: Originals;
  /** The checkout has gone to another branch since the last baseline. */
  onOtherBranch?: boolean;
  /** As of the last time that its branch, or the list of branches, changed. */
  checkout?: Position;
  /** The original tests, while they lie over the work. */
  overlay?: Overlay & { at: string };
  /** Of the job, or of the task in hand. `notes` are those that the reviewer saw. */
  reviews: (Review & { notes: string[] })[];
  /** Their `FAIL`s since the start or the last resume. */
  refusals: number;
  /** That of the latest run. */
  model?: string;
  standIn?: StandIn;
}

export const startLane = (number: number): LaneState => ({ number, reviews: [], refusals: 0 });

export function startRecord(entry: Extract<JournalEntry, { type: "start" }>): LoopRecord {
  const { id, job, canUndo, runId, at } = entry;
  return {
    id,
    job,
    mode: modeOf(job),
    canUndo,
    runId,
    startedAt: at,
    clockAt: Date.parse(at),
    elapsedMs: 0,
    paused: false,
    tokens: 0,
    costUsd: 0,
    modelCalls: 0,
    blockedCalls: 0,
    standing: { checks: [], objections: [] },
    awaitsBaseline: true,
    iterations: [],
    runs: [],
    trail: {},
    judging: startJudging(),
    provider: startProvider(),
    committed: [],
    userPaths: [],
    everUserPaths: new Set(),
    timesPutBack: new Map(),
    rewordings: new Map(),
    failedTasks: [],
    main: startLane(0),
    workers: new Map(),
    saves: [],
    talk: startTalk(id),
    branch: {},
    warnings: [],
    listed: [],
  };
}

/** An undo, a merge that fails, a note or an added task makes a finished loop unfinished again. */
export function isUnfinished(record: LoopRecord): boolean {
  if (record.branch.end ?? record.branch.failure) return !record.branch.end;
  return !isSuccess(record.ending) || record.undone === true || isWaiting(record.talk);
}

export function elapsedMs(record: LoopRecord, now: number): number {
  return record.elapsedMs + (record.clockAt === undefined ? 0 : Math.max(0, now - record.clockAt));
}
