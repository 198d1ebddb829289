// What a whole loop, or one task, changed.
import { Refusal } from "../core/input/refusal.ts";
import type { Footprint, Iteration, Step, TaskName } from "../core/journal/iteration.ts";
import type { LoopRecord } from "../core/journal/record.ts";
import { type AgentsRun, type Run, agentsRuns, isUndone } from "../core/journal/runs.ts";
import { type SnapshotId } from "../core/journal/snapshot.ts";
import { earlierRounds, isOnTask } from "../core/rules/rounds.ts";
import type { Workspace } from "../git/workspace.ts";
import { taskCalled } from "../tasks/pick.ts";
import { withoutBookkeeping } from "../tree/bookkeeping.ts";
import { allFrom } from "../tree/tree.ts";
import { withoutRuns } from "../tree/without.ts";
import type { Timeline } from "./timeline.ts";

type Span = Omit<Step, "number">;

/** One of the tasks that the loop has worked on. Throws a Refusal. */
export function taskOfLoop({ runs, trail: { begun }, mode }: LoopRecord, given: string): TaskName {
  if (mode !== "tasks") throw new Refusal("That loop has no task list. Name an iteration instead.");
  const tasks = new Map([...runs, begun].flatMap((run) => (run?.task ? [[run.task.key, run.task] as const] : [])));
  return taskCalled([...tasks.values()], given, "The loop's work so far");
}

/**
 * All its rounds and what was cut off, less the list and the state files. Work that was set aside, or undone and done
 * anew, is left out. `runs` are the record's or a timeline's.
 */
export function runsOn(record: LoopRecord, { key }: TaskName, runs: readonly Run[] = record.runs): AgentsRun[] {
  const last = record.iterations.findLastIndex(
    ({ task, followsUp, discarded }) => task?.key === key && !(followsUp && discarded),
  );
  const first = stretchStart(record, key, last);
  const isTakenOut = record.reopened?.includes(key) ?? isUndone(record, first);
  const earlier = earlierRounds(record, key, first, isTakenOut ? ["in", "undone"] : ["in"]);
  const isLatest = (run: Run) =>
    run.kind === "cut-off"
      ? isOnTask(record, run, key) && (run.number >= first || run.place === "in")
      : run.number >= first && run.number <= last + 1;
  const latest = agentsRuns(runs.filter(isLatest)).filter((run) => !earlier.includes(run));
  return withoutBookkeeping(record.job, [...earlier, ...latest]);
}

/** The number of the first iteration of the unbroken work on a task that ends at the index `last`. */
function stretchStart({ iterations }: LoopRecord, key: string, last: number): number {
  // Each of a worker's iterations holds all of its task's work.
  if (iterations[last]?.worker) return last + 1;
  const isApart = ({ task, worker }: Iteration) => task?.key !== key || task.verdict === "done" || worker;
  return iterations.findLastIndex((iteration, at) => at < last && isApart(iteration)) + 2;
}

type Touched = Pick<Run, "before" | "paths">;

/** Each path, with the snapshot from before the first run that changed it. */
export function firstVersions(runs: readonly Touched[]): Map<string, SnapshotId> {
  return new Map(runs.toReversed().flatMap(({ before, paths }) => [...allFrom(before, paths)]));
}

/** What other tasks did to the same files between its rounds is on both sides, unless it is in the same lines. */
export async function taskSpan(workspace: Workspace, runs: readonly Footprint[]): Promise<Span> {
  const { after } = runs.at(-1)!;
  const before = await withoutRuns(workspace, after, runs);
  return { before, after, changes: await workspace.changes(before, after) };
}

/** As the loop, or the last undo, left the files. */
export async function wholeSpan(
  workspace: Workspace,
  { runs, left, cutOff }: Timeline,
  record: LoopRecord,
): Promise<Span> {
  const steps = runs.filter(({ kind }) => kind !== "save");
  const after = cutOff?.after ?? left ?? record.snapshot;
  if (!after || steps.length === 0) throw new Refusal("The loop has no iterations.");
  const before = await workspace.compose(after, firstVersions(steps));
  return { before, after, changes: await workspace.changes(before, after) };
}
