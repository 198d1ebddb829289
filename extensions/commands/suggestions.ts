// The values that a subcommand could be given in this project, for completion.
import { readConfig } from "../config/config-file.ts";
import type { TaskName } from "../core/journal/iteration.ts";
import { pathsOf } from "../core/journal/snapshot.ts";
import type { Task } from "../core/project/task.ts";
import { agentRunsIn } from "../report/account/agent-runs.ts";
import { heldBy } from "../report/account/events.ts";
import { jobLine } from "../report/account/job.ts";
import { taskArgument } from "../report/account/steps.ts";
import { taskLabel } from "../report/account/tasks.ts";
import { loopIds, readEntries, readLastLoop, readLoop } from "../state/journal.ts";
import { projectIn } from "../state/worktrees.ts";
import { orUndefined } from "../system/errors.ts";
import { names, oneLine } from "../text/text.ts";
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
  const { folder, record } = await meantLoop(project, "change", loop);
  const { tasks } = await listToSteer(folder, readConfig(folder).settings);
  const asking = new Set(record?.talk.questions.map(({ task }) => task?.key));
  const rank = ({ key, state }: Task) => (state === "done" ? 2 : asking.has(key) ? 0 : 1);
  const offered = tasks.filter(({ state }) => withDone || state !== "done");
  return offered.toSorted((a, b) => rank(a) - rank(b)).map(ofTask);
}

async function meantLoop(project: string, use: "look" | "move" | "change", loop?: string) {
  const { away, id } = await findLoop(project, use, loop);
  if (away) return { folder: projectIn(away.worktree), record: away.record };
  return { folder: project, record: id ? readLoop(project, id) : readLastLoop(project) };
}

const onceEach = (all: Suggestion[]) => [...new Map(all.map((it) => [it.value, it])).values()];

/** For `diff` and `undo`. */
export async function tasksWorkedOn(project: string, loop?: string): Promise<Suggestion[]> {
  const { record } = await meantLoop(project, "look", loop);
  return onceEach((record?.iterations ?? []).flatMap(({ task }) => (task ? ofTask(task) : [])));
}

/** For `transcript`, which also shows work that is under way. The latest iteration comes first. */
export async function transcribed(
  project: string,
  loop?: string,
): Promise<Record<"tasks" | "iterations", Suggestion[]>> {
  const { folder, record } = await meantLoop(project, "look", loop);
  const rounds = agentRunsIn(record ? readEntries(folder, record.id) : []).map(({ round }) => round);
  const iterations = rounds.flatMap(({ number, task }) =>
    number === undefined ? [] : { value: String(number), description: task && oneLine(taskLabel(task), 80) },
  );
  return {
    tasks: onceEach(rounds.flatMap(({ task }) => (task ? ofTask(task) : []))),
    iterations: onceEach(iterations).reverse(),
  };
}

/** For `restore`: the saved states, then the iterations, each with the latest first. Attempts go before their own saves. */
export async function restorable(project: string, loop?: string): Promise<Suggestion[]> {
  const { record } = await meantLoop(project, "move", loop);
  if (!record) return [];
  const saves = record.saves.map((save) => ({
    value: save.id,
    description: oneLine(`before ${save.why}: ${heldBy(save, 4)}`, 80),
  }));
  const iterations = record.iterations.map(({ number, task, changes }) => ({
    value: String(number),
    description: oneLine(task ? taskLabel(task) : names(pathsOf(changes), 4), 80),
  }));
  const kinds = record.mode === "attempts" ? [iterations, saves] : [saves, iterations];
  return kinds.flatMap((kind) => kind.reverse());
}
