import type { SnapshotId } from "../core/journal/snapshot.ts";
import { splitList } from "./paths.ts";
import { checkedId, gitFailure } from "./run.ts";
import type { Repo } from "./repo.ts";

export interface Merged {
  /** Where there are conflicts, their files hold git's markers. */
  merged: SnapshotId;
  conflicts: string[];
}

export const NOBODY = ["user.name=ralph", "user.email=ralph@invalid", "commit.gpgSign=false"];

/** A three-way merge of snapshots, which touches no file. Git 2.39 takes no base, so it is given commits that imply one. */
export async function merge({ exact }: Repo, base: SnapshotId, ours: SnapshotId, theirs: SnapshotId): Promise<Merged> {
  if (ours === base || theirs === base) return { merged: ours === base ? theirs : ours, conflicts: [] };
  const commit = (tree: SnapshotId, ...parent: string[]) =>
    exact.text(["commit-tree", "-m", "merge", ...parent, checkedId(tree)], { config: NOBODY });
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
  const result = await exact.attempt(args, { config: ["merge.directoryRenames=false"] });
  const [merged, ...conflicts] = splitList(result.stdout);
  if (!merged || (result.exitCode !== 0 && result.exitCode !== 1)) throw gitFailure(args, result);
  // Some conflicts, such as over a folder, name no file.
  const unnamed = result.exitCode === 1 && conflicts.length === 0;
  return { merged: checkedId(merged), conflicts: unnamed ? ["."] : [...new Set(conflicts)] };
}
