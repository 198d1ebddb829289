import type { Task } from "../core/project/task.ts";
import { oneLine, someOf } from "../core/text/text.ts";

export type Pick =
  { kind: "task"; task: Task } | { kind: "done" } | { kind: "blocked"; reason: string } | { kind: "empty" };

/** The task's id, or its title in quotes, for a sentence. */
export function taskName(task: Task): string {
  return task.id === null ? `"${oneLine(task.title, 80)}"` : oneLine(String(task.id), 80);
}

/** Among the tasks whose dependencies are done: one in progress, then the best priority, then the first in the file. */
export function pickTask(tasks: readonly Task[]): Pick {
  if (tasks.length === 0) return { kind: "empty" };
  const byId = tasksById(tasks);
  const unmet = (task: Task) => task.dependsOn.filter((id) => byId.get(id)?.state !== "done");
  const waiting = tasks.filter((task) => task.state === "open" || task.state === "in-progress");
  const ready = waiting.filter((task) => unmet(task).length === 0);
  if (ready.length > 0)
    return { kind: "task", task: ready.reduce((best, task) => (goesBefore(task, best) ? task : best)) };

  const failed = tasks.filter((task) => task.state === "failed");
  if (waiting.length + failed.length === 0) {
    if (tasks.some((task) => task.state === "done")) return { kind: "done" };
    return {
      kind: "blocked",
      reason: `No task is open or done. Skipped or of unknown state: ${someOf(tasks.map(taskName))}.`,
    };
  }
  const waits = waiting.map((task) => {
    const needs = unmet(task).map((id) => `${oneLine(id, 80)}${whyUnmet(byId.get(id))}`);
    return `${taskName(task)} for ${needs.slice(0, 3).join(" and ")}${needs.length > 3 ? ` and ${needs.length - 3} others` : ""}`;
  });
  const sentences = [
    ...(failed.length > 0 ? [`Failed: ${someOf(failed.map(taskName))}.`] : []),
    ...(waits.length > 0 ? [`Waiting: ${someOf(waits)}.`] : []),
  ];
  return { kind: "blocked", reason: sentences.join(" ") };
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
  return task.state === other.state ? task.priority < other.priority : task.state === "in-progress";
}

function whyUnmet(dependency: Task | undefined): string {
  if (!dependency) return " (no such task)";
  return dependency.state === "failed" ? " (failed)" : dependency.state === "other" ? " (skipped)" : "";
}
