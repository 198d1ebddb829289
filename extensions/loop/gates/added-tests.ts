// Tells a task that only adds tests, as plans that put tests first have them.
import { namesTest } from "../../checks/syntax/test-changes.ts";
import { isYardstickName } from "../../checks/yardstick/overlay.ts";
import type { FailedTest } from "../../core/journal/check.ts";
import { type SnapshotId, pathsOf } from "../../core/journal/snapshot.ts";
import { isSameTestFile } from "../../core/rules/by-name.ts";
import { agentsEdits } from "../../core/rules/origin.ts";
import { hasTestName, isProse, listsDependencies } from "../../text/file-kinds.ts";
import { workOf } from "../../tree/disputes.ts";
import type { Lane } from "../lane.ts";
import { sortChanges } from "../proof/changes.ts";
import type { Candidate } from "./gate.ts";

export interface AddedTests {
  /** Each with a snapshot that has it without them. */
  files: { path: string; snapshot: SnapshotId }[];
  includes(test: FailedTest): boolean;
}

/** Undefined if the task did anything else, but for writing docs, or adding what its tests need. */
export async function onlyAddedTests({ tree, record }: Lane, candidate: Candidate): Promise<AddedTests | undefined> {
  const work = await workOf(tree, candidate.snapshot, agentsEdits(record, candidate.work));
  const { product, toTry, editsTests } = await sortChanges(tree, work, new Set());
  const deletes = work.changes.some(({ path, status }) => status === "deleted" && !isProse(path));
  if (editsTests || deletes || !product.every(({ path }) => listsDependencies(path))) return undefined;
  const added = pathsOf(work.changes.filter(({ status }) => status === "added"));
  const found = toTry.filter(({ path, tests }) => tests.length > 0 || added.includes(path));
  if (!found.some(({ path, tests }) => tests.length > 0 || hasTestName(path))) return undefined;
  await tree.keep("before-tests", work.original);
  const paths = new Set([...pathsOf(found), ...added.filter((path) => isYardstickName(tree.rules, path))]);
  return {
    files: [...paths].map((path) => ({ path, snapshot: work.original })),
    includes: ({ name, file }) =>
      found.some(({ path, tests }) => {
        if (file && !isSameTestFile(path, file)) return false;
        return (added.includes(path) && Boolean(file)) || tests.some((test) => namesTest(name, test));
      }),
  };
}
