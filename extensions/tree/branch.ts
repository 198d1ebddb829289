// A loop in a worktree of its own leaves all its work on its branch.
import { type SnapshotId, pathsOf } from "../core/journal/snapshot.ts";
import { ADD } from "../git/entries.ts";
import { commitTree, treeAfter, treeOf } from "../git/history.ts";
import { joinList } from "../git/paths.ts";
import { head } from "../git/refs.ts";
import { uncommittedPaths } from "../git/status.ts";
import { bringIndexUpTo, noteCommit, pathsIn } from "../git/users-index.ts";
import type { Tree } from "./tree.ts";

/** Commits those of the uncommitted files that `fits`, with no hook, and whether or not git knows the user. */
export async function commitToBranch(tree: Tree, message: string, fits: (path: string) => boolean) {
  const { repo, journal } = tree;
  if (!repo || !journal.record.job.worktree || journal.record.branch.end) return undefined;
  const paths = (await uncommittedPaths(repo)).filter(fits);
  const parent = await head(repo);
  if (paths.length === 0 || !parent) return undefined;
  const files = await treeAfter(repo, parent, (index) => repo.user.bytes(ADD, { index, input: joinList(paths) }));
  if (files === (await treeOf(repo.user, parent))) return undefined;
  const commit = await commitTree(repo.user, files, parent, `${message}\n`);
  await tree.outside(async () => {
    const forgetNote = noteCommit(repo.place, parent);
    await repo.user.bytes(["update-ref", "HEAD", commit, parent]);
    await bringIndexUpTo(repo, commit, paths);
    forgetNote();
  });
  return commit;
}

/** All that the agent has changed, and all that anyone has since `since`. What only the checks wrote stays out. */
export async function saveBranch(tree: Tree, since?: SnapshotId): Promise<void> {
  const { record } = tree.journal;
  const { id: snapshot } = await tree.workspace.capture();
  const work = new Set([
    ...record.iterations.flatMap(({ changes }) => pathsOf(changes)),
    ...record.saves.flatMap(({ paths }) => paths),
    ...(record.droppedPaths ?? []),
    ...pathsOf(await tree.changes(record.open?.before ?? since ?? snapshot, snapshot)),
  ]);
  const message = `Save the rest of the loop's work\n\nNo check has accepted this by itself.\nFrom the loop ${record.id}.`;
  const commit = await commitToBranch(tree, message, (path) => work.has(path) || tree.isBookkeeping(path));
  await tree.keep("branch", snapshot);
  tree.journal.emit({ type: "branch-saved", snapshot, commit });
}

/** At a resume, the closing commit is opened again: an unfinished task must still be the agent's, to be set aside. */
export async function reopenBranch({ keeper, journal }: Tree): Promise<void> {
  const commit = journal.record.branch.saved?.commit;
  if (!keeper || !commit || commit !== (await head(keeper.repo))) return;
  const { repo } = keeper;
  const parent = await repo.user.text(["rev-parse", `${commit}^`]);
  await bringIndexUpTo(repo, parent, await pathsIn(repo, commit));
  await repo.user.bytes(["update-ref", "HEAD", parent, commit]);
}
