import type { Step } from "../core/journal/events.ts";
import { type SnapshotId, pathsOf } from "../core/journal/snapshot.ts";
import { merge } from "../git/merge.ts";
import { allFrom } from "./rewind.ts";
import type { Tree } from "./tree.ts";

/** The files of `now` as they would be without these runs. What others did to the same files stays, where it can. */
export async function filesWithout(tree: Tree, now: SnapshotId, runs: readonly Step[]): Promise<SnapshotId> {
  const { workspace, repo } = tree;
  let files = now;
  for (const { before, after, changes } of runs.toReversed()) {
    const paths = tree.workIn(changes);
    if (paths.length === 0) continue;
    const moved = new Set(repo ? pathsOf(await tree.changes(after, files)) : []);
    let asBefore = paths;
    if (repo && paths.some((path) => moved.has(path))) {
      const { merged, conflicts } = await merge(
        repo,
        await workspace.compose(before, allFrom(after, paths)),
        files,
        before,
      );
      if (!conflicts.includes(".")) [files, asBefore] = [merged, conflicts];
    }
    files = await workspace.compose(files, allFrom(before, asBefore));
  }
  return files;
}
