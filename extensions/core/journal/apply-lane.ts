// What each entry of the journal does to the lane that wrote it, and to the others.
import type { JournalEntry } from "./events.ts";
import { type Iteration, addUsage } from "./iteration.ts";
import { isStuck, isWorker } from "./lanes.ts";
import type { LaneState, LoopRecord } from "./record.ts";
import { notesFor } from "./talk.ts";

/** `record` is as it was before the entry, in all but its lanes. */
export function applyToLane(lane: LaneState, entry: JournalEntry, record: LoopRecord): void {
  const { open } = lane;
  switch (entry.type) {
    case "baseline":
      Object.assign(lane, { latest: undefined, onOtherBranch: false });
      break;
    case "protection":
      lane.originals = entry.baseline;
      break;
    case "checkout":
      lane.checkout = entry.position;
      lane.onOtherBranch ||= entry.onOtherBranch;
      break;
    case "model":
      Object.assign(lane, { model: entry.model, standIn: entry.standIn });
      break;
    case "task-start":
      startTask(lane, entry, record);
      break;
    case "task-failed":
    case "task-set-aside":
      Object.assign(lane, { task: undefined, latest: undefined, strikesSinceReset: undefined, taskStrike: undefined });
      if (isWorker(lane)) lane.reset = undefined;
      record.main.latest = undefined;
      break;
    case "iteration-start": {
      const { number, before, position, followsUp, notes } = entry;
      const startedAt = Date.parse(entry.at);
      lane.open = { number, before, position, followsUp, notes, startedAt, tokens: 0, costUsd: 0 };
      break;
    }
    case "usage":
      if (open) addUsage(open, entry);
      break;
    case "wait":
      if (open) open.waitedAt = entry.files;
      break;
    case "wait-end":
      if (open && !entry.disturbed) open.waitedAt = undefined;
      break;
    case "run-end":
      if (open) open.runEnd = entry;
      break;
    case "overlay":
    case "overlay-end":
      lane.overlay = entry.type === "overlay" ? entry : undefined;
      break;
    case "review":
      if (!entry.again) lane.reviews.push({ ...entry.review, notes: [...notesFor(record.talk, lane.task)] });
      lane.refusals += Number(entry.review.verdict === "FAIL");
      break;
    case "iteration":
      endIteration(lane, entry.iteration);
      // Lane 0 has landed it, if anything did, and goes on from it.
      if (isWorker(lane)) Object.assign(record.main, { open: undefined, task: undefined, latest: entry.iteration });
      break;
    case "iteration-dropped":
      lane.open = undefined;
      break;
    case "reset":
      lane.reset = { beforeIteration: record.iterations.length + 1, error: entry.error, byHand: entry.byHand };
      Object.assign(lane, { strikesSinceReset: 0, taskStrike: undefined });
      break;
    case "strikes-cleared":
      for (const worker of record.workers.values()) worker.taskStrike = undefined;
      break;
    case "resume":
      if (open?.followsUp) lane.task = undefined;
      // Strikes outlast a stop or a crash, but a loop that ended stuck gets a new ladder.
      if (record.ending && isStuck(lane)) lane.strikesSinceReset = undefined;
      lane.refusals = 0;
      cutOffAll(record);
      break;
    case "end":
      cutOffAll(record);
      break;
  }
}

function cutOffAll({ main, workers }: LoopRecord): void {
  main.open = undefined;
  for (const worker of workers.values()) Object.assign(worker, { open: undefined, overlay: undefined, refusals: 0 });
}

const forgetReviews = (lane: LaneState) => Object.assign(lane, { reviews: [], refusals: 0 });

function startTask(lane: LaneState, entry: Extract<JournalEntry, { type: "task-start" }>, record: LoopRecord): void {
  const current = lane.task?.key === (entry.was ?? entry.task.key) ? lane.task : undefined;
  // A task that takes another's place is not failed for that one's strikes.
  if (lane.task && !current) lane.strikesSinceReset = undefined;
  if (entry.was === undefined) forgetReviews(lane);
  lane.task = {
    ...entry.task,
    firstIteration: current?.firstIteration ?? record.iterations.length + 1,
    redChecks: entry.redChecks,
    ownBefore: current?.ownBefore ?? entry.ownBefore,
    checksBefore: current?.checksBefore ?? record.standing.checks,
  };
}

function endIteration(lane: LaneState, iteration: Iteration): void {
  const { task, followsUp, progress, strike } = iteration;
  Object.assign(lane, { open: undefined, latest: iteration });
  if (followsUp || task?.verdict === "done") lane.task = undefined;
  if (task?.verdict === "done") forgetReviews(lane);
  if (isWorker(lane)) lane.taskStrike = strike ?? (progress ? undefined : lane.taskStrike);
  if (progress) lane.strikesSinceReset = undefined;
  else if (strike && lane.strikesSinceReset !== undefined) {
    // `count` is lower after an /unstrike.
    lane.strikesSinceReset = strike.sameFailure ? 0 : Math.min(lane.strikesSinceReset + 1, strike.count);
  }
}
