// The loops whose worktrees are still there.
import type { LoopRecord } from "../../core/journal/record.ts";
import { locate } from "../../git/workspace.ts";
import { readLoop } from "../../state/journal.ts";
import { type Worktree, projectIn, worktreesOf } from "../../state/worktrees.ts";
import { orUndefined } from "../../system/errors.ts";
import { load } from "../../system/load.ts";
import { runningIn, runningLoop } from "../../tree/lock.ts";

export interface OpenLoop {
  worktree: Worktree;
  record: LoopRecord;
  running: boolean;
}

export const runsIn = (project: string) => runningIn(project)?.loopId;

/** Starting git takes longer than the rest of `status`. It is needed only in a folder that a repository around it ignores. */
export const isRunning = async (project: string, { id, ending }: LoopRecord) =>
  !ending && (runsIn(project) === id || runningLoop(await locate(project))?.loopId === id);

/** Oldest first. It also clears away what a crash has left of others. */
export async function openLoops(checkout: string): Promise<OpenLoop[]> {
  if (worktreesOf(checkout).length === 0) return [];
  const { needsTidying, tidy } = await load(() => import("../../worktree/remove.ts"));
  for (const worktree of worktreesOf(checkout)) if (needsTidying(checkout, worktree)) await tidy(checkout, worktree);
  return worktreesOf(checkout).flatMap((worktree) => {
    const project = projectIn(worktree);
    const record = worktree.ending ? undefined : orUndefined(() => readLoop(project, worktree.id));
    return record ? [{ worktree, record, running: !record.ending && runsIn(project) === worktree.id }] : [];
  });
}

export type Unsettled = Omit<OpenLoop, "worktree"> & Partial<OpenLoop>;

/** The loops that run or wait to be merged. `known` is a record that has been read already. */
export async function unsettledLoops(checkout: string, known?: LoopRecord): Promise<Unsettled[]> {
  const id = runsIn(checkout);
  const record = id === undefined ? undefined : id === known?.id ? known : orUndefined(() => readLoop(checkout, id));
  return [...(record && !record.ending ? [{ record, running: true }] : []), ...(await openLoops(checkout))];
}
