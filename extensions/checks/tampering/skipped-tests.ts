import type { Originals } from "../../core/journal/originals.ts";
import type { SnapshotId, SnapshotReader } from "../../core/journal/snapshot.ts";
import { languageOf } from "../syntax/parse.ts";
import { type OutlinedTest, pairTests } from "../syntax/test-outline.ts";
import { changedFromOriginals, originsOf } from "./originals.ts";
import { type ProtectionRules, mayHoldGuardedTests } from "./protection-rules.ts";
import { versionReader } from "./test-versions.ts";

interface SkippedTest {
  path: string;
  /** The text of the line that skips it. */
  line: string;
}

/** Existing tests that the agent has marked skipped, over all iterations so far. */
export async function newlySkipped(
  files: SnapshotReader,
  rules: ProtectionRules,
  originals: Originals,
  now: SnapshotId,
): Promise<SkippedTest[]> {
  if (!rules.guardTests) return [];
  const read = versionReader(files);
  const changed = await changedFromOriginals(files, originals, now);
  const paths = changed.filter((path) => languageOf(path) && mayHoldGuardedTests(rules, path));
  const found: SkippedTest[] = [];
  const pathOf = new Map<OutlinedTest, string>();
  const earlierOf = new Map<OutlinedTest, OutlinedTest>();
  const allEarlier = new Set<OutlinedTest>();
  for (const path of paths) {
    const [current] = await read([{ snapshot: now, path }]);
    const versions = await read(originsOf(originals, path));
    const earlier = versions.flatMap((original) => original.tests);
    earlier.forEach((test) => allEarlier.add(test));
    if (!current) continue;
    current.tests.forEach((test) => pathOf.set(test, path));
    pairTests(earlier, current.tests).forEach((match, test) => earlierOf.set(test, match));
    // Some runners let one `.only` silence every other file, so a new one counts wherever it is.
    const wasFocused = new Set(versions.flatMap((original) => original.focused.map(({ name }) => name)));
    for (const { name, line } of current.focused) if (!wasFocused.has(name)) found.push({ path, line });
  }

  // A test may have been skipped on its way to another file.
  earlierOf.forEach((match) => allEarlier.delete(match));
  const strays = [...pathOf.keys()].filter((test) => !earlierOf.has(test));
  pairTests([...allEarlier], strays).forEach((match, test) => earlierOf.set(test, match));

  for (const [test, path] of pathOf) {
    const earlier = earlierOf.get(test);
    const line = earlier && addedSkip(earlier, test);
    if (line) found.push({ path, line });
  }
  return [...new Map(found.map((skip) => [`${skip.path}\n${skip.line}`, skip])).values()];
}

/** A test that is skipped only on Windows still runs here, so one more mark on it counts. */
function addedSkip(earlier: OutlinedTest, later: OutlinedTest): string | undefined {
  if (earlier.skips.some((skip) => skip.always)) return undefined;
  const always = later.skips.find((skip) => skip.always);
  if (always || later.skips.length <= earlier.skips.length) return always?.line;
  return (later.skips.find((skip) => !earlier.skips.some(({ line }) => line === skip.line)) ?? later.skips[0])?.line;
}
