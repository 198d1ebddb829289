// What a whole loop, or one task, changed.
import { Refusal } from "../core/input/refusal.ts";
import type { Iteration, Run, Step, TaskName } from "../core/journal/events.ts";
import type { LoopRecord } from "../core/journal/record.ts";
import { type SnapshotId, pathsOf } from "../core/journal/snapshot.ts";
import type { Workspace } from "../git/workspace.ts";
import { taskCalled } from "../tasks/pick.ts";
import { isBookkeeping } from "../tree/bookkeeping.ts";
import type { Timeline } from "./timeline.ts";

export type Span = Omit<Step, "number">;

/** One of the tasks that the loop has worked on. Throws a Refusal. */
export function taskOfLoop({ iterations, mode }: LoopRecord, given: string): TaskName {
  if (mode !== "tasks") throw new Refusal("That loop has no task list. Name an iteration instead.");
  const tasks = new Map(iterations.flatMap(({ task }) => (task ? [[task.key, task] as const] : [])));
  return taskCalled([...tasks.values()], given, "The loop's work so far");
}

/** The last unbroken stretch of work on a task, less the list and the state files. Any earlier one was set aside or undone. */
export function runsOn({ iterations, saves, job }: LoopRecord, { key }: TaskName): (Run & { discarded?: boolean })[] {
  const last = iterations.findLastIndex(({ task }) => task?.key === key);
  // Each of a worker's iterations holds all of its task's work.
  const isApart = ({ task, worker }: Iteration) =>
    task?.key !== key || task.verdict === "done" || Boolean(worker ?? iterations[last]?.worker);
  const first = iterations.findLastIndex((iteration, at) => at < last && isApart(iteration)) + 1;
  const cutOff = saves.flatMap(({ run }) =>
    run && !iterations[last]?.worker && run.number > first && run.number <= last + 1 ? [run] : [],
  );
  const isWork = (path: string) => !isBookkeeping(job, job.prefix ?? "", path);
  return [...cutOff, ...iterations.slice(first, last + 1)]
    .sort((a, b) => a.number - b.number)
    .map((run) => ({ ...run, changes: run.changes.filter(({ path }) => isWork(path)) }));
}

/** `after`, against the same files with each path as it was before the first step that changed it. */
export async function spanOf(
  workspace: Workspace,
  steps: readonly { before: SnapshotId; paths: string[] }[],
  after: SnapshotId,
): Promise<Span> {
  const origins = new Map(
    steps.toReversed().flatMap(({ before, paths }) => paths.map((path) => [path, before] as const)),
  );
  const before = await workspace.compose(after, origins);
  return { before, after, changes: await workspace.changes(before, after) };
}

export function taskSpan(workspace: Workspace, runs: readonly Run[]): Promise<Span> {
  const steps = runs.map(({ before, changes }) => ({ before, paths: pathsOf(changes) }));
  return spanOf(workspace, steps, runs.at(-1)!.after);
}

/** As the loop, or the last undo, left the files. */
export async function wholeSpan(
  workspace: Workspace,
  { moves, left, cutOff }: Timeline,
  record: LoopRecord,
): Promise<Span> {
  const steps = moves.flatMap(({ iteration, paths }) => (iteration ? [{ before: iteration.before, paths }] : []));
  const after = cutOff?.after ?? left ?? record.snapshot;
  if (!after || steps.length === 0) throw new Refusal("The loop has no iterations.");
  return spanOf(workspace, steps, after);
}
