// A worker's worktree. Nothing in it is the user's, so whatever is in the way is overwritten.
import { existsSync, mkdirSync, rmSync } from "node:fs";
import { join, posix } from "node:path";
import { type SnapshotId, pathsOf } from "../../core/journal/snapshot.ts";
import { MAX_UNTRACKED_BYTES } from "../../git/capture.ts";
import { covers, lstatIfThere, onDisk } from "../../git/paths.ts";
import { endOperation } from "../../git/operation.ts";
import { head } from "../../git/refs.ts";
import { gitIn } from "../../git/run.ts";
import { writeWhole } from "../../system/files.ts";
import { copiesThatFit, folderFor, folderOf, neededBy, rootIn } from "../../copy/place.ts";
import { type Copied, survey } from "../../copy/survey.ts";
import type { Tree } from "../tree.ts";

/** Names the folder of a loop's workers from before it is made until after it is removed, so that a crash leaves no stray. */
export const workersNote = (privateDir: string, loopId: string) => join(privateDir, `workers-${loopId}`);
export const workersFolderName = (loopId: string) => `${loopId}-workers`;
/** Its date is when the worktree was ready. An ignored file that is newer is the worker's. */
export const readyNote = (root: string) => join(folderOf(root), "ready");

/** What every worktree of one loop is made from. */
export interface Source {
  home: Tree;
  folder: string;
  copies: Copied[];
  /** Submodules and nested repositories, as `covers` takes them. A worktree has plain copies. */
  nested: Set<string>;
  /** How many the disk has room for. */
  fitting: number;
  warnings: string[];
}

export async function surveySource(home: Tree): Promise<Source> {
  const repo = home.repo!;
  const { root, prefix, privateDir } = repo.place;
  const { id, job } = home.journal.record;
  const folder = folderFor(root, workersFolderName(id));
  const needed = neededBy(job).map((file) => posix.join(prefix, file));
  const { copies, uncommitted, bytes, warnings } = await survey(repo, (await head(home.repo!))!, needed);
  for (const path of uncommitted) {
    // The others come from a snapshot.
    const stats = lstatIfThere(join(root, path));
    if (stats && stats.size > MAX_UNTRACKED_BYTES) copies.push({ path, stats });
  }
  const nested = new Set([...(await home.workspace.nestedStamps!()).keys()].flatMap((path) => [path, `${path}/`]));
  const fitting = copiesThatFit(folder, bytes);
  writeWhole(workersNote(privateDir, id), folder);
  return { home, folder, copies, nested, fitting, warnings };
}

export const workerRoot = (folder: string, checkout: string, worker: number) =>
  rootIn(join(folder, String(worker)), checkout);

/** False before it is made, and once its agent has broken it. */
export const isWhole = (root: string) => lstatIfThere(join(root, ".git"))?.isFile() && existsSync(readyNote(root));

/** Git misreads a worktree that another process is still adding, so call this for one at a time. */
export async function addWorktree({ home }: Source, root: string): Promise<void> {
  rmSync(folderOf(root), { recursive: true, force: true });
  mkdirSync(root, { recursive: true, mode: 0o700 });
  await home.repo!.user.bytes(["worktree", "add", "--quiet", "--force", "--detach", "--no-checkout", root]);
}

/** Puts HEAD and the index at the loop's commit, whatever the last agent left there. Only `--hard` writes files. */
export async function standAt({ home }: Source, root: string, how: "--hard" | "--mixed"): Promise<void> {
  await endOperation(home.repo!, root);
  const git = gitIn(root, { config: home.repo!.noHooks });
  // On a branch, a reset would move that.
  await git.bytes(["update-ref", "--no-deref", "HEAD", (await head(home.repo!))!]);
  await git.bytes(["reset", "--quiet", "--no-recurse-submodules", how]);
}

/** Makes the files those of `target`, and returns the paths that changed. */
export async function showFiles(tree: Tree, { nested }: Source, target: SnapshotId): Promise<string[]> {
  const { workspace } = tree;
  const present = (await tree.capture()).snapshot;
  const paths = pathsOf(await tree.changes(present, target)).filter((path) => !covers(nested, path));
  if (paths.length === 0) return [];
  await tree.own(async () => {
    const { leftAlone } = await workspace.putBack(target, paths, present);
    for (const path of leftAlone) rmSync(onDisk(workspace.place.root, path), { recursive: true, force: true });
    if (leftAlone.length > 0) await workspace.putBack(target, leftAlone, (await workspace.capture()).id);
  });
  return paths;
}
