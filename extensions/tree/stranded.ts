// Work in a loop's worktree that no commit can carry to the user.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Footprint } from "../core/journal/iteration.ts";
import { type SnapshotId, pathsOf } from "../core/journal/snapshot.ts";
import { listTree } from "../git/entries.ts";
import { covers, parentsOf } from "../git/paths.ts";
import { likelyPlace } from "../git/place.ts";
import { head } from "../git/refs.ts";
import { gitIn } from "../git/run.ts";
import { SUBMODULE } from "../git/snapshot/put-back.ts";
import { STATUS } from "../git/status.ts";
import { privateFilesOf } from "./private/files.ts";
import { isSubmodule } from "./private/withheld.ts";
import { Tree } from "./tree.ts";

/**
 * The submodules and nested repositories in which there is such work. `files` are as they are now, and `runs` those that
 * are in question.
 */
export async function strandedIn(tree: Tree, files: SnapshotId, runs: readonly Footprint[]): Promise<string[]> {
  const repo = tree.repo!;
  const stranded = new Set<string>();
  for (const path of new Set(runs.flatMap(({ nested }) => nested ?? [])))
    if (await holdsOwnWork(tree, path)) stranded.add(path);
  if (runs.length === 0 || !existsSync(join(repo.place.root, ".gitmodules"))) return [...stranded];

  // A worktree has a submodule's files as plain ones, which snapshots hold and commits do not.
  const listed = await listTree(repo.user, (await head(repo))!);
  const isCopied = (folder: string) => listed.get(folder)?.mode === SUBMODULE;
  const changedByRuns = new Set(runs.flatMap(({ changes }) => pathsOf(changes)));
  const changed = (await tree.pathsBetween(runs[0]!.before, files)).filter((path) => changedByRuns.has(path));
  for (const folder of changed.flatMap(parentsOf).filter(isCopied)) stranded.add(folder);
  return [...stranded];
}

async function holdsOwnWork({ repo, journal }: Tree, path: string): Promise<boolean> {
  const folder = join(repo!.place.root, path);
  if (!existsSync(join(folder, ".git"))) return false;
  const isUsers = covers((await privateFilesOf(repo!, journal.record)).names, path);
  if (!isUsers) {
    // A clone in an ignored folder is a tool of the agent's, and not its work.
    if (await repo!.user.succeeds(["check-ignore", "-q", `./${path}`])) return false;
    if (!(await isSubmodule(repo!, path))) return true;
  }
  const git = gitIn(folder);
  const [commit] = await git.lines(["rev-list", "-1", "HEAD", "--not", "--remotes"]);
  const usersClone = gitIn(join(likelyPlace(journal.record.job.worktree!.checkout).root, path));
  const isOnlyHere = commit && (!isUsers || !(await usersClone.succeeds(["cat-file", "-e", commit])));
  return Boolean(isOnlyHere) || (await git.exec(STATUS)).stdout.length > 0;
}
