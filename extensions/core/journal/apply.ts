// What each entry of the journal does to the record.
import { applyToLane } from "./apply-lane.ts";
import { applyToBranch } from "./branch.ts";
import type { JournalEntry, LoopEvent } from "./events.ts";
import { type Iteration, addUsage } from "./iteration.ts";
import { applyToJudging } from "./judging.ts";
import { laneOf, workersAtWork } from "./lanes.ts";
import { applyToProvider } from "./provider.ts";
import { type LoopRecord, elapsedMs, startRecord } from "./record.ts";
import { applyToRuns } from "./runs.ts";
import type { Settings } from "./settings.ts";
import { applyToTalk } from "./talk.ts";
import { foundByOldWinner } from "./upgrade.ts";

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
  applyToRuns(record, entry);
  const lane = laneOf(record, entry.worker);
  if (entry.type === "resume") record.awaitsBaseline ||= Boolean(record.ending ?? lane.open);
  applyToJudging(record.judging, entry, record.iterations.length);
  applyToProvider(record.provider, entry, lane);
  applyToTalk(record.talk, entry, lane.open);
  applyToLane(lane, entry, record);
  applyToBranch(record.branch, entry);
  applyToLoop(record, entry);
}

function applyToLoop(record: LoopRecord, entry: JournalEntry): void {
  if ((entry.type === "resume" || entry.type === "baseline") && entry.cap)
    changeSettings(record, { maxIterations: entry.cap });
  switch (entry.type) {
    case "start":
      Object.assign(record, startRecord(entry));
      break;
    case "resume":
      applyResume(record);
      break;
    case "settings":
      changeSettings(record, entry.settings);
      record.listed = record.listed.map((it) => (it.until && it.until in entry.settings ? { ...it, names: [] } : it));
      record.hasNewCap ||= "maxIterations" in entry.settings && !record.main.open && workersAtWork(record).length === 0;
      break;
    case "iteration-start":
      record.hasNewCap = false;
      break;
    case "note":
      record.failedTasks = record.failedTasks.filter(({ key }) => key !== entry.task?.key);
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
      Object.assign(record, { standing, snapshot, userPaths, awaitsBaseline: false });
      for (const path of userPaths) record.everUserPaths.add(path);
      if (entry.edited) record.edited = [...new Set([...(record.edited ?? []), ...entry.edited])];
      record.firstStanding ??= standing;
      record.lastTally = standing.tasks;
      Object.assign(record, { droppedPaths: undefined, movedTasks: undefined });
      break;
    }
    case "task-start":
      if (entry.was !== undefined) record.rewordings.set(entry.task.key, record.rewordings.get(entry.was) ?? entry.was);
      break;
    case "task-failed":
      record.failedTasks.push({ ...entry.task, reason: entry.reason, stored: entry.stored });
      record.standing = { ...record.standing, tasks: entry.tasks };
      record.lastTally = entry.tasks;
      break;
    case "iteration-dropped":
      Object.assign(record, { awaitsBaseline: true, droppedPaths: entry.agentsPaths });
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
      if (entry.uncounted) break;
      record.modelCalls++;
      addUsage(record, entry);
      if (entry.review) addUsage((record.reviewUsage ??= { tokens: 0, costUsd: 0 }), entry);
      break;
    case "blocked-call":
      record.blockedCalls++;
      break;
    case "iteration":
      applyIteration(record, entry.iteration);
      if (entry.worker) record.snapshot = entry.snapshot;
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
      if (entry.save.byHand) Object.assign(record, { undone: true, awaitsBaseline: true });
      break;
    case "tasks-moved":
      Object.assign(record, { movedTasks: entry.tasks, reopened: entry.reopened });
      break;
    case "reset":
      record.runId = entry.runId;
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
      Object.assign(record, { ending: entry.ending, paused: false, hasNewCap: false });
      break;
  }
}

/** The record as it would be after these events. The one given stays as it is. */
export function withEntries(record: LoopRecord, events: readonly LoopEvent[], now: Date): LoopRecord {
  const copy = structuredClone(record);
  for (const event of events) applyEntry(copy, { ...event, at: now.toISOString() });
  return copy;
}

function changeSettings(record: LoopRecord, changes: Partial<Settings>): void {
  record.job = { ...record.job, settings: { ...record.job.settings, ...changes } };
}

function applyResume(record: LoopRecord): void {
  Object.assign(record, { ending: undefined, winner: undefined, paused: false, undone: false });
  record.timesPutBack.clear();
  record.failedTasks = record.failedTasks.filter((task) => task.stored);
}

function applyIteration(record: LoopRecord, iteration: Iteration): void {
  record.iterations.push(iteration);
  record.lastTally = iteration.tasks;
  record.edited = undefined;
  if (iteration.usersPaths) record.userPaths = record.userPaths.concat(iteration.usersPaths);
  record.awaitsBaseline = false;
  if (!iteration.discarded) {
    record.snapshot = iteration.after;
    if (iteration.cutShort !== "interrupted") record.standing = iteration;
  }
  if (iteration.task?.verdict === "done")
    record.reopened = record.reopened?.filter((key) => key !== iteration.task?.key);
  // Attempts know nothing of each other, so none of them has ignored a warning.
  if (record.mode !== "attempts") {
    for (const { path } of iteration.putBack) record.timesPutBack.set(path, (record.timesPutBack.get(path) ?? 0) + 1);
  }
}
