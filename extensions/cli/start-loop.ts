import { SIGNALS, interruptOn, printEnding, printEntry } from "../commands/headless.ts";
import { piOnPath, runAttached, takeHandover, watchParent } from "../commands/starting/hand-over.ts";
import type { LoopRequest } from "../core/journal/job.ts";
import { stopped } from "../core/journal/outcome.ts";
import { Control } from "../loop/control.ts";
import { resumable } from "../state/journal.ts";
import { load } from "../system/load.ts";
import { budgetWarnings, externalAgent } from "./programs/external-agent.ts";

/** Runs a whole loop from the terminal, and returns its exit code. */
export function startLoop(project: string, request: LoopRequest, model?: string): Promise<number> {
  const job = request.kind === "start" ? request : resumable(project).job;
  const command = job.agentCommand;
  if (command) return withAgent(project, request, command);
  const launch = piOnPath(model ?? job.model, request.approve);
  return runAttached(launch, { project, request: request.kind === "start" ? { ...request, model } : request });
}

async function withAgent(project: string, request: LoopRequest, command: string, parent?: number): Promise<number> {
  const { runLoop } = await load(() => import("../loop/driver.ts"));
  const control = new Control();
  const giveBack = interruptOn(SIGNALS, control);
  const stopWatching = watchParent(parent, parent ?? 0, () => {
    control.interrupt(stopped("The command that started it has ended."));
    return true;
  });
  try {
    const record = await runLoop(request, {
      project,
      control,
      agent: externalAgent(project, command),
      vet: (settings) => budgetWarnings(command, settings),
      onEntry: printEntry,
    });
    return printEnding(record);
  } finally {
    giveBack();
    stopWatching();
  }
}

/** In a worktree, for the process that made it. */
export function takeLoop(project: string): Promise<number> {
  const { request, parent } = takeHandover();
  const job = request.kind === "start" ? request : resumable(project).job;
  return withAgent(project, request, job.agentCommand!, parent);
}
