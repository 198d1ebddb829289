// What is known of a task from before the loop took it in hand.
import type { Iteration } from "../../../core/journal/iteration.ts";
import { iterationsOnTask, onMain } from "../../../core/journal/lanes.ts";
import type { LoopRecord } from "../../../core/journal/record.ts";
import { keptIterations } from "../../../core/journal/runs.ts";
import { loopIds, readLoop } from "../../../state/journal.ts";
import { orUndefined } from "../../../system/errors.ts";
import type { Earlier } from "../../gates/proof.ts";
import { roundsBefore } from "../../gates/rounds.ts";
import type { Lane } from "../../lane.ts";
import { runsOnTask } from "./list.ts";

/** The loops just before this one that worked on the same list, the latest first. */
export function* earlierLoops({ journal: { home }, job, record }: Lane): Generator<LoopRecord, undefined> {
  const ids = loopIds(home);
  for (const id of ids.slice(0, ids.indexOf(record.id)).reverse()) {
    // An old journal that cannot be read must not keep new loops from running.
    const earlier = orUndefined(() => readLoop(home, id));
    if (!earlier || earlier.job.tasksFile !== job.tasksFile) return;
    yield earlier;
  }
}

/** Iterations whose work on the task in hand is still in place and unjudged: another task or a loop's end came between. */
export function earlierWork(lane: Lane): Iteration[] {
  const { failedTasks } = lane.record;
  const { task } = lane.state;
  if (!task) return [];
  const work = keptIterations(lane.record).filter((it) => it.number < task.firstIteration && it.task?.key === task.key);
  const wasSettled =
    failedTasks.some(({ key }) => key === task.key) || work.some((its) => its.task?.verdict === "done");
  if (wasSettled) return [];
  for (const earlier of earlierLoops(lane)) {
    if (earlier.main.task?.key !== task.key && earlier.iterations.length > 0) break;
    work.unshift(...iterationsOnTask(onMain(earlier)));
  }
  return work;
}

/** All the work on the task in hand that a claim adds to. A worker's claim holds all of its own. */
export function workOnTask(lane: Lane): Earlier {
  const { worker, record } = lane;
  const { task } = lane.state;
  // What a worker said counts, though its files did not land.
  const words = worker ? iterationsOnTask(lane.journal).map((said) => ({ ...said, changes: [] })) : [];
  return {
    runs: [...earlierWork(lane), ...roundsBefore(lane), ...runsOnTask(lane), ...words],
    first: worker || !task ? record.iterations.length + 1 : task.firstIteration,
  };
}
