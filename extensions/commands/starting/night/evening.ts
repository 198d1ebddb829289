// A night as it would be started: what the user chose, then what the config sets, then guesses.
import { readConfig, readConfigured } from "../../../config/config-file.ts";
import type { LoopLine } from "../../../config/loop-line.ts";
import type { Job } from "../../../core/journal/job.ts";
import { MAX_ITERATIONS } from "../../../core/journal/settings.ts";
import { defineJob } from "../../../loop/start/job.ts";
import { wholeTestCommand } from "../../../qa/commands.ts";
import { isOpen } from "../../../tasks/pick.ts";
import { readTaskList } from "../../../tasks/task-list.ts";
import { settingsFlags } from "../start.ts";

const FOR_EACH_TASK = { iterations: 3, dollars: 2 };
const AT_LEAST = { iterations: 10, dollars: 5 };

export type Flags = LoopLine["flags"];

/** The user's flags, and the lines that they changed. A key that is there with no value turns its guess off. */
export type Chosen = Flags & { tasks: string };

export interface Evening {
  /** Those of the loop, guesses included. */
  flags: Flags;
  job: Job;
  openTasks: number;
}

export async function openTasksIn(project: string, file: string): Promise<number> {
  return (await readTaskList(project, file)).tasks.filter(isOpen).length;
}

/** It changes nothing, and throws the Refusal that the loop would. */
export async function planEvening(project: string, chosen: Chosen): Promise<Evening> {
  const openTasks = await openTasksIn(project, chosen.tasks);
  const check = chosen.until ? undefined : wholeTestCommand(project, readConfig(project).settings.qa);
  const guesses: Flags = {
    checks: check ? [check] : undefined,
    maxIterations: Math.min(MAX_ITERATIONS, Math.max(AT_LEAST.iterations, openTasks * FOR_EACH_TASK.iterations)),
    maxCost: Math.max(AT_LEAST.dollars, openTasks * FOR_EACH_TASK.dollars),
    review: true,
    background: chosen.worktree ? undefined : true,
  };
  const { configured } = readConfigured(project);
  const unset = Object.entries(guesses).filter(([key]) => !(key in configured));
  const all = Object.entries({ ...Object.fromEntries(unset), ...chosen });
  const flags: Flags = Object.fromEntries(all.filter(([, value]) => value !== undefined));
  const { job } = await defineJob(project, { kind: "start", flags: settingsFlags(flags), agentCommand: flags.agent });
  return { flags, job, openTasks };
}
