// What the record says of one lane.
import type { Iteration, Standing } from "./iteration.ts";
import { hasWorkers } from "./job.ts";
import { type LaneState, type LoopRecord, STRIKES_TO_RESET, startLane } from "./record.ts";

/** The loop's record, and the lane that is asking. */
export interface LaneView {
  readonly record: LoopRecord;
  readonly lane: LaneState;
}

export const onMain = (record: LoopRecord): LaneView => ({ record, lane: record.main });

/** A worker enters the record when it is first asked for. */
export function laneOf({ main, workers }: LoopRecord, number = 0): LaneState {
  if (number === 0) return main;
  if (!workers.has(number)) workers.set(number, startLane(number));
  return workers.get(number)!;
}

export const isWorker = (lane: LaneState) => lane.number > 0;

/** It was found in a copy, and not in the loop's own files. */
export const isFromWorker = (standing: Standing) => "worker" in standing && standing.worker !== undefined;

/** For a worker, the job stands as its last iteration found it, unless that was on another task. */
export function standingOf({ record, lane }: LaneView): Standing {
  if (!isWorker(lane)) return record.standing;
  const { latest, task } = lane;
  const { checks, objections, tasks } = record.standing;
  const isOwn = latest && task && latest.task?.key === task.key && latest.checks.length + latest.objections.length > 0;
  return isOwn ? { ...latest, tasks } : { checks, objections, tasks };
}

/** A worker knows only its own. */
export function lastIteration({ record, lane }: LaneView): Iteration | undefined {
  return isWorker(lane) ? lane.latest : record.iterations.at(-1);
}

/** The finished iterations that worked on the task in hand. */
export function iterationsOnTask({ record, lane: { task } }: LaneView): Iteration[] {
  if (!task) return [];
  return record.iterations.slice(task.firstIteration - 1).filter((it) => !it.worker || it.task?.key === task.key);
}

export const isStuck = (lane: LaneState) => (lane.strikesSinceReset ?? 0) >= STRIKES_TO_RESET;

/** What a failed merge broke is mended in the loop's own files, one iteration at a time. */
export const usesWorkers = ({ job, branch }: LoopRecord) => hasWorkers(job.settings) && !branch.failure;

/** Those with an iteration under way, in order. */
export const workersAtWork = ({ workers }: LoopRecord) =>
  [...workers].filter(([, { open }]) => open).sort(([a], [b]) => a - b);
