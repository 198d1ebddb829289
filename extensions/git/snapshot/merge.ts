import type { SnapshotId } from "../../core/journal/snapshot.ts";
import { NOBODY } from "../commit/history.ts";
import { splitList } from "../paths.ts";
import { type Git, checkedId, gitFailure } from "../run.ts";

export interface Merged {
  /** Where there are conflicts, their files hold git's markers. */
  merged: SnapshotId;
  conflicts: string[];
}

/**
 * A three-way merge of trees, which touches no file. A repo's `user` merges with the user's drivers and settings, as
 * `git merge` would, and its `exact` with none. Git 2.39 takes no base, so it is given commits that imply one.
 */
export async function merge(
  git: Git,
  base: string,
  ours: string,
  theirs: string,
  config: string[] = [],
): Promise<Merged> {
  if (ours === base || theirs === base) return { merged: ours === base ? theirs : ours, conflicts: [] };
  const commit = (tree: SnapshotId, ...parent: string[]) =>
    git.text(["commit-tree", "-m", "merge", ...parent, checkedId(tree)], { config: NOBODY });
  const root = await commit(base);
  const sides = [await commit(ours, "-p", root), await commit(theirs, "-p", root)];
  const args = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ...sides];
  const result = await git.exec(args, { config: ["merge.directoryRenames=false", ...config] });
  const [merged, ...conflicts] = splitList(result.stdout);
  if (!merged || (result.exitCode !== 0 && result.exitCode !== 1)) throw gitFailure(args, result);
  // Some conflicts, such as over a folder, name no file.
  const unnamed = result.exitCode === 1 && conflicts.length === 0;
  return { merged: checkedId(merged), conflicts: unnamed ? ["."] : [...new Set(conflicts)] };
}
