// The values that a subcommand could be given in this project, for completion.
import { readConfig } from "../config/config-file.ts";
import type { TaskName } from "../core/journal/events.ts";
import type { Task } from "../core/project/task.ts";
import { jobLine } from "../report/account/job.ts";
import { taskArgument } from "../report/account/steps.ts";
import { loopIds, readLastLoop, readLoop } from "../state/journal.ts";
import { projectIn } from "../state/worktrees.ts";
import { orUndefined } from "../system/errors.ts";
import { oneLine } from "../text/text.ts";
import { openLoops } from "./finding/open-loops.ts";
import { findLoop } from "./finding/which-loop.ts";
import { listToSteer } from "./steering/notes.ts";

const PAST_LOOPS = 10;

export interface Suggestion {
  value: string;
  description?: string;
}

const ofTask = (task: TaskName) => ({ value: taskArgument(task), description: oneLine(task.title, 80) });

/** Those with a worktree first, then the latest of the rest. */
export async function loopNames(project: string, withPast: boolean): Promise<Suggestion[]> {
  const past = withPast ? loopIds(project).slice(-PAST_LOOPS).reverse() : [];
  return [
    ...(await openLoops(project)).map(({ worktree, record }) => ({ value: worktree.branch, record })),
    ...past.map((id) => ({ value: id, record: orUndefined(() => readLoop(project, id)) })),
  ].map(({ value, record }) => ({ value, description: record && oneLine(jobLine(record.job), 80) }));
}

/** For `note` and `skip`. Those with a question come first, and finished ones last. Throws a Refusal where there is no list. */
export async function tasksToSteer(project: string, loop?: string, withDone = true): Promise<Suggestion[]> {
  const { away: found } = await findLoop(project, "change", loop);
  const folder = found ? projectIn(found.worktree) : project;
  const { tasks } = await listToSteer(folder, readConfig(folder).settings);
  const asking = new Set((found?.record ?? readLastLoop(project))?.talk.questions.map(({ task }) => task?.key));
  const rank = ({ key, state }: Task) => (state === "done" ? 2 : asking.has(key) ? 0 : 1);
  const offered = tasks.filter(({ state }) => withDone || state !== "done");
  return offered.toSorted((a, b) => rank(a) - rank(b)).map(ofTask);
}

/** For `diff` and `undo`. */
export async function tasksWorkedOn(project: string, loop?: string): Promise<Suggestion[]> {
  const { away, id } = await findLoop(project, "look", loop);
  const record = away?.record ?? (id ? readLoop(project, id) : readLastLoop(project));
  const tasks = (record?.iterations ?? []).flatMap(({ task }) => task ?? []);
  return [...new Map(tasks.map((task) => [task.key, ofTask(task)])).values()];
}
