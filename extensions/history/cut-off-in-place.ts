import { pathsOf } from "../core/journal/snapshot.ts";
import type { Tree } from "../tree/tree.ts";
import { withoutRuns } from "../tree/without.ts";
import { inPlaceAfter } from "./in-place.ts";
import { type CutOff, type Timeline, movesSince } from "./timeline.ts";

/** What undos and restores have left of the iteration that was cut off, as a change to the files as they are now. */
export async function cutOffInPlace(tree: Tree, { runs, cutOff }: Timeline): Promise<CutOff | undefined> {
  const { record } = tree.journal;
  const { begun } = record.trail;
  if (!cutOff || !begun) return undefined;
  const after = await tree.snapshot();
  const moves = movesSince(record, begun);
  const edited = new Set<string>();
  for (const [at, move] of moves.entries())
    for (const path of await tree.pathsBetween(move.after!, moves[at + 1]?.before ?? after)) edited.add(path);
  const inPlace = await inPlaceAfter(runs, tree);
  const own = cutOff.changes.filter(({ path }) => !edited.has(path) && inPlace.now(path).includes(cutOff.number));
  const without = await withoutRuns(tree.workspace, after, [{ ...cutOff, changes: own }]);
  const changes = await tree.changes(without, after);
  if (changes.length === 0) return undefined;
  const certain = new Set(pathsOf(cutOff.certain));
  const before = await tree.mix(cutOff.before, without, pathsOf(changes));
  await tree.keep(`${cutOff.number}-before`, before);
  return { number: cutOff.number, before, after, changes, certain: changes.filter(({ path }) => certain.has(path)) };
}
