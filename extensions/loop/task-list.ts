import type { Iteration, TaskName } from "../core/journal/events.ts";
import type { LoopRecord } from "../core/journal/record.ts";
import { type TaskView, viewTasks } from "../tasks/view.ts";
import type { Run } from "./run.ts";

export { type TaskView, viewTasks };
export const nameOf = ({ key, id, title }: TaskName): TaskName => ({ key, id, title });
export const listFile = (run: Run) => run.job.tasksFile ?? "";

export function readTasks(run: Run): Promise<TaskView> {
  return viewTasks(run.project, listFile(run), run.record.failedTasks);
}

/** The finished iterations that worked on the task in hand. */
export function iterationsOnTask({ iterations, task }: LoopRecord): Iteration[] {
  return task ? iterations.slice(task.firstIteration - 1) : [];
}
