// A worker's checks ran in its copy, which may hold files that did not land. So they run once more where the work is.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { failureLine } from "../../checks/run/run-check.ts";
import { rescueFolder } from "../../copy/rescue.ts";
import { checkCommands } from "../../core/journal/job.ts";
import { isFromWorker } from "../../core/journal/lanes.ts";
import { type Ending, stopped } from "../../core/journal/outcome.ts";
import type { LoopRecord } from "../../core/journal/record.ts";
import { decide } from "../../core/rules/decide.ts";
import { tasksInPlace } from "../../core/rules/results.ts";
import type { Lane } from "../lane.ts";
import type { Mode } from "../modes/mode.ts";
import { takeBaseline } from "../steps/baseline.ts";

const restsOnWorker = ({ standing }: LoopRecord) => standing.checks.length > 0 && isFromWorker(standing);

/** Before a list completes. What fails then is mended like any other check that fails with every task done. */
export async function checkBeforeCompleting(lane: Lane, mode: Mode): Promise<void> {
  const { record, control, tree } = lane;
  if (record.mode !== "tasks" || !restsOnWorker(record) || control.interruption) return;
  if (decide(record, Date.now())?.outcome === "complete") await takeBaseline(lane, mode, await tree.look());
}

/** At the ending, for what could not be checked before: a winning attempt, or tasks with only commands of their own. */
export async function confirmInPlace(lane: Lane, ending: Ending): Promise<Ending> {
  const commands = ending.outcome === "complete" ? unconfirmed(lane) : [];
  const { interruption } = lane.control;
  if (commands.length > 0 && interruption && interruption.outcome !== "complete") return interruption;
  for (const command of commands) {
    const result = await lane.command(command);
    if (result.ending === "aborted") return stopped("Interrupted before the checks had run where the work landed.");
    if (!result.passed)
      return {
        outcome: "blocked",
        reason: `It passed in a worker's copy. Where the work landed, ${failureLine(result)}`,
      };
  }
  return ending;
}

function unconfirmed({ record, settings, tree }: Lane): string[] {
  const checks = checkCommands(settings);
  if (checks.length > 0) return restsOnWorker(record) ? checks : [];
  // A later task may rightly break an earlier one's command, so these run again only if files were left behind.
  if (!existsSync(join(tree.project, rescueFolder({ id: record.id })))) return [];
  return [...new Set(tasksInPlace(record).flatMap(({ task }) => task?.verification?.command ?? []))];
}
