import type { Outcome } from "../core/journal/outcome.ts";
import type { HookName } from "../core/journal/settings.ts";
import type { Run } from "./run.ts";

/** A failing hook is only reported. */
export async function runHook(run: Run, name: HookName, outcome?: Outcome): Promise<void> {
  const command = run.settings.hooks[name];
  if (!command?.trim()) return;
  const { iterations, standing } = run.record;
  const result = await run.command(command, name, {
    RALPH_CWD: run.project,
    RALPH_LOOP_ITERATION: String(iterations.length + Number(name === "ralph_loop_start")),
    RALPH_TOTAL_ITERATIONS: String(iterations.length),
    RALPH_MAX_ITERATIONS: String(run.settings.maxIterations),
    RALPH_TASKS_NOT_PASSING: String(standing.tasks ? standing.tasks.total - standing.tasks.done : 0),
    ...(outcome && { RALPH_OUTCOME: outcome }),
  });
  if (result.exitCode !== 0 && result.ending !== "aborted") run.warn(`The hook ${name} failed: ${result.headline}`);
}
