import { posix } from "node:path";
import type { Footprint, TaskName } from "../../../core/journal/iteration.ts";
import type { Save } from "../../../core/journal/save.ts";
import { listOf } from "../../../core/journal/job.ts";
import type { LoopRecord } from "../../../core/journal/record.ts";
import { agentsRuns, keptSinceTaskBegan } from "../../../core/journal/runs.ts";
import { acceptedIn, acceptedLately } from "../../../state/accepted-tasks.ts";
import { type TaskView, viewTasks } from "../../../tasks/view.ts";
import { oneLine } from "../../../text/text.ts";
import { withoutBookkeeping } from "../../../tree/bookkeeping.ts";
import type { Lane } from "../../lane.ts";

export const nameOf = ({ key, id, title }: TaskName): TaskName => ({ key, id, title });
export const theTask = ({ title }: TaskName) => `the task "${oneLine(title, 60)}"`;
export const listFile = (lane: Lane) => lane.job.tasksFile ?? "";

/** The list that counts is lane 0's. A worker has a copy in its own `tree`. */
export function readTasks(lane: Lane, tree = lane.main.tree): Promise<TaskView> {
  return viewTasks(tree.project, listOf(lane.job), { ...lane.record, accepted: () => acceptedTasks(lane) });
}

const acceptedBefore = new WeakMap<Lane, string[]>();

/** The task of the iteration under way counts: it is ticked before its verdict is in the journal. */
export function acceptedTasks(lane: Lane): string[] {
  const { record, state, journal, main } = lane;
  if (!acceptedBefore.has(main)) acceptedBefore.set(main, acceptedLately(journal.home, listFile(lane)));
  return [...acceptedBefore.get(main)!, ...acceptedIn(record), ...(state.open && state.task ? [state.task.key] : [])];
}

export function inTree(lane: Lane, file: string): string {
  return posix.join(lane.tree.workspace.place.prefix, file);
}

/** The runs on the task in hand whose work is in place, cut-off ones too, less their changes to the list and the state files. */
export function runsOnTask({ record, state, worker }: Lane): readonly Footprint[] {
  if (worker || !state.task) return [];
  return withoutBookkeeping(record.job, agentsRuns(keptSinceTaskBegan(record, state.task)));
}

/** What a task had when it was set aside, or what its worker has not landed. */
export function savedWork({ saves, talk }: LoopRecord, { key }: TaskName): Save | undefined {
  const id = talk.setAside.get(key);
  return saves.find((save) => save.id === id && save.paths.length > 0);
}
