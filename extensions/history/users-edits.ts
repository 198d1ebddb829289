import type { Save } from "../core/journal/save.ts";
import type { Run } from "../core/journal/runs.ts";
import { pathsBetweenEach } from "../git/snapshot/compose.ts";
import type { Moved, Targets, Tree } from "../tree/tree.ts";
import type { Timeline } from "./timeline.ts";

/**
 * The files in which a put-back took away edits that were made outside any iteration.
 * Going back in time, a file stops being looked at once it reaches its target or an earlier put-back.
 */
export async function editsTaken(tree: Tree, { runs, left }: Timeline, targets: Targets, { save, restored }: Moved) {
  if (!save || !tree.repo) return [];
  const latestFirst: (Partial<Run> & Pick<Run, "paths">)[] = [
    { paths: [], gap: left ? [left, save.snapshot] : undefined },
    ...runs.toReversed(),
  ];
  const edits = await pathsBetweenEach(
    tree.repo,
    latestFirst.flatMap(({ gap }) => (gap ? [gap] : [])),
  );
  const [open, edited] = [new Set(restored), new Set<string>()];
  // What workers write in the list and the state files comes home between iterations too.
  const { workers, judging } = tree.journal.record;
  const known = new Set(judging.baselines.flatMap((baseline) => baseline.edited));
  const isWorkers = (path: string) => workers.size > 0 && tree.isBookkeeping(path) && !known.has(path);
  let returnedTo: Save | undefined;
  for (const [at, { kind, paths, before, after, gap, save: putBack }] of latestFirst.entries()) {
    const gapsEdits = (gap && edits.shift()) ?? [];
    // An undo that was restored again is as if neither had happened.
    if (putBack)
      returnedTo ??= latestFirst.slice(at + 1).find((run) => run.save && run.save.snapshot === putBack.after)?.save;
    const isCancelled = returnedTo !== undefined;
    if (putBack === returnedTo) returnedTo = undefined;
    if (returnedTo) continue;
    for (const path of isCancelled ? [] : paths)
      if (kind === "save" || [before, after].some((id) => id === targets.get(path))) open.delete(path);
    for (const path of gapsEdits) if (open.has(path) && (at === 0 || !isWorkers(path))) edited.add(path);
  }
  return [...edited].sort();
}
