// Takes one task out of the files, and keeps the later ones.
import { posix } from "node:path";
import type { Footprint, TaskName } from "../core/journal/iteration.ts";
import type { TaskInHand } from "../core/journal/record.ts";
import { agentsRuns, keptRuns, keptSinceTaskBegan, lastByHand } from "../core/journal/runs.ts";
import { pathsOf } from "../core/journal/snapshot.ts";
import { acceptances } from "../core/rules/results.ts";
import { linkOnTheWay } from "../git/snapshot/also-save.ts";
import { heldBy } from "../report/account/events.ts";
import { taskArgument } from "../report/account/steps.ts";
import { markedList, syncScoreboard } from "../tasks/edits/mark.ts";
import { listInPlace } from "../tasks/list-file.ts";
import { taskName } from "../tasks/pick.ts";
import { viewTasks } from "../tasks/view.ts";
import { someOf } from "../text/text.ts";
import { withoutBookkeeping } from "../tree/bookkeeping.ts";
import { type Targets, type Tree, allFrom } from "../tree/tree.ts";
import { reversed } from "../tree/without.ts";
import { envWithout } from "./env-moves.ts";
import { holdersOf } from "./in-place.ts";
import type { MovePlan } from "./plan.ts";
import { runsOn, taskOfLoop } from "./spans.ts";

/** `withLater`: the tasks that build on it go too, since two whose rounds alternate can only go together. */
export const undoTaskPlan =
  (given: string, withLater = false): MovePlan =>
  async (timeline, record, tree) => {
    const task = taskOfLoop(record, given);
    // An undo by an earlier release did not say whose work it took out.
    const wasUndone = record.reopened?.includes(task.key) && !lastByHand(record)?.save?.holders;
    const remedy = `undo --task ${taskArgument(task)} --with-later takes that back too.`;
    for (const tasks = [task]; ;) {
      const runs = (wasUndone ? [] : tasks.flatMap((one) => runsOn(record, one, timeline.runs)))
        .filter(({ discarded }) => !discarded)
        .sort((a, b) => a.number - b.number);
      const name = tasks.map(taskName).join(", ");
      const why = `undo of the ${tasks.length > 1 ? "tasks" : "task"} ${name}`;
      try {
        return await cutOutPlan({ runs, tasks, name, why, remedy })(timeline, record, tree);
      } catch (error) {
        if (!(withLater && error instanceof BuiltOn && error.tasks.length > 0)) throw error;
        tasks.push(...error.tasks);
      }
    }
  };

/** Takes out the unfinished work on the task in hand, as the loop does at a resume once that task is skipped. */
export const setAsidePlan =
  (task: TaskInHand): MovePlan =>
  (timeline, record, tree) => {
    const runs = withoutBookkeeping(record.job, agentsRuns(keptSinceTaskBegan(timeline, task)));
    const name = `The skipped task ${taskName(task)}`;
    const why = `leaving out the skipped task ${taskName(task)}`;
    return cutOutPlan({ runs, tasks: [task], name, why })(timeline, record, tree);
  };

/** Later work builds on what was to be cut out. `tasks` are those that did it, and none where it is the user's. */
export class BuiltOn extends Error {
  constructor(
    { name, remedy = "Undo that first." }: Cut,
    conflicts: string[],
    readonly tasks: TaskName[],
  ) {
    const cause =
      tasks.length === 0
        ? `later edits to ${someOf(conflicts)} build on it.`
        : `later work on ${someOf(conflicts)} builds on it. In the way: ${someOf(tasks.map(taskName))}. ${remedy}`;
    super(`${name} cannot be taken back alone: ${cause} Nothing was changed.`);
  }
}

interface Cut {
  runs: readonly Footprint[];
  /** Those that are done are reopened. */
  tasks: readonly TaskName[];
  name: string;
  why: string;
  /** What to do about other tasks that are in the way. */
  remedy?: string;
}

/** Merges runs out of the files as they are now, so all other work stays. On a conflict it throws, and nothing has changed. */
export const cutOutPlan =
  (cut: Cut): MovePlan =>
  async (timeline, record, tree) => {
    const { runs: landed, tasks, name, why } = cut;
    const { runs: all, inPlace } = timeline;
    const { workspace, project } = tree;
    const numbers = landed.map(({ number }) => number);
    const runs = landed
      .map((run) => ({ ...run, changes: run.changes.filter(({ path }) => inPlace.now(path).includes(run.number)) }))
      .filter(({ changes }) => changes.length > 0);
    const present = await tree.snapshot();
    let without = present;
    for (const run of runs.toReversed()) {
      const { merged, conflicts } = await tree.apply(reversed(run), without);
      if (conflicts.length > 0)
        throw new BuiltOn(cut, conflicts, tasksInTheWay(timeline, tasks, run.number, conflicts));
      without = merged;
    }
    const targets: Targets = allFrom(without, await tree.pathsBetween(present, without));
    const list = listInPlace(project, record.job);
    const done = (await viewTasks(project, list)).list.tasks
      .filter(({ key, state }) => state === "done" && tasks.some((task) => task.key === key))
      .map(({ key }) => key);
    const listFile = posix.join(workspace.place.prefix, list.file);
    if (done.length > 0)
      targets.set(listFile, (await markedList(project, list, done, "open", { now: new Date() })).bytes);

    const { env, shared } = envWithout(record.saves, numbers);
    const remarks = [
      done.length === 1 && "The task is open again, so a resume does it anew unless you skip it.",
      done.length > 1 && `${done.length} tasks are open again, so a resume does them anew unless you skip them.`,
      done.length + runs.length + env.size === 0 && `Nothing of ${name} is in place, so no file changes.`,
      ...shared.map(
        (save) => `Left, since later tasks changed it too: ${heldBy(save, 20)}. It is saved as ${save.id}.`,
      ),
    ];
    const paths = new Set([...runs.flatMap(({ changes }) => pathsOf(changes)), ...targets.keys()]);
    return {
      targets,
      env,
      holders: holdersOf(paths, (path) =>
        // The list is reopened and not put back, which a later undo must count as a change.
        path === listFile
          ? [...inPlace.now(path), "reopened"]
          : inPlace.now(path).filter((holder) => !numbers.includes(Number(holder))),
      ),
      undone: all.filter(({ kind, number }) => kind !== "save" && numbers.includes(number)),
      usersLink: (await isUsersLink(tree, listFile, present)) ? listFile : undefined,
      why,
      keepsEdits: true,
      remark: remarks.filter(Boolean).join(" "),
    };
  };

/** Whether the way to this file leads through a link, and none on that way is as an agent left it. */
async function isUsersLink(tree: Tree, file: string, present: string): Promise<boolean> {
  const link = linkOnTheWay(tree.workspace.place.root, file);
  if (link === undefined) return false;
  const runs = agentsRuns(tree.journal.record.runs);
  for (const { after } of runs.filter(({ changes }) => pathsOf(changes).includes(link)))
    if (!(await tree.pathsBetween(after, present)).includes(link)) return false;
  return true;
}

/** The other tasks whose work, after the iteration `since`, is still in these files. The latest comes first. */
function tasksInTheWay(
  { runs, inPlace }: Parameters<MovePlan>[0],
  own: readonly TaskName[],
  since: number,
  conflicts: string[],
): TaskName[] {
  const later = keptRuns({ runs }, since + 1).filter(({ number, paths }) =>
    conflicts.some((path) => paths.includes(path) && inPlace.now(path).includes(number)),
  );
  const tasks = new Map(later.toReversed().flatMap(({ task }) => (task ? [[task.key, task] as const] : [])));
  for (const { key } of own) tasks.delete(key);
  return [...tasks.values()];
}

/** After any move by hand, so that the summary does not count a task that is gone. */
export async function noteTasksMoved(tree: Tree): Promise<void> {
  const { project, journal } = tree;
  const { record } = journal;
  const name = listInPlace(project, record.job);
  // The list may have gone back to before it existed.
  const view = await viewTasks(project, name, record).catch(() => undefined);
  if (!view) return;
  await syncScoreboard(project, name.file);
  const open = new Set(view.list.tasks.filter(({ state }) => state !== "done").map(({ key }) => key));
  const reopened = acceptances(record).flatMap(({ task }) => (task && open.has(task.key) ? [task.key] : []));
  journal.emit({ type: "tasks-moved", tasks: view.tally, reopened, snapshot: await tree.snapshot("tasks-moved") });
}
