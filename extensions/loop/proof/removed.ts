// A task's proof lasts only as long as its tests do.
import { isParsedLanguage } from "../../checks/syntax/parse.ts";
import { type TestCase, namesTest, testChanges } from "../../checks/syntax/test-changes.ts";
import { savedText } from "../../checks/yardstick/saved-text.ts";
import type { Footprint } from "../../core/journal/iteration.ts";
import type { SnapshotId } from "../../core/journal/snapshot.ts";
import { judgementOf, tasksInPlace } from "../../core/rules/results.ts";
import { filesWithout } from "../../tree/without.ts";
import type { Lane } from "../lane.ts";
import { mayHoldTests } from "./changes.ts";

/** The tests that prove other tasks, and that these runs have removed. One that moved to another file is still there. */
export async function removedProofs(lane: Lane, now: SnapshotId, runs: readonly Footprint[]): Promise<string[]> {
  const { tree, record } = lane;
  const proofs = tasksInPlace(record).flatMap((accepted) => judgementOf(record, accepted).tests);
  const touched = runs.flatMap(({ changes }) => changes).filter(({ path }) => mayHoldTests(tree, path));
  if (proofs.length === 0 || touched.every(({ status }) => status === "added")) return [];

  const original = await filesWithout(tree, now, runs);
  const removed: TestCase[] = [];
  const present: TestCase[] = [];
  for (const path of new Set(touched.map(({ path }) => path).filter(isParsedLanguage))) {
    const [before, after] = await Promise.all([original, now].map((files) => savedText(tree.workspace, files, path)));
    const found = await testChanges({ path, before, after });
    if ("unreadable" in found) continue;
    removed.push(...found.removed);
    present.push(...found.added, ...found.changed, ...found.untouched);
  }
  const isAmong = (tests: TestCase[], name: string) => tests.some((test) => namesTest(name, test));
  return [...new Set(proofs)].filter((name) => isAmong(removed, name) && !isAmong(present, name));
}
