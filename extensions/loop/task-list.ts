import type { TaskTally } from "../core/events.ts";
import type { LoopRecord } from "../core/record.ts";
import type { Task } from "../core/task.ts";
import { pickTask } from "../tasks/pick.ts";
import { type TaskList, readTaskList } from "../tasks/task-list.ts";

export interface TaskView {
  list: TaskList;
  next?: Task;
  tally: TaskTally;
}

/** The list as it is now. Some dialects cannot say "failed", so the journal's failed tasks are laid over it. */
export async function viewTasks(
  project: string,
  file: string,
  failed: LoopRecord["failedTasks"] = [],
): Promise<TaskView> {
  const list = await readTaskList(project, file);
  const setAside = new Set(failed.filter((task) => !task.stored).map((task) => task.key));
  const tasks = list.tasks.map((task): Task =>
    setAside.has(task.key) && task.state !== "done" ? { ...task, state: "failed" } : task,
  );
  const pick = pickTask(tasks);
  const tally: TaskTally = {
    total: tasks.length,
    done: tasks.filter((task) => task.state === "done").length,
    state: pick.kind === "task" ? "open" : pick.kind === "done" ? "done" : "blocked",
    reason:
      pick.kind === "blocked"
        ? `No task can start. ${pick.reason}`
        : pick.kind === "empty"
          ? `${file} has no tasks.`
          : undefined,
    passedOver: tasks
      .filter((task) => task.state === "other")
      .slice(0, 20)
      .map((task) => task.title),
  };
  return { list, tally, next: pick.kind === "task" ? pick.task : undefined };
}
