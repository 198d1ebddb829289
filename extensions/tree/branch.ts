// A loop in a worktree of its own leaves all its work on its branch, and on no other.
import { keepCommits } from "../copy/commits.ts";
import { commitMark } from "../core/journal/commit-mark.ts";
import type { LoopRecord } from "../core/journal/record.ts";
import { agentsRuns } from "../core/journal/runs.ts";
import { type SnapshotId, pathsOf } from "../core/journal/snapshot.ts";
import { commitTree, treeOf, treeWithFiles } from "../git/commit/history.ts";
import { bringIndexUpTo, noteCommit, pathsOfCommit } from "../git/commit/users-index.ts";
import { covers } from "../git/paths.ts";
import { LOOPS_COMMIT } from "../git/position/reflog.ts";
import { currentBranch, head } from "../git/refs.ts";
import { uncommittedPaths } from "../git/status.ts";
import { privateFilesOf } from "./private/files.ts";
import { withheldAmong } from "./private/withheld.ts";
import type { Tree } from "./tree.ts";

export const UNDO_SUBJECT = "Put files back";

export const ownBranch = ({ job }: LoopRecord) => job.worktree && `refs/heads/${job.worktree.branch}`;

export async function isOnOwnBranch({ repo, journal: { record } }: Tree): Promise<boolean> {
  return (
    Boolean(repo && record.job.worktree && !record.branch.end) && (await currentBranch(repo!)) === ownBranch(record)
  );
}

/** Commits those of the uncommitted files that `fits` and are not withheld, with no hook and whether or not git knows the user. */
export async function commitToBranch(tree: Tree, message: string, fits: (path: string) => boolean) {
  if (!(await isOnOwnBranch(tree))) return undefined;
  const asked = (await uncommittedPaths(tree.repo!)).filter(fits);
  const withheld = await withheldAmong(tree, asked);
  const paths = asked.filter((path) => !withheld.has(path));
  return paths.length > 0 ? commitUnhooked(tree, paths, message) : undefined;
}

export async function commitUnhooked(tree: Tree, paths: readonly string[], message: string) {
  const repo = tree.repo!;
  const parent = (await head(repo))!;
  const files = await treeWithFiles(repo, parent, paths);
  if (paths.length > 0 && files === (await treeOf(repo.user, parent))) return undefined;
  const commit = await commitTree(repo.user, files, [parent], message);
  await tree.outside(async () => {
    const forgetNote = noteCommit(repo.place, parent);
    await repo.user.bytes(["update-ref", "-m", LOOPS_COMMIT, "HEAD", commit, parent]);
    await bringIndexUpTo(repo, commit, paths);
    forgetNote();
  });
  return commit;
}

/** All that the agent has changed, and all that anyone has since `since`. What only the checks wrote stays out. */
export async function saveBranch(tree: Tree, since?: SnapshotId): Promise<void> {
  const { record } = tree.journal;
  const snapshot = await tree.snapshot();
  // The commit replaces versions that are only staged.
  await keepCommits({ ...tree.workspace.place, id: record.id });
  const work = new Set([
    ...agentsRuns(record.runs).flatMap(({ changes }) => pathsOf(changes)),
    ...record.saves.flatMap(({ paths }) => paths),
    ...record.judging.baselines.flatMap(({ edited }) => edited),
    ...(record.branch.withheld ?? []),
    ...(await tree.pathsBetween(tree.journal.lane.open?.before ?? since ?? snapshot, snapshot)),
  ]);
  const message = `Save the rest of the loop's work\n\nNo check has accepted this by itself.\n${commitMark(record.id)}`;
  const commit = await commitToBranch(tree, message, (path) => work.has(path) || tree.isBookkeeping(path));
  // A private file that is ignored, or that the loop has deleted, is in no status.
  const { names } = await privateFilesOf(tree.repo!, record);
  const left = new Set(await uncommittedPaths(tree.repo!));
  const withheld = [...work].filter((path) => left.has(path) || covers(names, path));
  await tree.keep("branch", snapshot);
  tree.journal.emit({ type: "branch-saved", snapshot, commit, withheld });
}

/** At a resume, the closing commit is opened again: an unfinished task must still be the agent's, to be set aside. */
export async function reopenBranch(tree: Tree): Promise<void> {
  const { repo, journal } = tree;
  const commit = journal.record.branch.saved?.commit;
  if (!repo || !commit || commit !== (await head(repo)) || !(await isOnOwnBranch(tree))) return;
  const parent = await repo.user.text(["rev-parse", `${commit}^`]);
  await bringIndexUpTo(repo, parent, await pathsOfCommit(repo, commit));
  await repo.user.bytes(["update-ref", "HEAD", parent, commit]);
}
