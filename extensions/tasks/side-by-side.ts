// Which tasks of a list may be worked on at the same time.
import type { Task } from "../core/project/task.ts";
import { formatOf } from "./list-formats.ts";
import { isOpen, readyTasks } from "./pick.ts";

interface List {
  file: string;
  tasks: readonly Task[];
}

/** `[P]` is Spec Kit's mark, and its phases are headings. */
function groupOf({ parallelGroup, title, headings = [] }: Task): string | undefined {
  return parallelGroup ?? (/\[P\]/i.test(title) ? ["[P]", ...headings].join("\n") : undefined);
}

/** A Markdown or YAML list that states no dependency is meant in order, and so is any list that marks exceptions. */
function isInOrder({ file, tasks }: List): boolean {
  if (tasks.some((task) => groupOf(task) !== undefined)) return true;
  return formatOf({ file }) !== "json" && tasks.every(({ dependsOn }) => dependsOn.length === 0);
}

/** The task, and its neighbours with the same mark. */
function batchOf(tasks: readonly Task[], task: Task): readonly Task[] {
  const [at, group] = [tasks.indexOf(task), groupOf(task)];
  if (group === undefined) return [task];
  const first = tasks.findLastIndex((other, index) => index < at && groupOf(other) !== group) + 1;
  const end = tasks.findIndex((other, index) => index > at && groupOf(other) !== group);
  return tasks.slice(first, end === -1 ? undefined : end);
}

/** The keys of the tasks that may be under way beside those that are, the most urgent first. */
export function startableTasks(list: List, underWay: readonly string[]): string[] {
  const ready = readyTasks(list.tasks);
  const keys = ready.map(({ key }) => key);
  if (!ready[0] || !isInOrder(list)) return keys;
  const batch = new Set(batchOf(list.tasks, ready[0]).map(({ key }) => key));
  return underWay.every((key) => batch.has(key)) ? keys.filter((key) => batch.has(key)) : [];
}

/** What to tell someone who asked for workers, if this list will keep only one of them busy. */
export function whyOneAtATime(list: List): string | undefined {
  const open = list.tasks.filter(isOpen);
  const groups = open.map(groupOf);
  const hasPair = groups.some((group, at) => group !== undefined && group === groups[at + 1]);
  if (open.length < 2 || hasPair || !isInOrder(list)) return undefined;
  const mark =
    formatOf({ file: list.file }) === "markdown"
      ? "put [P] in their titles, as in: - [ ] [P] Add the export"
      : "give them the same parallel_group, such as 1";
  return `${list.file} is taken in order, one task at a time. To let neighbouring tasks run side by side, ${mark}`;
}
