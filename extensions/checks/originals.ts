import type { FileChange, SnapshotId, SnapshotReader } from "../core/journal/snapshot.ts";
import { hasTestName } from "../core/project/test-files.ts";
import { type ProtectionRules, isGuardedTest, isInspected, isManifest } from "./protection-rules.ts";

/** Where the user's own version of a file is kept. */
export interface Origin {
  snapshot: SnapshotId;
  path: string;
}

/** The files as the user left them. Plain JSON, for the journal. */
export interface Baseline {
  start: SnapshotId;
  /** Only the paths that no longer go back to `start`: moved or merged by the agent, or changed by the user. */
  origins: Record<string, Origin[]>;
}

export function startBaseline(start: SnapshotId): Baseline {
  return { start, origins: {} };
}

/** What the user changed between iterations is theirs. `now` is the snapshot that holds those changes. */
export function adoptUserChanges(
  baseline: Baseline,
  rules: ProtectionRules,
  changes: FileChange[],
  now: SnapshotId,
): Baseline {
  const adopted = changes
    .filter(({ path }) => isInspected(rules, path))
    .map(({ path, status }) => [path, status === "deleted" ? [] : [{ snapshot: now, path }]] as const);
  return withOrigins(baseline, adopted);
}

/**
 * Of the changes made while checks or hooks ran, those that may be the user's. What a check leaves in a test folder is
 * no test, and a formatter does not make the agent's edit the user's. `earlier` is the snapshot from before they ran.
 */
export async function lessSideEffects(
  files: SnapshotReader,
  rules: ProtectionRules,
  baseline: Baseline,
  changes: FileChange[],
  earlier: SnapshotId,
): Promise<FileChange[]> {
  const inspected = changes.filter(({ path }) => isInspected(rules, path));
  const byAgent = new Set(inspected.length > 0 ? await changedSinceBaseline(files, baseline, earlier) : []);
  const isSideEffect = (path: string) => byAgent.has(path) || (isGuardedTest(rules, path) && !hasTestName(path));
  return inspected.filter(({ path, status }) => status === "deleted" || isManifest(rules, path) || !isSideEffect(path));
}

export function withOrigins(baseline: Baseline, entries: Iterable<readonly [string, readonly Origin[]]>): Baseline {
  const origins = { ...baseline.origins };
  for (const [path, from] of entries)
    origins[path] = [...new Map(from.map((origin) => [originKey(origin), origin])).values()];
  return { ...baseline, origins };
}

export const originKey = ({ snapshot, path }: Origin) => `${snapshot}:${path}`;

/** For a file that the agent added, this names a path that its snapshot does not hold. */
export function originsOf(baseline: Baseline, path: string): Origin[] {
  return Object.hasOwn(baseline.origins, path) ? baseline.origins[path]! : [{ snapshot: baseline.start, path }];
}

/** The paths, present or deleted, that may differ from their origins. */
export async function changedSinceBaseline(
  files: SnapshotReader,
  baseline: Baseline,
  now: SnapshotId,
): Promise<string[]> {
  const snapshots = new Set([
    baseline.start,
    ...Object.values(baseline.origins)
      .flat()
      .map((origin) => origin.snapshot),
  ]);
  const changed = new Set<string>();
  for (const snapshot of snapshots) {
    for (const { path } of snapshot === now ? [] : await files.changes(snapshot, now)) {
      const origins = originsOf(baseline, path);
      if (origins.length === 0 || origins.some((origin) => origin.snapshot === snapshot)) changed.add(path);
    }
  }
  return [...changed];
}
