// What each entry of the journal does to the record.
import { applyToBranch } from "./branch.ts";
import type { Iteration, JournalEntry, LoopEvent } from "./events.ts";
import { applyToJudging } from "./judging.ts";
import { type Position, isSamePosition } from "./position.ts";
import { applyToProvider } from "./provider.ts";
import { type LoopRecord, type WorkerState, elapsedMs, isStuck, startRecord } from "./record.ts";
import { applyToTalk, notesFor } from "./talk.ts";
import { asWorker } from "./workers.ts";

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
  if (entry.worker === undefined) applyEvent(record, entry);
  else asWorker(record, entry.worker, () => applyEvent(record, entry));
  applyAcrossWorkers(record, entry);
}

/** What a worker's entry means to the loop as a whole, and the loop's to every worker. */
function applyAcrossWorkers(record: LoopRecord, entry: JournalEntry): void {
  const own = record.workers.get(entry.worker ?? 0);
  const toAll = (change: Partial<WorkerState>) => record.workers.forEach((state) => Object.assign(state, change));
  if (entry.type === "resume" || entry.type === "end") toAll({ open: undefined, overlay: undefined, refusals: 0 });
  if (entry.type === "strikes-cleared") toAll({ taskStrike: undefined });
  if (!own) return;
  if (entry.type === "iteration") {
    const { iteration, snapshot } = entry;
    Object.assign(record, { open: undefined, task: undefined, latest: iteration, snapshot });
    own.taskStrike = iteration.strike ?? (iteration.progress ? undefined : own.taskStrike);
  }
  if (entry.type === "reset") own.taskStrike = undefined;
  if (entry.type === "task-failed" || entry.type === "task-set-aside") {
    record.latest = undefined;
    Object.assign(own, { taskStrike: undefined, reset: undefined });
  }
}

function applyEvent(record: LoopRecord, entry: JournalEntry): void {
  applyToJudging(record.judging, entry, record.iterations, notesFor(record.talk, record.task));
  applyToTalk(record.talk, entry);
  applyToBranch(record.branch, entry);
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
      Object.assign(record, {
        standing,
        snapshot,
        userPaths,
        latest: undefined,
        awaitsBaseline: false,
        onOtherBranch: false,
      });
      for (const path of userPaths) record.everUserPaths.add(path);
      if (entry.edited) record.edited = [...new Set([...(record.edited ?? []), ...entry.edited])];
      record.firstStanding ??= standing;
      const failing = standing.checks.flatMap(({ command, passed }) => (passed ? [] : command));
      record.baselines.push({ after: record.iterations.length, failing, edited: entry.edited ?? [] });
      Object.assign(record, { droppedPaths: undefined, movedTasks: undefined });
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
      const checksBefore = current?.checksBefore ?? record.standing.checks;
      record.task = {
        ...entry.task,
        firstIteration,
        redChecks: entry.redChecks,
        ownBefore: current?.ownBefore ?? entry.ownBefore,
        checksBefore,
      };
      break;
    }
    case "task-failed":
      record.failedTasks.push({ ...entry.task, reason: entry.reason, stored: entry.stored });
      Object.assign(record, { task: undefined, latest: undefined, strikesSinceReset: undefined });
      record.standing = { ...record.standing, tasks: entry.tasks };
      break;
    case "iteration-start": {
      const { number, before, position, followsUp } = entry;
      record.open = { number, before, position, followsUp, startedAt: Date.parse(entry.at), tokens: 0, costUsd: 0 };
      break;
    }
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
      record.onOtherBranch ||= entry.onOtherBranch;
      break;
    case "commit":
      record.committed = record.committed.concat(entry.added);
      // In a worktree the refused content is on the branch, where no later commit shows it to the hook.
      if (!record.job.worktree || entry.outside) record.refusedCommit = undefined;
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
      if (entry.judgement) record.standing.judgement = entry.judgement;
      break;
    case "saved":
      record.saves.push(entry.save);
      if (!entry.save.byHand) break;
      Object.assign(record, { undone: true, awaitsBaseline: true, iterationsAtUndo: record.iterations.length });
      record.takenBack = [...new Set([...(record.takenBack ?? []), ...entry.save.paths])];
      break;
    case "tasks-moved":
      Object.assign(record, { movedTasks: entry.tasks, reopened: entry.reopened });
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
      if (entry.listed) record.listed.push({ text: entry.text, ...entry.listed });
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
  if (record.open?.followsUp) record.task = undefined;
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
  if (iteration.followsUp) record.task = undefined;
  if (iteration.task?.verdict === "done") {
    record.task = undefined;
    record.reopened = record.reopened?.filter((key) => key !== iteration.task?.key);
  }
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
