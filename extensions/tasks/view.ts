import type { TaskTally } from "../core/journal/iteration.ts";
import type { ListName } from "../core/journal/job.ts";
import type { LoopRecord } from "../core/journal/record.ts";
import { type Talk, heldTasks, isWaiting, notedTasks } from "../core/journal/talk.ts";
import type { Task } from "../core/project/task.ts";
import { withChanges } from "./edits/changes.ts";
import { leftOpen } from "./left-open.ts";
import { tasksIn } from "./list-file.ts";
import { type TaskChoice, pickTask, waitingTasks } from "./pick.ts";
import { type TaskList, readTaskList } from "./task-list.ts";

const WAITING_KEPT = 50;

export interface TaskView {
  list: TaskList;
  /** As the loop sees them, with parked and skipped ones marked so. For a talk that `isAhead`, as it will see them. */
  tasks: Task[];
  next?: Task;
  tally: TaskTally;
  /** Sentences on the open boxes that will not be worked on. */
  leftOpen: string[];
}

/** The list as it is now, with what only the journal knows laid over it: some dialects cannot even say "failed". */
export async function viewTasks(
  project: string,
  name: string | ListName,
  record?: Pick<LoopRecord, "failedTasks" | "talk"> & {
    /** The keys of the tasks that loops accepted. It is asked only when a ticked task has open steps. */
    accepted?: () => string[];
  },
): Promise<TaskView> {
  const list = await readTaskList(project, name);
  const noted = record && notedTasks(record.talk);
  const setAside = new Set(record?.failedTasks.flatMap(({ key, stored }) => (stored || noted?.has(key) ? [] : [key])));
  const listed = record?.talk.isAhead && isWaiting(record.talk) ? await tasksAhead(list, record.talk) : list.tasks;
  const failed = listed.filter(({ state }) => state === "failed").length;
  const held = record && heldTasks(record.talk);
  const tasks = listed.map((task): Task => {
    const hold = held?.get(task.key);
    if (task.state === "done" || !(hold || setAside.has(task.key))) return task;
    return { ...task, state: hold === "skipped" ? "other" : "failed", isParked: hold === "parked" };
  });
  const pick = pickTask(tasks);
  let accepted: Set<string> | undefined;
  const left = leftOpen(list, tasks, ({ key }) => (accepted ??= new Set(record?.accepted?.())).has(key));
  // The next task may be the one that the loop ends on, with a question.
  const inTheWay = new Set(
    tasks
      .filter((task) => task.state === "failed" || (pick.kind === "task" && task === pick.task))
      .map(({ id }) => String(id)),
  );
  const waiting = waitingTasks(tasks)
    .filter((task) => pick.kind === "blocked" || task.for.some((id) => inTheWay.has(id)))
    .slice(0, WAITING_KEPT);
  const tally: TaskTally = {
    total: tasks.length,
    done: tasks.filter((task) => task.state === "done").length,
    ...(failed > 0 && { failed }),
    state: pick.kind === "task" ? "open" : pick.kind === "done" ? "done" : "blocked",
    reason: whyNoTask(pick, list, setAside.size > 0),
    passedOver: left.names,
    ...(waiting.length > 0 && { waiting }),
  };
  return { list, tasks, tally, leftOpen: left.sentences, next: pick.kind === "task" ? pick.task : undefined };
}

const tasksAhead = async (list: TaskList, talk: Talk) =>
  tasksIn({ ...list, bytes: (await withChanges(list, talk)).bytes });

function whyNoTask(pick: TaskChoice, { file, tasks }: TaskList, anySetAside: boolean): string | undefined {
  if (pick.kind === "empty") return `${file} has no tasks.`;
  if (pick.kind !== "blocked") return undefined;
  const remedies = [
    tasks.some((task) => task.state === "failed") && `To try a failed task again, reopen it in ${file}.`,
    anySetAside && `A failed task that is still open in ${file} is tried again on a resume.`,
  ];
  return ["No task can start.", pick.reason, ...remedies].filter(Boolean).join(" ");
}
