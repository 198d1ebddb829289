import { posix } from "node:path";
import type { Footprint, Save, TaskName } from "../../../core/journal/events.ts";
import { listOf } from "../../../core/journal/job.ts";
import type { LoopRecord } from "../../../core/journal/record.ts";
import { keptWork } from "../../../core/journal/runs.ts";
import { acceptedIn, acceptedLately } from "../../../state/accepted-tasks.ts";
import { type TaskView, viewTasks } from "../../../tasks/view.ts";
import { withoutBookkeeping } from "../../../tree/bookkeeping.ts";
import type { Loop } from "../../loop.ts";

export const nameOf = ({ key, id, title }: TaskName): TaskName => ({ key, id, title });
export const listFile = (loop: Loop) => loop.job.tasksFile ?? "";

/** The list that counts is the coordinator's. A worker has a copy in its own `tree`. */
export function readTasks(loop: Loop, tree = loop.coordinator.tree): Promise<TaskView> {
  return viewTasks(tree.project, listOf(loop.job), { ...loop.record, accepted: () => acceptedTasks(loop) });
}

const acceptedBefore = new WeakMap<Loop, string[]>();

/** The task of the iteration under way counts: it is ticked before its verdict is in the journal. */
export function acceptedTasks(loop: Loop): string[] {
  const { record, state, journal, coordinator } = loop;
  if (!acceptedBefore.has(coordinator)) acceptedBefore.set(coordinator, acceptedLately(journal.home, listFile(loop)));
  return [
    ...acceptedBefore.get(coordinator)!,
    ...acceptedIn(record),
    ...(state.open && state.task ? [state.task.key] : []),
  ];
}

export function inTree(loop: Loop, file: string): string {
  return posix.join(loop.tree.workspace.place.prefix, file);
}

/** The runs on the task in hand whose work is in place, cut-off ones too, less their changes to the list and the state files. */
export function runsOnTask({ record, state, worker }: Loop): readonly Footprint[] {
  if (worker || !state.task) return [];
  return withoutBookkeeping(record.job, keptWork(record, state.task.firstIteration));
}

/** What a task had when it was set aside, or what its worker has not landed. */
export function savedWork({ saves, talk }: LoopRecord, { key }: TaskName): Save | undefined {
  const id = talk.setAside.get(key);
  return saves.find((save) => save.id === id && save.paths.length > 0);
}
