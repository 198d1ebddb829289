import type { Ending } from "../../core/journal/outcome.ts";
import { branchName } from "../../core/journal/position.ts";
import type { HookName } from "../../core/journal/settings.ts";
import { oneLine } from "../../core/text/text.ts";
import { accountOf } from "../../report/account.ts";
import { shortSummary } from "../../report/text/summary.ts";
import type { Loop } from "../loop.ts";

/** The system limits a variable's size. */
const LINE_LENGTH = 1000;

/** A failing hook is only reported. */
export async function runHook(loop: Loop, name: HookName, ending?: Ending): Promise<void> {
  const command = loop.settings.hooks[name];
  if (!command?.trim()) return;
  const { id, iterations, standing } = loop.record;
  const { checkout } = loop.state;
  const summary = ending ? shortSummary(accountOf({ ...loop.record, ending })) : [];
  const result = await loop.command(command, name, {
    RALPH_CWD: loop.tree.project,
    RALPH_LOOP_ITERATION: String(iterations.length + Number(name === "ralph_loop_start")),
    RALPH_TOTAL_ITERATIONS: String(iterations.length),
    RALPH_MAX_ITERATIONS: String(loop.settings.maxIterations),
    RALPH_TASKS_NOT_PASSING: String(standing.tasks ? standing.tasks.total - standing.tasks.done : 0),
    RALPH_LOOP_ID: id,
    RALPH_BRANCH: branchName(checkout?.branch ?? ""),
    RALPH_REASON: oneLine(ending?.reason ?? "", LINE_LENGTH),
    RALPH_SUMMARY: summary.map((line) => oneLine(line, LINE_LENGTH)).join("\n"),
    ...(ending && name === "ralph_end" && { RALPH_OUTCOME: ending.outcome }),
  });
  if (result.exitCode !== 0 && result.ending !== "aborted")
    loop.journal.warn(`The hook ${name} failed: ${result.headline}`);
}
