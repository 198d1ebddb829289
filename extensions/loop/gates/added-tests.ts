// Tells a task that only adds tests, as plans that put tests first have them.
import { isManifest } from "../../copy/kinds.ts";
import type { FailedTest } from "../../core/journal/check.ts";
import type { SnapshotId } from "../../core/journal/snapshot.ts";
import { isConfigName, isYardstickName } from "../../checks/yardstick/overlay.ts";
import { isSameFile } from "../../core/rules/by-name.ts";
import { agentsEdits } from "../../core/rules/origin.ts";
import { workOf } from "../../tree/disputes.ts";
import type { Loop } from "../loop.ts";
import type { Candidate } from "./gate.ts";

export interface AddedTests {
  /** Each with a snapshot that has it without them. */
  files: { path: string; snapshot: SnapshotId }[];
  includes(test: FailedTest): boolean;
}

const PROSE = /\.(?:md|mdx|rst|adoc)$/i;

/** Undefined if the task did anything else, but for writing docs, or adding what its tests need. */
export async function onlyAddedTests({ tree, record }: Loop, candidate: Candidate): Promise<AddedTests | undefined> {
  const { original, changes } = await workOf(tree, candidate.snapshot, agentsEdits(record, candidate.work));
  const found: string[] = [];
  for (const { path, status } of changes) {
    const isForTests = isYardstickName(tree.rules, path) && !isConfigName(path);
    if (isManifest(path) || (PROSE.test(path) && !isForTests)) continue;
    if (!isForTests || status !== "added") return undefined;
    found.push(path);
  }
  if (found.length === 0) return undefined;
  await tree.keep("before-tests", original);
  return {
    files: found.map((path) => ({ path, snapshot: original })),
    includes: ({ file }) => found.some((path) => file !== undefined && isSameFile(path, file)),
  };
}
