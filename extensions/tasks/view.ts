import type { TaskTally } from "../core/journal/events.ts";
import type { LoopRecord } from "../core/journal/record.ts";
import { heldTasks } from "../core/journal/talk.ts";
import type { Task } from "../core/project/task.ts";
import { type Pick as Choice, pickTask } from "./pick.ts";
import { type TaskList, readTaskList } from "./task-list.ts";

const PASSED_OVER_NAMED = 20;

export interface TaskView {
  list: TaskList;
  next?: Task;
  tally: TaskTally;
}

/** The list as it is now, with what only the journal knows laid over it: some dialects cannot even say "failed". */
export async function viewTasks(
  project: string,
  file: string,
  record?: Pick<LoopRecord, "failedTasks" | "talk">,
): Promise<TaskView> {
  const list = await readTaskList(project, file);
  const setAside = new Set(record?.failedTasks.filter((task) => !task.stored).map((task) => task.key));
  const held = record && heldTasks(record.talk);
  const tasks = list.tasks.map((task): Task => {
    const hold = held?.get(task.key);
    if (task.state === "done" || !(hold || setAside.has(task.key))) return task;
    return { ...task, state: hold === "skipped" ? "other" : "failed", isParked: hold === "parked" };
  });
  const pick = pickTask(tasks);
  const passedOver = tasks.filter((task) => task.state === "other").slice(0, PASSED_OVER_NAMED);
  const tally: TaskTally = {
    total: tasks.length,
    done: tasks.filter((task) => task.state === "done").length,
    state: pick.kind === "task" ? "open" : pick.kind === "done" ? "done" : "blocked",
    reason: whyNoTask(pick, list, setAside.size > 0),
    passedOver: passedOver.map((task) => task.title),
  };
  return { list, tally, next: pick.kind === "task" ? pick.task : undefined };
}

function whyNoTask(pick: Choice, { file, tasks }: TaskList, anySetAside: boolean): string | undefined {
  if (pick.kind === "empty") return `${file} has no tasks.`;
  if (pick.kind !== "blocked") return undefined;
  const remedies = [
    tasks.some((task) => task.state === "failed") && `To try a failed task again, reopen it in ${file}.`,
    anySetAside && `A failed task that is still open in ${file} is tried again on a resume.`,
  ];
  return ["No task can start.", pick.reason, ...remedies].filter(Boolean).join(" ");
}
