// A saved state may hold commits, a branch, staged versions, stash entries and a merge under way.
import type { Save } from "../core/journal/save.ts";
import { type Position, isSameHistory, operationAt } from "../core/journal/position.ts";
import { advance, branchFor, isAncestor } from "../git/position/move.ts";
import type { PositionKeeper } from "../git/position/position.ts";
import { type Move, retrace } from "../git/position/retrace.ts";
import type { Tree } from "../tree/tree.ts";

/** From where the repository stands to where it would without the put-back that made this save. */
export async function positionsToRestore(tree: Tree, { positions }: Save): Promise<Move | undefined> {
  const now = positions && (await tree.position());
  if (!now || !tree.keeper) return undefined;
  const after = await retrace(tree.keeper, now, positions, { asked: true });
  return { before: now, after: { ...after, leftTip: positions.before.leftTip } };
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
  // A branch named "saved" rules out the first.
  const spares = (name: string) => ["/", "-"].map((mark) => `refs/heads/saved${mark}${journal.record.id}-${name}`);
  const needsBranch = lostHead && !(isBack && now.branch === saved.branch);
  const branch =
    needsBranch && saved.commit && (await branchFor(keeper, saved.commit, [saved.branch ?? "", ...spares(id)]));
  const second = await restoreLeftBranch(keeper, positions, spares(`${id}-left`));
  return [
    taken.length > 0 && `Back from ${id}: ${taken.join("; ")}${operation ? `, all but the ${operation}` : ""}.`,
    branch && `HEAD has moved since, so its commits are on the branch ${branch}.`,
    second && `The commits from before its switch are on the branch ${second}.`,
    operation &&
      `For the ${operation}, run git switch --detach ${left.commit?.slice(0, 12)} with no changes in the way, and restore ${id} again.`,
  ].filter((line) => typeof line === "string");
}

/** Commits that were made before a switch go back on the branch that was left. Returns the branch that they needed instead. */
async function restoreLeftBranch(keeper: PositionKeeper, { before: saved, after: left }: Move, names: string[]) {
  const tip = saved.leftTip;
  if (!tip || tip === left.commit || !left.branch || left.branch === saved.branch) return undefined;
  if (await advance(keeper, left.branch, left.commit, tip)) return undefined;
  return saved.commit && (await isAncestor(keeper.repo, tip, saved.commit)) ? undefined : branchFor(keeper, tip, names);
}
