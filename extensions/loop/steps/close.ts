import { existsSync } from "node:fs";
import { applyEntry } from "../../core/journal/apply.ts";
import { closingCommand } from "../../core/journal/job.ts";
import { type Ending, errorEnding } from "../../core/journal/outcome.ts";
import { setPaused } from "../../state/inbox.ts";
import { saveBranch } from "../../tree/branch.ts";
import { vitalFolders } from "../../tree/lock.ts";
import { removeCopies } from "../../tree/workers.ts";
import type { Lane } from "../lane.ts";
import type { Mode } from "../modes/mode.ts";
import type { Crew } from "../workers/crew.ts";
import { runHook } from "./hooks.ts";
import { readSteering } from "./steering.ts";

/** Every step here is tried even if the one before failed: the user must hear of the ending, whatever the disk says. */
export async function closeLoop(lane: Lane, mode: Mode, reached: Ending, crew?: Crew): Promise<Ending> {
  const { journal, record } = lane;
  let ending = reached;
  const inAnyCase = async (step: () => unknown) => {
    try {
      await step();
    } catch (error) {
      if (ending.outcome !== "error") ending = errorEnding(error);
    }
  };
  await inAnyCase(() => crew?.dismiss(reached));
  lane.control.windDown();
  await inAnyCase(async () => (ending = (await mode.close?.(ending)) ?? ending));
  await inAnyCase(() => removeCopies(lane.tree));
  if (crew) await inAnyCase(async () => (ending = await crew.confirm(ending)));
  await inAnyCase(() => setPaused(journal.home, false));
  await inAnyCase(async () => (ending = await withClosingRun(lane, ending)));
  if (lane.job.worktree) await inAnyCase(() => saveBranch(lane.tree));
  const atCap =
    record.iterations.length >= lane.settings.maxIterations &&
    (ending.outcome === "limit" || ending.outcome === "finished");
  if (ending.outcome === "complete") await inAnyCase(() => runHook(lane, "ralph_complete", ending));
  if (atCap) await inAnyCase(() => runHook(lane, "ralph_max_iterations", ending));
  await inAnyCase(() => runHook(lane, "ralph_end", ending));
  await inAnyCase(() => lane.processes.nameSurvivors());
  await inAnyCase(() => readSteering(lane));
  if (ending.outcome === "error") ending = lostFolder(lane) ?? ending;
  await inAnyCase(() => journal.emit({ type: "end", ending }));
  if (record.ending !== ending) applyEntry(record, { type: "end", ending, at: new Date().toISOString() });
  return ending;
}

/** Whichever step met it first has worded that badly. */
function lostFolder({ tree }: Lane): Ending | undefined {
  const gone = vitalFolders(tree.workspace.place).find((folder) => !existsSync(folder));
  if (gone === undefined) return undefined;
  return errorEnding(`${gone} was moved or removed. If the project has moved, ralph resume goes on in its new place.`);
}

/** A task loop that nothing checks shows how the project's own tests stand at its end. That changes no outcome. */
async function withClosingRun(lane: Lane, ending: Ending): Promise<Ending> {
  const command = closingCommand(lane.job);
  if (!command || lane.control.interruption || ending.outcome === "error") return ending;
  if (lane.record.iterations.length === 0) return ending;
  const closingRun = await lane.command(command);
  return closingRun.ending === "aborted" ? ending : { ...ending, closingRun };
}
