import type { Step } from "../core/journal/events.ts";
import { type SnapshotId, pathsOf } from "../core/journal/snapshot.ts";
import type { Tree } from "./tree.ts";

/** The change that takes a run out again. */
export const reversed = ({ before, after, changes }: Step) => ({
  before: after,
  after: before,
  paths: pathsOf(changes),
});

/** The files of `now` as they would be without these runs. What others did to the same files stays, where it can. */
export async function filesWithout(tree: Tree, now: SnapshotId, runs: readonly Step[]): Promise<SnapshotId> {
  let files = now;
  for (const run of runs.toReversed()) {
    const paths = tree.workIn(run.changes);
    if (paths.length === 0) continue;
    const moved = new Set(tree.repo ? await tree.pathsBetween(run.after, files) : []);
    let asBefore = paths;
    if (paths.some((path) => moved.has(path))) {
      const { merged, conflicts } = await tree.apply({ ...reversed(run), paths }, files);
      if (!conflicts.includes(".")) [files, asBefore] = [merged, conflicts];
    }
    files = await tree.mix(files, run.before, asBefore);
  }
  return files;
}
