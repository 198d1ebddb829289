import { Refusal } from "../core/input/refusal.ts";
import type { Task } from "../core/project/task.ts";
import { oneLine, someOf } from "../text/text.ts";

export type TaskChoice =
  { kind: "task"; task: Task } | { kind: "done" } | { kind: "blocked"; reason: string } | { kind: "empty" };

/** The task's id, or its title in quotes, for a sentence. */
export function taskName(task: { id: Task["id"]; title: string }): string {
  return task.id === null ? `"${oneLine(task.title, 80)}"` : oneLine(String(task.id), 80);
}

export const isOpen = ({ state }: Task) => state === "open" || state === "in-progress";

/** The open tasks whose dependencies are done: those in progress, then by priority, then as in the file. Optional ones go last. */
export function readyTasks(tasks: readonly Task[]): Task[] {
  const byId = tasksById(tasks);
  return tasks
    .filter((task) => isOpen(task) && task.dependsOn.every((id) => byId.get(id)?.state === "done"))
    .sort((a, b) => Number(goesBefore(b, a)) - Number(goesBefore(a, b)));
}

export function pickTask(tasks: readonly Task[]): TaskChoice {
  if (tasks.length === 0) return { kind: "empty" };
  const [next] = readyTasks(tasks);
  if (next) return { kind: "task", task: next };

  const byId = tasksById(tasks);
  const waiting = waitingTasks(tasks);
  const failed = tasks.filter((task) => task.state === "failed" && !task.isParked);
  const parked = tasks.filter((task) => task.isParked);
  if (waiting.length + failed.length + parked.length === 0) {
    if (tasks.some((task) => task.state === "done")) return { kind: "done" };
    return {
      kind: "blocked",
      reason: `No task is open or done. Skipped or of unknown state: ${someOf(tasks.map(taskName))}.`,
    };
  }
  const waits = waiting.map((task) => {
    const needs = task.for.map((id) => `${oneLine(id, 80)}${whyUnmet(byId.get(id))}`);
    return `${taskName(task)} for ${needs.slice(0, 3).join(" and ")}${needs.length > 3 ? ` and ${needs.length - 3} others` : ""}`;
  });
  const sentences = [
    ...(parked.length > 0 ? [`Parked with a question: ${someOf(parked.map(taskName))}.`] : []),
    ...(failed.length > 0 ? [`Failed: ${someOf(failed.map(taskName))}.`] : []),
    ...(waits.length > 0 ? [`Waiting: ${someOf(waits)}.`] : []),
  ];
  return { kind: "blocked", reason: sentences.join(" ") };
}

/** The open tasks whose dependencies are not all done. */
export function waitingTasks(tasks: readonly Task[]) {
  const byId = tasksById(tasks);
  return tasks.filter(isOpen).flatMap(({ key, id, title, dependsOn }) => {
    const unmet = dependsOn.filter((other) => byId.get(other)?.state !== "done");
    return unmet.length > 0 ? [{ key, id, title, for: unmet }] : [];
  });
}

/** Of tasks that share an id, an unfinished one stands for it, so that dependants wait for them all. */
function tasksById(tasks: readonly Task[]): Map<string, Task> {
  const byId = new Map<string, Task>();
  for (const task of tasks) {
    if (task.id !== null && (task.state !== "done" || !byId.has(String(task.id)))) byId.set(String(task.id), task);
  }
  return byId;
}

function goesBefore(task: Task, other: Task): boolean {
  if (task.state !== other.state) return task.state === "in-progress";
  return Boolean(task.optional) === Boolean(other.optional) ? task.priority < other.priority : !task.optional;
}

function whyUnmet(dependency: Task | undefined): string {
  if (!dependency) return " (no such task)";
  if (dependency.state === "failed") return dependency.isParked ? " (parked)" : " (failed)";
  return dependency.state === "other" ? " (skipped)" : "";
}

type Named = { key?: string; id: Task["id"]; title: string; state?: Task["state"] };

/** The task with this id or whole title, or else the only one whose title holds these words. Throws a Refusal. */
export function taskCalled<T extends Named>(tasks: readonly T[], given: string, file: string): T {
  const normal = (text: string) => oneLine(text).normalize().toLowerCase();
  const wanted = normal(given).replace(/^["“](.*)["”]$/, "$1");
  const ways = [
    ({ id }: T) => id !== null && normal(String(id)) === wanted,
    ({ title }: T) => normal(title) === wanted,
    ({ title }: T) => wanted !== "" && normal(title).includes(wanted),
    // Of tasks that are named alike, "T1 #2" is the second.
    ({ key }: T) => key !== undefined && [key, `${key} #1`].includes(given),
  ];
  const matches = ways.map((fits) => tasks.filter(fits)).find((found) => found.length > 0) ?? [];
  const unfinished = matches.filter(({ state }) => state !== "done");
  const [task, other] = unfinished.length > 0 ? unfinished : matches;
  if (!task) throw new Refusal(`${file} has no task "${oneLine(given, 80)}". Give its id, or a part of its title.`);
  if (other)
    throw new Refusal(
      `"${oneLine(given, 80)}" fits several tasks: ${someOf(matches.map(({ title }) => `"${oneLine(title, 80)}"`))}.`,
    );
  return task;
}
