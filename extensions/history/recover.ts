import { takeBackLent } from "../copy/redirect/tracked.ts";
import { finishCutOffCommit } from "../git/commit/users-index.ts";
import { type Place, withoutGit } from "../git/workspace.ts";
import { saveSentence } from "../report/account/events.ts";
import { lastOwnLoop } from "../state/journal.ts";
import { copiesFor } from "../state/worktrees.ts";
import { orUndefined } from "../system/errors.ts";
import { someOf } from "../text/text.ts";
import { liftAfterCrash } from "../tree/overlay.ts";
import { withTree } from "../tree/tree.ts";
import { removeCopies } from "../tree/workers.ts";
import { workspaceFor } from "../tree/workspace.ts";

/** Finishes what a crash left half done, before anything else looks at the files. Call it under the lock. Returns what to say. */
export async function recoverFromCrash(project: string, place: Place): Promise<string[]> {
  takeBackLent(place.root);
  await finishCutOffCommit(place);
  // A journal that cannot be read is reported by whoever needs it.
  const record = orUndefined(() => lastOwnLoop(project));
  const overlay = record?.main.overlay;
  const hasCopies = record && copiesFor(project, record.id).length > 0;
  if (!record || !(overlay || hasCopies)) return [];
  const [saves, warnings] = [record.saves.length, record.warnings.length];
  const workspace = await workspaceFor(project, record.canUndo ? place : withoutGit(project), record.job);
  const back = await withTree(project, workspace, record, async (tree) => {
    const uncovered = overlay ? await liftAfterCrash(tree, overlay) : [];
    await removeCopies(tree);
    return uncovered;
  });
  return [
    ...(back.length > 0
      ? [`A crash had left the original tests over the work, so the agent's version is back: ${someOf(back)}.`]
      : []),
    ...(record.canUndo
      ? record.saves.slice(saves).map((save) => `${saveSentence(save, "ralph")} --loop ${record.id}`)
      : []),
    ...record.warnings.slice(warnings),
  ];
}
