import { existsSync } from "node:fs";
import { applyEntry } from "../../core/journal/apply.ts";
import { type Ending, errorEnding } from "../../core/journal/outcome.ts";
import { setPaused } from "../../state/inbox.ts";
import { saveBranch } from "../../tree/branch.ts";
import { vitalFolders } from "../../tree/lock.ts";
import { removeCopies } from "../../tree/workers.ts";
import type { Loop } from "../loop.ts";
import type { Mode } from "../modes/mode.ts";
import type { Crew } from "../workers/crew.ts";
import { withClosingRun } from "./closing-run.ts";
import { runHook } from "./hooks.ts";
import { readSteering } from "./steering.ts";

/** Every step here is tried even if the one before failed: the user must hear of the ending, whatever the disk says. */
export async function closeLoop(loop: Loop, mode: Mode, reached: Ending, crew?: Crew): Promise<Ending> {
  const { journal, record } = loop;
  let ending = reached;
  const attempt = async (step: () => unknown) => {
    try {
      await step();
    } catch (error) {
      if (ending.outcome !== "error") ending = errorEnding(error);
    }
  };
  await attempt(() => crew?.dismiss(reached));
  loop.control.windDown();
  await attempt(async () => (ending = (await mode.close?.(ending)) ?? ending));
  await attempt(() => removeCopies(loop.tree));
  if (crew) await attempt(async () => (ending = await crew.confirm(ending)));
  await attempt(() => readSteering(loop));
  await attempt(() => setPaused(journal.home, false));
  await attempt(async () => (ending = await withClosingRun(loop, ending)));
  if (loop.job.worktree) await attempt(() => saveBranch(loop.tree));
  const atCap =
    record.iterations.length >= loop.settings.maxIterations &&
    (ending.outcome === "limit" || ending.outcome === "finished");
  if (ending.outcome === "complete") await attempt(() => runHook(loop, "ralph_complete", ending));
  if (atCap) await attempt(() => runHook(loop, "ralph_max_iterations", ending));
  await attempt(() => runHook(loop, "ralph_end", ending));
  await attempt(() => loop.processes.nameSurvivors());
  if (ending.outcome === "error") ending = lostFolder(loop) ?? ending;
  await attempt(() => journal.emit({ type: "end", ending }));
  if (record.ending !== ending) applyEntry(record, { type: "end", ending, at: new Date().toISOString() });
  return ending;
}

/** Whichever step met it first has worded that badly. */
function lostFolder({ tree }: Loop): Ending | undefined {
  const gone = vitalFolders(tree.workspace.place).find((folder) => !existsSync(folder));
  if (gone === undefined) return undefined;
  return errorEnding(`${gone} was moved or removed. If the project has moved, ralph resume goes on in its new place.`);
}
