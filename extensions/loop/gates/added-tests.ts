// Tells a task that only adds tests, as plans that put tests first have them.
import { type TestCase, namesTest, testChanges } from "../../checks/syntax/test-changes.ts";
import { isYardstickName } from "../../checks/yardstick/overlay.ts";
import { savedText } from "../../checks/yardstick/saved-text.ts";
import type { FailedTest } from "../../core/journal/check.ts";
import type { SnapshotId } from "../../core/journal/snapshot.ts";
import { isSameFile } from "../../core/rules/by-name.ts";
import { agentsEdits } from "../../core/rules/origin.ts";
import { hasTestName, isProse, listsDependencies } from "../../text/file-kinds.ts";
import { workOf } from "../../tree/disputes.ts";
import type { Loop } from "../loop.ts";
import type { Candidate } from "./gate.ts";

export interface AddedTests {
  /** Each with a snapshot that has it without them. */
  files: { path: string; snapshot: SnapshotId }[];
  includes(test: FailedTest): boolean;
}

/** Undefined if the task did anything else, but for writing docs, or adding what its tests need. */
export async function onlyAddedTests({ tree, record }: Loop, candidate: Candidate): Promise<AddedTests | undefined> {
  const { original, now, changes } = await workOf(tree, candidate.snapshot, agentsEdits(record, candidate.work));
  const found: { path: string; isNew: boolean; tests: TestCase[] }[] = [];
  for (const { path, status } of changes) {
    if (listsDependencies(path) || isProse(path)) continue;
    if (status === "deleted") return undefined;
    const isForTests = isYardstickName(tree.rules, path);
    const [before, after] = await Promise.all([original, now].map((files) => savedText(tree.workspace, files, path)));
    const read = await testChanges({ path: tree.inProject(path), before, after });
    const isNew = isForTests && status === "added";
    if ("unreadable" in read) {
      if (!isForTests) return undefined;
      if (isNew) found.push({ path, isNew, tests: [] });
    } else {
      if (read.changed.length + read.removed.length > 0 || (read.restChanged && !isForTests)) return undefined;
      if (isNew || read.added.length > 0) found.push({ path, isNew, tests: read.added });
    }
  }
  if (!found.some(({ path, tests }) => tests.length > 0 || hasTestName(path))) return undefined;
  await tree.keep("before-tests", original);
  return {
    files: found.map(({ path }) => ({ path, snapshot: original })),
    includes: ({ name, file }) =>
      found.some(({ path, isNew, tests }) => {
        if (file && !isSameFile(path, file)) return false;
        return (isNew && Boolean(file)) || tests.some((test) => namesTest(name, test));
      }),
  };
}
