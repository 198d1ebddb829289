import type { Origin } from "../core/journal/originals.ts";
import type { SnapshotReader } from "../core/journal/snapshot.ts";
import { decodeText } from "../system/text-file.ts";
import { originKey } from "./originals.ts";
import { type TestCase, type TestOutline, outlineTests } from "./test-outline.ts";

/** One saved version of a test file. */
export interface TestVersion extends TestOutline {
  origin: Origin;
  /** Equal for equal content. */
  id: string;
  /** Too large to parse: its outline is empty, and says nothing. */
  unread: boolean;
}

export type ReadVersions = (origins: readonly Origin[]) => Promise<TestVersion[]>;

/** Reads and outlines each version once. Those that do not exist are left out. */
export function versionReader(files: SnapshotReader): ReadVersions {
  const seen = new Map<string, TestVersion | undefined>();
  return async (origins) => {
    const versions: TestVersion[] = [];
    for (const origin of origins) {
      const key = originKey(origin);
      if (!seen.has(key)) {
        const file = await files.readToParse(origin.snapshot, origin.path);
        const text = file?.bytes ? decodeText(file.bytes).text : "";
        seen.set(key, file && { origin, id: file.id, unread: !file.bytes, ...outlineTests(origin.path, text) });
      }
      const version = seen.get(key);
      if (version) versions.push(version);
    }
    return versions;
  };
}

/** From the surest sign that two tests are the same one to the weakest. An empty key pairs nothing. */
const IDENTITIES: ((test: TestCase) => string)[] = [
  (test) => `${test.suites}\n${test.name}\n${test.body}`,
  (test) => `${test.suites}\n${test.name}`,
  (test) => test.body && `${test.name}\n${test.body}`,
  (test) => test.body,
  (test) => test.name,
];

/** Finds each of the `later` tests among the `earlier` ones, through renaming or editing. No test is paired twice. */
export function pairTests(earlier: readonly TestCase[], later: readonly TestCase[]): Map<TestCase, TestCase> {
  const earlierOf = new Map<TestCase, TestCase>();
  const unpaired = new Set(earlier);
  // Among twins, those that are still skipped or still running pair first.
  const keys = IDENTITIES.flatMap((identity) => [
    (test: TestCase) => identity(test) && identity(test) + test.skips.length,
    identity,
  ]);
  for (const keyOf of keys) {
    const waiting = new Map<string, TestCase[]>();
    for (const test of unpaired) {
      const key = keyOf(test);
      if (key && !waiting.get(key)?.push(test)) waiting.set(key, [test]);
    }
    for (const test of later) {
      const match = earlierOf.has(test) ? undefined : waiting.get(keyOf(test))?.shift();
      if (!match) continue;
      earlierOf.set(test, match);
      unpaired.delete(match);
    }
  }
  return earlierOf;
}
