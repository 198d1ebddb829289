import type { Outcome } from "../../core/journal/outcome.ts";
import type { HookName } from "../../core/journal/settings.ts";
import type { Loop } from "../loop.ts";

/** A failing hook is only reported. */
export async function runHook(loop: Loop, name: HookName, outcome?: Outcome): Promise<void> {
  const command = loop.settings.hooks[name];
  if (!command?.trim()) return;
  const { iterations, standing } = loop.record;
  const result = await loop.command(command, name, {
    RALPH_CWD: loop.tree.project,
    RALPH_LOOP_ITERATION: String(iterations.length + Number(name === "ralph_loop_start")),
    RALPH_TOTAL_ITERATIONS: String(iterations.length),
    RALPH_MAX_ITERATIONS: String(loop.settings.maxIterations),
    RALPH_TASKS_NOT_PASSING: String(standing.tasks ? standing.tasks.total - standing.tasks.done : 0),
    ...(outcome && { RALPH_OUTCOME: outcome }),
  });
  if (result.exitCode !== 0 && result.ending !== "aborted")
    loop.journal.warn(`The hook ${name} failed: ${result.headline}`);
}
