import type { Origin, Originals } from "../../core/journal/originals.ts";
import type { FileChange, SnapshotId, SnapshotReader } from "../../core/journal/snapshot.ts";
import { hasTestName } from "../../text/file-kinds.ts";
import { type ProtectionRules, isGuardedTest, isInspected, isManifest } from "./protection-rules.ts";

export function originalsAt(start: SnapshotId): Originals {
  return { start, origins: {} };
}

/** What the user changed between iterations is theirs. `now` is the snapshot that holds those changes. */
export function adoptUserChanges(
  originals: Originals,
  rules: ProtectionRules,
  changes: FileChange[],
  now: SnapshotId,
): Originals {
  const adopted = changes
    .filter(({ path }) => isInspected(rules, path))
    .map(({ path, status }) => [path, status === "deleted" ? [] : [{ snapshot: now, path }]] as const);
  return withOrigins(originals, adopted);
}

/**
 * Of the changes made while checks or hooks ran, those that may be the user's. What a check leaves in a test folder is
 * no test, and a formatter does not make the agent's edit the user's. `earlier` is the snapshot from before they ran.
 */
export async function lessSideEffects(
  files: SnapshotReader,
  rules: ProtectionRules,
  originals: Originals,
  changes: FileChange[],
  earlier: SnapshotId,
): Promise<FileChange[]> {
  const inspected = changes.filter(({ path }) => isInspected(rules, path));
  const byAgent = new Set(inspected.length > 0 ? await changedFromOriginals(files, originals, earlier) : []);
  const isSideEffect = (path: string) => byAgent.has(path) || (isGuardedTest(rules, path) && !hasTestName(path));
  return inspected.filter(({ path, status }) => status === "deleted" || isManifest(rules, path) || !isSideEffect(path));
}

export function withOrigins(originals: Originals, entries: Iterable<readonly [string, readonly Origin[]]>): Originals {
  const origins = { ...originals.origins };
  for (const [path, from] of entries)
    origins[path] = [...new Map(from.map((origin) => [originKey(origin), origin])).values()];
  return { ...originals, origins };
}

export const originKey = ({ snapshot, path }: Origin) => `${snapshot}:${path}`;

/** For a file that the agent added, this names a path that its snapshot does not hold. */
export function originsOf(originals: Originals, path: string): Origin[] {
  return Object.hasOwn(originals.origins, path) ? originals.origins[path]! : [{ snapshot: originals.start, path }];
}

/** The paths, present or deleted, that may differ from their origins. */
export async function changedFromOriginals(
  files: SnapshotReader,
  originals: Originals,
  now: SnapshotId,
): Promise<string[]> {
  const snapshots = new Set([
    originals.start,
    ...Object.values(originals.origins)
      .flat()
      .map((origin) => origin.snapshot),
  ]);
  const changed = new Set<string>();
  for (const snapshot of snapshots) {
    for (const { path } of snapshot === now ? [] : await files.changes(snapshot, now)) {
      const origins = originsOf(originals, path);
      if (origins.length === 0 || origins.some((origin) => origin.snapshot === snapshot)) changed.add(path);
    }
  }
  return [...changed];
}
