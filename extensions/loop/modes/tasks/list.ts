import type { Iteration, TaskName } from "../../../core/journal/events.ts";
import type { LoopRecord } from "../../../core/journal/record.ts";
import { type TaskView, viewTasks } from "../../../tasks/view.ts";
import type { Loop } from "../../loop.ts";

export const nameOf = ({ key, id, title }: TaskName): TaskName => ({ key, id, title });
export const listFile = (loop: Loop) => loop.job.tasksFile ?? "";

export function readTasks(loop: Loop): Promise<TaskView> {
  return viewTasks(loop.tree.project, listFile(loop), loop.record.failedTasks);
}

/** The finished iterations that worked on the task in hand. */
export function iterationsOnTask({ iterations, task }: LoopRecord): Iteration[] {
  return task ? iterations.slice(task.firstIteration - 1) : [];
}
