// Gives a copy other files, or another commit. The caller has kept the snapshot of what it holds now.
import type { SnapshotId } from "../core/journal/snapshot.ts";
import { parentsOf } from "../git/paths.ts";
import { endOperation } from "../git/position/operation.ts";
import type { Repo } from "../git/repo.ts";
import type { Workspace } from "../git/workspace.ts";
import type { Copy } from "../state/worktrees.ts";
import { lstatIfThere, onDisk } from "../system/file-names.ts";
import { walk } from "../system/walk.ts";
import { keepCommits } from "./commits.ts";
import { deleteAll } from "./files.ts";
import { rescue } from "./rescue.ts";

/** Detaches HEAD at `commit` and resets the index, whatever was left there. No file changes. */
export async function standAt(copy: Copy, repo: Repo, commit: string): Promise<void> {
  const { user } = repo;
  await endOperation(repo, copy.root);
  await keepCommits(copy, [commit]);
  // On a branch, a reset would move that.
  await user.bytes(["update-ref", "--no-deref", "HEAD", commit]);
  await user.bytes(["reset", "--quiet", "--no-recurse-submodules", "--mixed"]);
}

interface Showing {
  /** The copy's own. */
  workspace: Workspace;
  present: SnapshotId;
  target: SnapshotId;
  paths: readonly string[];
}

/** Makes `paths` as they are in `target`. What is in the way goes to the archive of `project`. Returns what to say of it. */
export async function showSnapshot(project: string, copy: Copy, { workspace, present, target, paths }: Showing) {
  const { leftAlone } = await workspace.putBack(target, paths, present);
  if (leftAlone.length === 0) return [];
  const sentences = await clearAway(project, copy, leftAlone);
  await workspace.putBack(target, leftAlone, (await workspace.capture()).id);
  return sentences;
}

/** Removes what stands at `paths`, or the link or file that stands where a folder above one belongs. */
async function clearAway(project: string, copy: Copy, paths: readonly string[]): Promise<string[]> {
  const { root } = copy;
  const isNoFolder = (path: string) => !lstatIfThere(onDisk(root, path))?.isDirectory();
  const obstacles = [...new Set(paths.map((path) => parentsOf(path).find(isNoFolder) ?? path))];
  const files = obstacles.flatMap((path) => walk(root, path));
  const sentences = await rescue(project, copy, root, files, "-replaced");
  for (const path of obstacles) deleteAll(root, path);
  return sentences;
}
