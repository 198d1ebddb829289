import { posix } from "node:path";
import type { Iteration, Run, TaskName } from "../../../core/journal/events.ts";
import { listOf } from "../../../core/journal/job.ts";
import type { LoopRecord } from "../../../core/journal/record.ts";
import { acceptedIn, acceptedLately } from "../../../state/accepted-tasks.ts";
import { type TaskView, viewTasks } from "../../../tasks/view.ts";
import type { Loop } from "../../loop.ts";

export const nameOf = ({ key, id, title }: TaskName): TaskName => ({ key, id, title });
export const listFile = (loop: Loop) => loop.job.tasksFile ?? "";

export function readTasks(loop: Loop): Promise<TaskView> {
  return viewTasks(loop.tree.project, listOf(loop.job), { ...loop.record, accepted: () => acceptedTasks(loop) });
}

const acceptedBefore = new WeakMap<Loop, string[]>();

/** The task of the iteration under way counts: it is ticked before its verdict is in the journal. */
export function acceptedTasks(loop: Loop): string[] {
  const { record, journal } = loop;
  if (!acceptedBefore.has(loop)) acceptedBefore.set(loop, acceptedLately(journal.home, listFile(loop)));
  return [
    ...acceptedBefore.get(loop)!,
    ...acceptedIn(record),
    ...(record.open && record.task ? [record.task.key] : []),
  ];
}

export function inTree(loop: Loop, file: string): string {
  return posix.join(loop.tree.workspace.place.prefix, file);
}

/** The finished iterations that worked on the task in hand. */
export function iterationsOnTask({ iterations, task }: LoopRecord): Iteration[] {
  return task ? iterations.slice(task.firstIteration - 1) : [];
}

/** All the runs on the task in hand, cut-off ones too, less their changes to the list and the state files. */
export function runsOnTask({ record, tree }: Loop): Run[] {
  const cutOff = record.saves.flatMap(({ run }) =>
    run && record.task && run.number >= record.task.firstIteration ? [run] : [],
  );
  const isWork = (path: string) =>
    !tree.isBookkeeping(path) && !record.job.formerTasksFiles?.includes(tree.inProject(path));
  return [...cutOff, ...iterationsOnTask(record)]
    .sort((a, b) => a.number - b.number)
    .map((run) => ({ ...run, changes: run.changes.filter(({ path }) => isWork(path)) }));
}
