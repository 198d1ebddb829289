import type { Ending } from "../../core/journal/outcome.ts";
import { branchName } from "../../core/journal/position.ts";
import type { HookName } from "../../core/journal/settings.ts";
import { accountOf } from "../../report/account.ts";
import { shortSummary } from "../../report/text/summary.ts";
import { oneLine } from "../../text/text.ts";
import type { Lane } from "../lane.ts";

/** The system limits a variable's size. */
const LINE_LENGTH = 1000;

/** A failing hook is only reported. */
export async function runHook(lane: Lane, name: HookName, ending?: Ending): Promise<void> {
  const command = lane.settings.hooks[name];
  if (!command?.trim()) return;
  const { id, iterations, standing } = lane.record;
  const { checkout } = lane.state;
  const summary = ending ? shortSummary(accountOf({ ...lane.record, ending })) : [];
  const result = await lane.command(command, name, {
    RALPH_CWD: lane.tree.project,
    RALPH_LOOP_ITERATION: String(iterations.length + Number(name === "ralph_loop_start")),
    RALPH_TOTAL_ITERATIONS: String(iterations.length),
    RALPH_MAX_ITERATIONS: String(lane.settings.maxIterations),
    RALPH_TASKS_NOT_PASSING: String(standing.tasks ? standing.tasks.total - standing.tasks.done : 0),
    RALPH_LOOP_ID: id,
    RALPH_BRANCH: branchName(checkout?.branch ?? ""),
    RALPH_REASON: oneLine(ending?.reason ?? "", LINE_LENGTH),
    RALPH_SUMMARY: summary.map((line) => oneLine(line, LINE_LENGTH)).join("\n"),
    ...(ending && name === "ralph_end" && { RALPH_OUTCOME: ending.outcome }),
  });
  if (result.exitCode !== 0 && result.ending !== "aborted")
    lane.journal.warn(`The hook ${name} failed: ${result.headline}`);
}
