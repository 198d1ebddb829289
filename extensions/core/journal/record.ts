import type { Iteration, JournalEntry, LoopEvent, Save, Standing, TaskName, Usage } from "./events.ts";
import { type Job, type ModeName, modeOf } from "./job.ts";
import { type Judging, applyToJudging, startJudging } from "./judging.ts";
import type { Originals } from "./originals.ts";
import type { Ending } from "./outcome.ts";
import { type Position, type Positions, isSamePosition } from "./position.ts";
import { type ProviderState, applyToProvider, startProvider } from "./provider.ts";
import type { SnapshotId } from "./snapshot.ts";
import { type Talk, applyToTalk, notesFor, startTalk } from "./talk.ts";

export const STRIKES_TO_RESET = 3;

/** The files and, in git, the repository at one moment. */
export interface Look {
  snapshot: SnapshotId;
  position?: Position;
}

export interface TaskInHand extends TaskName {
  firstIteration: number;
  /** The checks that failed when it began. */
  redChecks: string[];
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
  /** An iteration that has begun and not ended; after a crash it stays so. */
  open?: {
    number: number;
    before: SnapshotId;
    position?: Position;
    runEnd?: Look;
    /** What the agent had left when a wait began. All that has changed since is the user's. */
    waitedAt?: Look;
  } & Usage;
  /** What the agent changed in an iteration that was dropped, until a baseline has taken that in. */
  droppedPaths?: string[];
  provider: ProviderState;
  /** The last iteration, unless a baseline or a failed task has come after it. */
  latest?: Iteration;
  /** How the files that are in place stand. */
  standing: Standing;
  /** `standing` says nothing yet of the files in place: no baseline was taken since the start, an ending or an undo. */
  awaitsBaseline?: boolean;
  /** The checkout has landed on another branch since the last baseline. */
  landed?: boolean;
  /** As of the last time that its branch, or the list of branches, changed. */
  checkout?: Position;
  /** The new files that `--commit` has added. */
  committed: string[];
  /** Unless a later commit went through. */
  refusedCommit?: { reason: string; log?: string };
  firstStanding?: Standing;
  /** The files as the loop last left them. */
  snapshot?: SnapshotId;
  originals?: Originals;
  judging: Judging;
  /** The user's own uncommitted files, which `--commit` leaves out. */
  userPaths: string[];
  /** Every path that has been among them; an undo may bring that work back. */
  everUserPaths: Set<string>;
  timesPutBack: Map<string, number>;
  task?: TaskInHand;
  failedTasks: (TaskName & { reason: string; stored: boolean })[];
  runId: number;
  /** The last hard reset. */
  reset?: { beforeIteration: number; error: string; byHand: boolean };
  /** Strikes in a row that can end the loop. Unset unless there has been a reset with no progress since. */
  strikesSinceReset?: number;
  winner?: number;
  /** Around putting the winner in place. */
  winnerPositions?: Positions;
  saves: Save[];
  /** Files were moved by hand since the loop last ran. */
  undone?: boolean;
  /** The paths that were moved by hand since the last iteration. */
  takenBack?: string[];
  /** Those that the user has edited since the last iteration. */
  edited?: string[];
  /** How many iterations there were when files were last moved by hand. */
  iterationsAtUndo?: number;
  talk: Talk;
  blockedCalls: number;
  warnings: string[];
  ending?: Ending;
}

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
    judging: startJudging(),
    provider: startProvider(),
    committed: [],
    userPaths: [],
    everUserPaths: new Set(),
    timesPutBack: new Map(),
    failedTasks: [],
    saves: [],
    talk: startTalk(),
    warnings: [],
  };
}

/** An undo makes a finished loop unfinished again. */
export function isUnfinished(record: LoopRecord): boolean {
  const outcome = record.ending?.outcome;
  return (outcome !== "complete" && outcome !== "finished") || record.undone === true;
}

export function isStuck(record: LoopRecord): boolean {
  return (record.strikesSinceReset ?? 0) >= STRIKES_TO_RESET;
}

export function elapsedMs(record: LoopRecord, now: number): number {
  return record.elapsedMs + (record.clockAt === undefined ? 0 : Math.max(0, now - record.clockAt));
}

function advanceClock(record: LoopRecord, entry: JournalEntry): void {
  // An undo may come days after a crash that left the clock running.
  if (entry.outside || (entry.type === "saved" && entry.save.byHand)) return;
  const at = Date.parse(entry.at);
  if (entry.type !== "resume") record.elapsedMs = elapsedMs(record, at);
  if (entry.type === "pause" || entry.type === "end") record.clockAt = undefined;
  else if (entry.type === "resume" || entry.type === "unpause" || record.clockAt !== undefined) record.clockAt = at;
}

/** Brings the record up to date with one more entry. */
export function applyEntry(record: LoopRecord, entry: JournalEntry): void {
  advanceClock(record, entry);
  applyToJudging(record.judging, entry, record.iterations.length, notesFor(record.talk, record.task));
  applyToTalk(record.talk, entry);
  applyToProvider(record.provider, entry);
  switch (entry.type) {
    case "start":
      Object.assign(record, startRecord(entry));
      break;
    case "resume":
      applyResume(record);
      break;
    case "settings":
      record.job = { ...record.job, settings: { ...record.job.settings, ...entry.settings } };
      break;
    case "plan": {
      const plan = record.job.plan && { ...record.job.plan, browser: entry.browser };
      record.job = { ...record.job, prompt: { text: entry.prompt }, plan };
      break;
    }
    case "list": {
      const { tasksFile = entry.file, formerTasksFiles = [], tasksTag } = record.job;
      const former = [tasksFile, ...formerTasksFiles].filter((file) => file !== entry.file);
      record.job = { ...record.job, tasksFile: entry.file, formerTasksFiles: former, tasksTag: entry.tag ?? tasksTag };
      break;
    }
    case "baseline": {
      const { standing, snapshot, userPaths } = entry;
      Object.assign(record, { standing, snapshot, userPaths, latest: undefined, awaitsBaseline: false, landed: false });
      for (const path of userPaths) record.everUserPaths.add(path);
      if (entry.edited) record.edited = [...new Set([...(record.edited ?? []), ...entry.edited])];
      record.firstStanding ??= standing;
      record.droppedPaths = undefined;
      break;
    }
    case "protection":
      record.originals = entry.baseline;
      break;
    case "task-start": {
      const current = record.task?.key === (entry.was ?? entry.task.key) ? record.task : undefined;
      const firstIteration = current?.firstIteration ?? record.iterations.length + 1;
      // A task that takes another's place is not failed for that one's strikes.
      if (record.task && !current) record.strikesSinceReset = undefined;
      record.task = { ...entry.task, firstIteration, redChecks: entry.redChecks };
      break;
    }
    case "task-failed":
      record.failedTasks.push({ ...entry.task, reason: entry.reason, stored: entry.stored });
      Object.assign(record, { task: undefined, latest: undefined, strikesSinceReset: undefined });
      record.standing = { ...record.standing, tasks: entry.tasks };
      break;
    case "iteration-start":
      record.open = { number: entry.number, before: entry.before, position: entry.position, tokens: 0, costUsd: 0 };
      break;
    case "run-end":
      if (record.open) record.open.runEnd = entry;
      break;
    case "wait":
      if (record.open) record.open.waitedAt = entry.files;
      break;
    case "wait-end":
      if (record.open && !entry.disturbed) record.open.waitedAt = undefined;
      break;
    case "iteration-dropped":
      Object.assign(record, { open: undefined, awaitsBaseline: true, droppedPaths: entry.agentsPaths });
      break;
    case "checkout":
      record.checkout = entry.position;
      record.landed ||= entry.landed;
      break;
    case "commit":
      Object.assign(record, { committed: record.committed.concat(entry.added), refusedCommit: undefined });
      break;
    case "commit-refused":
      record.refusedCommit = entry;
      break;
    case "usage":
      record.modelCalls++;
      for (const total of [record, record.open, entry.review && (record.reviewUsage ??= { tokens: 0, costUsd: 0 })]) {
        if (!total) continue;
        // One NaN from a provider would keep the budget from ever running out.
        total.tokens += entry.tokens || 0;
        total.costUsd += entry.costUsd || 0;
      }
      break;
    case "blocked-call":
      record.blockedCalls++;
      break;
    case "iteration":
      applyIteration(record, entry.iteration);
      break;
    case "winner":
      record.winner = entry.number;
      record.winnerPositions = { before: entry.found ?? foundByOldWinner(record, entry), after: entry.position };
      record.snapshot = entry.snapshot;
      record.standing = record.iterations[entry.number - 1] ?? record.standing;
      break;
    case "saved":
      record.saves.push(entry.save);
      if (!entry.save.byHand) break;
      Object.assign(record, { undone: true, awaitsBaseline: true, iterationsAtUndo: record.iterations.length });
      record.takenBack = [...new Set([...(record.takenBack ?? []), ...entry.save.paths])];
      break;
    case "reset":
      Object.assign(record, { runId: entry.runId, strikesSinceReset: 0 });
      record.reset = { beforeIteration: record.iterations.length + 1, error: entry.error, byHand: entry.byHand };
      break;
    case "task-set-aside":
      Object.assign(record, { task: undefined, latest: undefined, strikesSinceReset: undefined });
      break;
    case "pause":
      record.paused = true;
      break;
    case "unpause":
      Object.assign(record, { paused: false, undone: false });
      break;
    case "warning":
      record.warnings.push(entry.text);
      break;
    case "end":
      Object.assign(record, { ending: entry.ending, open: undefined, paused: false });
      break;
  }
}

/** The record as it would be after these events. The one given stays as it is. */
export function withEntries(record: LoopRecord, events: readonly LoopEvent[], now: Date): LoopRecord {
  const copy = structuredClone(record);
  for (const event of events) applyEntry(copy, { ...event, at: now.toISOString() });
  return copy;
}

/** Release 0.1.0 did not note it. It had moved branch and index only if they ended up as the attempt had left them. */
function foundByOldWinner({ iterations }: LoopRecord, { number, position }: { number: number; position?: Position }) {
  const { before, after } = iterations[number - 1]?.positions ?? {};
  return after && position && isSamePosition(after, position) ? before : position;
}

function applyResume(record: LoopRecord): void {
  record.awaitsBaseline ||= Boolean(record.ending ?? record.open);
  // Strikes outlast a stop or a crash, but a loop that ended stuck gets a new ladder.
  if (record.ending && isStuck(record)) record.strikesSinceReset = undefined;
  Object.assign(record, { ending: undefined, open: undefined, winner: undefined, paused: false, undone: false });
  record.timesPutBack.clear();
  record.failedTasks = record.failedTasks.filter((task) => task.stored);
}

function applyIteration(record: LoopRecord, iteration: Iteration): void {
  record.iterations.push(iteration);
  record.latest = iteration;
  record.takenBack = undefined;
  record.edited = undefined;
  if (iteration.usersPaths) record.userPaths = record.userPaths.concat(iteration.usersPaths);
  record.open = undefined;
  record.awaitsBaseline = false;
  if (!iteration.discarded) {
    record.snapshot = iteration.after;
    if (iteration.cutShort !== "interrupted") record.standing = iteration;
  }
  if (iteration.task?.verdict === "done") record.task = undefined;
  // Attempts know nothing of each other, so none of them has ignored a warning.
  if (record.mode !== "attempts") {
    for (const { path } of iteration.putBack) record.timesPutBack.set(path, (record.timesPutBack.get(path) ?? 0) + 1);
  }
  if (iteration.progress) record.strikesSinceReset = undefined;
  else if (iteration.strike && record.strikesSinceReset !== undefined) {
    // `count` is lower after an /unstrike.
    record.strikesSinceReset = iteration.strike.sameFailure
      ? 0
      : Math.min(record.strikesSinceReset + 1, iteration.strike.count);
  }
}
