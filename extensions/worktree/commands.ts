// Runs the user's commands in a worktree while no loop does.
import { join } from "node:path";
import { runCheck } from "../checks/run/run-check.ts";
import { type Redirect, type Redirected, redirectFor } from "../copy/redirect.ts";
import { Refusal } from "../core/input/refusal.ts";
import { type Job, checkCommands } from "../core/journal/job.ts";
import type { LoopRecord } from "../core/journal/record.ts";
import { RECORDS } from "../core/project/own-paths.ts";
import { tasksInPlace } from "../core/rules/results.ts";
import { type Worktree, projectIn } from "../state/worktrees.ts";
import type { Shell } from "../system/process/process.ts";
import { oneLine, wholeCommand } from "../text/text.ts";

/** Whoever typed the subcommand. */
export interface Caller {
  /** The user's project. */
  checkout: string;
  signal?: AbortSignal;
  shell?: Shell;
  say(text: string): void;
  /** `--unfinished`: the work is to leave though it has not reached its `--until`. */
  unfinished?: boolean;
}

export function redirectInto(checkout: string, { root, prefix, branch }: Worktree, job: Job): Redirect {
  return redirectFor({ worktree: { branch, checkout }, ...job, prefix }, root)!;
}

export const INTERRUPTED = "Interrupted. Nothing of yours has changed.";

let logsMade = 0;

/** Its log is in the user's project, where it outlasts the worktree. `how` is for the line that announces it. */
export function runIn(
  worktree: Worktree,
  command: string,
  job: Job,
  { checkout, signal, shell, say }: Caller,
  how = "in the worktree",
) {
  say(`Running ${oneLine(wholeCommand(command), 200)} ${how}.`);
  const redirect = redirectInto(checkout, worktree, job);
  const start = ({ command: line, ...redirected }: Redirected) =>
    runCheck(line, {
      ...redirected,
      project: projectIn(worktree),
      log: join(checkout, RECORDS.logs, worktree.id, `worktree-${Date.now().toString(36)}${++logsMade}.log`),
      timeoutMs: job.settings.checkTimeout,
      signal,
    });
  const block = (reason: string) => {
    throw new Refusal(reason);
  };
  return redirect.run(command, start, {
    kind: command === job.settings.setup ? "setup" : "check",
    shell,
    signal,
    warn: say,
    block,
  });
}

/** The loop's checks, and the commands that verified the tasks which are in place. */
export function commandsToPass(record: LoopRecord): string[] {
  const own = tasksInPlace(record).flatMap(({ task }) => task?.verification?.command ?? []);
  return [...new Set([...checkCommands(record.job.settings), ...own])];
}
