// A night as it would be started: what the user chose, then what the config sets, then guesses.
import { readConfig, readConfigured } from "../../../config/config-file.ts";
import type { LoopLine } from "../../../config/loop-line.ts";
import { demandSandbox } from "../../../copy/sandbox/confine.ts";
import { programIn } from "../../../core/input/agent-command.ts";
import { messageOf } from "../../../core/input/refusal.ts";
import type { Job } from "../../../core/journal/job.ts";
import { MAX_ITERATIONS } from "../../../core/journal/settings.ts";
import type { Task } from "../../../core/project/task.ts";
import { defineJob } from "../../../loop/start/job.ts";
import { wholeTestCommand } from "../../../qa/commands.ts";
import { talkByList } from "../../../state/inbox.ts";
import { readLastLoop } from "../../../state/journal.ts";
import { orUndefined } from "../../../system/errors.ts";
import { isOpen } from "../../../tasks/pick.ts";
import { viewTasks } from "../../../tasks/view.ts";
import { settingsFlags } from "../start.ts";

const FOR_EACH_TASK = { iterations: 3, dollars: 2 };
const AT_LEAST = { iterations: 10, dollars: 5 };
/** Most of an agent's tokens are read from a cache, and cost little. */
const TOKENS_A_DOLLAR = 1_000_000;

export type Flags = LoopLine["flags"];

/** The user's flags, and the lines that they changed. A key that is there with no value turns its guess off. */
export type Chosen = Flags & { tasks: string };

export interface Evening {
  /** Those of the loop, guesses included. */
  flags: Flags;
  job: Job;
  openTasks: number;
  /** Why the night cannot have a sandbox, if so. */
  noSandbox?: string;
  /** The open ones that the user left out of the last loop on this list. */
  dropped: Task[];
}

/** With those that a note has reopened, or that wait to be added. */
export async function openTasksIn(project: string, file: string): Promise<Task[]> {
  const talk = talkByList(project).get(file);
  return (await viewTasks(project, file, talk && { talk, failedTasks: [] })).tasks.filter(isOpen);
}

function droppedAmong(project: string, file: string | undefined, open: Task[]): Task[] {
  const skipped = orUndefined(() => readLastLoop(project, ({ job }) => job.tasksFile === file))?.talk.skipped ?? [];
  // A new plan gives the same ids to other tasks.
  return open.filter((task) => skipped.some(({ key, title }) => key === task.key && title === task.title));
}

/**
 * A cost budget ends the loop of an agent program that reports no cost, as with an unpriced model, unless tokens are
 * counted too. That is right for the user's own budget, but a guess must not do it.
 */
export function guessBudget(project: string, chosen: Flags, dollars: number): Flags {
  const { configured } = readConfigured(project);
  if ("maxCost" in chosen || "maxCost" in configured) return {};
  if (!chosen.agent) return { maxCost: dollars };
  return {
    ...(programIn(chosen.agent)?.tellsCost && { maxCost: dollars }),
    ...(!("maxTokens" in configured) && { maxTokens: dollars * TOKENS_A_DOLLAR }),
  };
}

/** It changes nothing, and throws the Refusal that the loop would. */
export async function planEvening(project: string, chosen: Chosen): Promise<Evening> {
  const open = await openTasksIn(project, chosen.tasks);
  const openTasks = open.length;
  const check = chosen.until ? undefined : wholeTestCommand(project, readConfig(project).settings.qa);
  const isInCopy = chosen.worktree ?? !("background" in chosen && !chosen.background);
  const noSandbox = isInCopy ? await demandSandbox(chosen.agent).then(() => undefined, messageOf) : "It needs a copy.";
  const guesses: Flags = {
    checks: check ? [check] : undefined,
    maxIterations: Math.min(MAX_ITERATIONS, Math.max(AT_LEAST.iterations, openTasks * FOR_EACH_TASK.iterations)),
    ...guessBudget(project, chosen, Math.max(AT_LEAST.dollars, openTasks * FOR_EACH_TASK.dollars)),
    review: true,
    background: chosen.worktree ? undefined : true,
    sandbox: noSandbox ? undefined : true,
  };
  const { configured } = readConfigured(project);
  const unset = Object.entries(guesses).filter(([key]) => !(key in configured));
  const all = Object.entries({ ...Object.fromEntries(unset), ...chosen });
  const flags: Flags = Object.fromEntries(all.filter(([, value]) => value !== undefined));
  const { job } = await defineJob(project, { kind: "start", flags: settingsFlags(flags), agentCommand: flags.agent });
  return { flags, job, openTasks, noSandbox, dropped: droppedAmong(project, job.tasksFile, open) };
}
