// Takes one task out of the files, and keeps the later ones.
import { posix } from "node:path";
import type { Footprint, TaskName } from "../core/journal/events.ts";
import type { LoopRecord } from "../core/journal/record.ts";
import { agentsRuns, keptIterations, lastByHand } from "../core/journal/runs.ts";
import { pathsOf } from "../core/journal/snapshot.ts";
import { acceptances } from "../core/rules/results.ts";
import { linkOnTheWay } from "../git/snapshot/also-save.ts";
import { heldBy } from "../report/account/events.ts";
import { markedList, syncScoreboard } from "../tasks/edits/mark.ts";
import { listInPlace } from "../tasks/list-file.ts";
import { taskName } from "../tasks/pick.ts";
import { viewTasks } from "../tasks/view.ts";
import { someOf } from "../text/text.ts";
import { type Targets, type Tree, allFrom } from "../tree/tree.ts";
import { reversed } from "../tree/without.ts";
import { envWithout } from "./env-moves.ts";
import { holdersOf } from "./in-place.ts";
import type { MovePlan } from "./plan.ts";
import { runsOn, taskOfLoop } from "./spans.ts";

export const undoTaskPlan =
  (given: string): MovePlan =>
  (timeline, record, tree) => {
    const task = taskOfLoop(record, given);
    // An undo by an earlier release did not say whose work it took out.
    const wasUndone = record.reopened?.includes(task.key) && !lastByHand(record)?.save?.holders;
    const runs = wasUndone ? [] : runsOn(record, task).filter(({ discarded }) => !discarded);
    const why = `undo of the task ${taskName(task)}`;
    return cutOutPlan({ runs, tasks: [task], name: taskName(task), why })(timeline, record, tree);
  };

interface Cut {
  runs: readonly Footprint[];
  /** Those that are done are reopened. */
  tasks: readonly TaskName[];
  name: string;
  why: string;
}

/** Merges runs out of the files as they are now, so all other work stays. On a conflict it throws, and nothing has changed. */
export const cutOutPlan =
  ({ runs: landed, tasks, name, why }: Cut): MovePlan =>
  async ({ runs: all, inPlace }, record, tree) => {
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
        throw new Error(
          `${name} cannot be taken back alone: ${inTheWay(record, run.number, conflicts)} Nothing was changed.`,
        );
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

function inTheWay(record: LoopRecord, since: number, conflicts: string[]): string {
  const { reopened = [] } = record;
  const later = keptIterations(record, since + 1).filter(({ changes }) =>
    changes.some(({ path }) => conflicts.includes(path)),
  );
  const tasks = [
    ...new Set(later.flatMap(({ task }) => (task && !reopened.includes(task.key) ? [taskName(task)] : []))),
  ];
  if (tasks.length === 0) return `later edits to ${someOf(conflicts)} build on it.`;
  return `later work on ${someOf(conflicts)} builds on it. In the way: ${someOf(tasks.reverse())}; undo those first.`;
}

/** After any move by hand, so that the summary does not count a task that is gone. */
export async function noteTasksMoved({ project, journal }: Tree): Promise<void> {
  const { record } = journal;
  const name = listInPlace(project, record.job);
  // The list may have gone back to before it existed.
  const view = await viewTasks(project, name, record).catch(() => undefined);
  if (!view) return;
  await syncScoreboard(project, name.file);
  const open = new Set(view.list.tasks.filter(({ state }) => state !== "done").map(({ key }) => key));
  const reopened = acceptances(record).flatMap(({ task }) => (task && open.has(task.key) ? [task.key] : []));
  journal.emit({ type: "tasks-moved", tasks: view.tally, reopened });
}
