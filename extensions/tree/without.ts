import type { Step } from "../core/journal/iteration.ts";
import { type SnapshotId, pathsOf } from "../core/journal/snapshot.ts";
import { merge } from "../git/snapshot/merge.ts";
import type { Workspace } from "../git/workspace.ts";
import { type Tree, allFrom } from "./tree.ts";

/** The change that takes a run out again. */
export const reversed = ({ before, after, changes }: Step) => ({
  before: after,
  after: before,
  paths: pathsOf(changes),
});

/** The files of `now` as they would be without these runs. What others did to the same files stays, where it can. */
export async function withoutRuns(workspace: Workspace, now: SnapshotId, runs: readonly Step[]): Promise<SnapshotId> {
  const { repo } = workspace;
  let files = now;
  for (const { before, after, changes } of runs.toReversed()) {
    const paths = pathsOf(changes);
    if (paths.length === 0) continue;
    const moved = new Set(repo && after !== files ? pathsOf(await workspace.changes(after, files)) : []);
    let asBefore = paths;
    if (repo && paths.some((path) => moved.has(path))) {
      const without = await workspace.compose(after, allFrom(before, paths));
      const { merged, conflicts } = await merge(repo.exact, after, files, without);
      if (!conflicts.includes(".")) [files, asBefore] = [merged, conflicts];
    }
    files = await workspace.compose(files, allFrom(before, asBefore));
  }
  return files;
}

/** The same, but the list and the state files stay as they are. */
export function filesWithout(tree: Tree, now: SnapshotId, runs: readonly Step[]): Promise<SnapshotId> {
  const workOf = (run: Step) => ({ ...run, changes: run.changes.filter(({ path }) => !tree.isBookkeeping(path)) });
  return withoutRuns(tree.workspace, now, runs.map(workOf));
}
