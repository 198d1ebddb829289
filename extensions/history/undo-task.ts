// Takes one task out of the files, and keeps the later ones.
import { posix } from "node:path";
import type { LoopRecord } from "../core/journal/record.ts";
import { pathsOf } from "../core/journal/snapshot.ts";
import { acceptances } from "../core/rules/verified.ts";
import { someOf } from "../core/text/text.ts";
import { merge } from "../git/merge.ts";
import { listInPlace } from "../tasks/list-file.ts";
import { markedList, syncScoreboard } from "../tasks/mark.ts";
import { taskName } from "../tasks/pick.ts";
import { viewTasks } from "../tasks/view.ts";
import { type Targets, allFrom } from "../tree/rewind.ts";
import type { Tree } from "../tree/tree.ts";
import type { Plan } from "./plan.ts";
import { runsOn, taskOfLoop, taskSpan } from "./spans.ts";

/** On a conflict it throws, and nothing has changed. */
export const undoTaskPlan =
  (given: string): Plan =>
  async (_timeline, record, { workspace, repo, project }) => {
    const task = taskOfLoop(record, given);
    const runs = runsOn(record, task).filter(({ discarded }) => !discarded);
    const present = (await workspace.capture()).id;
    let without = present;
    for (const run of runs.toReversed()) {
      const { before, after } = await taskSpan(workspace, [run]);
      const { merged, conflicts } = await merge(repo!, after, without, before);
      if (conflicts.length > 0)
        throw new Error(
          `${taskName(task)} cannot be taken back alone: ${inTheWay(record, run.number, conflicts)} Nothing was changed.`,
        );
      without = merged;
    }
    const targets: Targets = allFrom(without, pathsOf(await workspace.changes(present, without)));
    const list = listInPlace(project, record.job);
    const listed = (await viewTasks(project, list)).list.tasks.find(({ key }) => key === task.key);
    if (listed?.state === "done") {
      const { bytes } = await markedList(project, list, task.key, "open", { now: new Date() });
      targets.set(posix.join(workspace.place.prefix, list.file), bytes);
    }
    const remark = listed?.state === "done" && "The task is open again, so a resume does it anew unless you skip it.";
    return { targets, why: `undo of the task ${taskName(task)}`, keepsEdits: true, remark };
  };

function inTheWay({ iterations, reopened = [] }: LoopRecord, since: number, conflicts: string[]): string {
  const later = iterations
    .slice(since)
    .filter(({ changes, discarded }) => !discarded && changes.some(({ path }) => conflicts.includes(path)));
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
