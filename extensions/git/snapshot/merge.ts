import type { SnapshotId } from "../../core/journal/snapshot.ts";
import { NOBODY } from "../commit/history.ts";
import { splitList } from "../paths.ts";
import type { Repo } from "../repo.ts";
import { type Git, checkedId, gitFailure } from "../run.ts";

export interface Merged {
  /** Where there are conflicts, their files hold git's markers. */
  merged: SnapshotId;
  conflicts: string[];
}

/** A three-way merge of snapshots, which touches no file. */
export function merge({ exact }: Repo, base: SnapshotId, ours: SnapshotId, theirs: SnapshotId): Promise<Merged> {
  return mergeWith(exact, base, ours, theirs);
}

/** The same with the user's merge drivers and settings, as `git merge` would do it. */
export function mergeAsUser({ user }: Repo, base: string, ours: string, theirs: string): Promise<Merged> {
  return mergeWith(user, base, ours, theirs);
}

/** For snapshots, whose bytes are as on disk and must stay so. */
export function mergeWithDrivers({ user }: Repo, base: SnapshotId, ours: SnapshotId, theirs: SnapshotId) {
  return mergeWith(user, base, ours, theirs, ["merge.renormalize=false"]);
}

/** Git 2.39 takes no base, so it is given commits that imply one. */
async function mergeWith(git: Git, base: string, ours: string, theirs: string, config: string[] = []): Promise<Merged> {
  if (ours === base || theirs === base) return { merged: ours === base ? theirs : ours, conflicts: [] };
  const commit = (tree: SnapshotId, ...parent: string[]) =>
    git.text(["commit-tree", "-m", "merge", ...parent, checkedId(tree)], { config: NOBODY });
  const root = await commit(base);
  const args = [
    "merge-tree",
    "--write-tree",
    "-z",
    "--name-only",
    "--no-messages",
    await commit(ours, "-p", root),
    await commit(theirs, "-p", root),
  ];
  const result = await git.exec(args, { config: ["merge.directoryRenames=false", ...config] });
  const [merged, ...conflicts] = splitList(result.stdout);
  if (!merged || (result.exitCode !== 0 && result.exitCode !== 1)) throw gitFailure(args, result);
  // Some conflicts, such as over a folder, name no file.
  const unnamed = result.exitCode === 1 && conflicts.length === 0;
  return { merged: checkedId(merged), conflicts: unnamed ? ["."] : [...new Set(conflicts)] };
}
