import { posix } from "node:path";
import type { Step } from "../../core/journal/iteration.ts";
import type { Originals } from "../../core/journal/originals.ts";
import type { SnapshotId, SnapshotReader } from "../../core/journal/snapshot.ts";
import { parentFolders } from "../../system/folders.ts";
import { isTestFile } from "../../text/file-kinds.ts";
import { languageOf } from "../syntax/parse.ts";
import { INLINE_TEST_SIGN, mixInlineTests } from "../yardstick/inline-tests.ts";
import { savedText } from "../yardstick/saved-text.ts";
import { originsOf } from "./originals.ts";
import { type ProtectionRules, fromProject, isUnprotected, mayHoldGuardedTests } from "./protection-rules.ts";

const VITEST_CONFIGS = ["vitest", "vite"].flatMap((tool) =>
  ["ts", "js", "mts", "mjs"].map((ending) => `${tool}.config.${ending}`),
);
let asked: { start: SnapshotId; folders: Map<string, boolean> } | undefined;

/** Vitest looks into source files only when a config above them says so. Each folder is asked once in a loop. */
async function hasVitestInSource(files: SnapshotReader, start: SnapshotId, path: string): Promise<boolean> {
  if (asked?.start !== start) asked = { start, folders: new Map() };
  const { folders } = asked;
  const above = parentFolders(path);
  const unknown = above.filter((folder) => !folders.has(folder));
  const configs = await files.holds(
    start,
    unknown.flatMap((folder) => VITEST_CONFIGS.map((name) => posix.join(folder, name))),
  );
  for (const config of configs)
    if ((await savedText(files, start, config))?.includes("includeSource")) folders.set(posix.dirname(config), true);
  for (const folder of unknown) folders.set(folder, folders.has(folder));
  return above.some((folder) => folders.get(folder));
}

/** Most changes are above the first test, and need no parser. */
const fromFirstTest = (text: string) => text.slice(INLINE_TEST_SIGN.exec(text)?.index ?? text.length);

/** The source files whose own tests an iteration has changed, and those whose tests it has changed back. */
export async function inlineEdits(
  files: SnapshotReader,
  rules: ProtectionRules,
  originals: Originals,
  { before, after, changes }: Step,
): Promise<{ edited: string[]; restored: string[] }> {
  const found = { edited: [] as string[], restored: [] as string[] };
  for (const { path, status } of rules.guardTests ? changes : []) {
    if (status !== "modified" || isTestFile(fromProject(rules, path)) || isUnprotected(rules, path)) continue;
    const mayHoldTests =
      languageOf(path) === "javascript"
        ? await hasVitestInSource(files, originals.start, path)
        : mayHoldGuardedTests(rules, path);
    const [origin] = originsOf(originals, path);
    if (!mayHoldTests || !origin) continue;
    const [last, now] = [await savedText(files, before, path), await savedText(files, after, path)];
    if (last === undefined || now === undefined || fromFirstTest(last) === fromFirstTest(now)) continue;
    const original = await savedText(files, origin.snapshot, origin.path);
    if (original === undefined) continue;
    const differs = async (text: string) =>
      text !== original && (await mixInlineTests(path, original, text, true)).isChanged;
    if (await differs(now)) found.edited.push(path);
    else if (await differs(last)) found.restored.push(path);
  }
  return found;
}
