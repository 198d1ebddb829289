// A saved state may hold commits, a branch, staged versions, stash entries and a merge under way.
import type { Save } from "../core/journal/events.ts";
import { type Position, isSameHistory, operationAt } from "../core/journal/position.ts";
import { branchFor } from "../git/move.ts";
import { type Move, retrace } from "../git/retrace.ts";
import type { Tree } from "../tree/tree.ts";

/** From where the repository stands to where it would without the put-back that made this save. */
export async function positionsToRestore(tree: Tree, { positions }: Save): Promise<Move | undefined> {
  const now = positions && (await tree.position());
  return now && tree.keeper && { before: now, after: await retrace(tree.keeper, now, positions, true) };
}

const isAt = (now: Position, saved: Position) => isSameHistory({ ...now, branch: saved.branch }, saved);

/** Later commits are never taken off a branch, so the saved ones may have to go on another. Returns what to tell the user. */
export async function finishRestoring({ keeper, journal }: Tree, save: Save, { after: now }: Move): Promise<string[]> {
  const { id, positions, taken = [] } = save;
  if (!keeper || !positions) return [];
  const { before: saved, after: left } = positions;
  const isBack = isAt(now, saved);
  const operation = !isBack && operationAt(saved);
  const lostHead = saved.commit !== left.commit || saved.branch !== left.branch;
  const names = [saved.branch ?? "", `refs/heads/saved/${journal.record.id}-${id}`];
  const needsBranch = lostHead && !(isBack && now.branch === saved.branch);
  const branch = needsBranch && saved.commit && (await branchFor(keeper, saved.commit, names));
  return [
    taken.length > 0 && `Back from ${id}: ${taken.join("; ")}${operation ? `, all but the ${operation}` : ""}.`,
    branch && `HEAD has moved since, so its commits are on the branch ${branch}.`,
    operation &&
      `For the ${operation}, run git switch --detach ${left.commit?.slice(0, 12)} with no changes in the way, and restore ${id} again.`,
  ].filter((line) => typeof line === "string");
}
