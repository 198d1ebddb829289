import type { Step } from "../../core/journal/iteration.ts";
import type { Originals } from "../../core/journal/originals.ts";
import type { SnapshotReader } from "../../core/journal/snapshot.ts";
import { inlineEdits } from "./inline-edits.ts";
import type { Inspection } from "./inspection.ts";
import { inspectScripts } from "./package-scripts.ts";
import { type ProtectionRules, isProtected } from "./protection-rules.ts";
import { inspectTests } from "./removed-tests.ts";

export { adoptUserChanges, lessSideEffects, originalsAt } from "./originals.ts";
export { type ProtectionRules, isProtected, needsCopy } from "./protection-rules.ts";
export { newlySkipped } from "./skipped-tests.ts";

/** What must be put back before the checks run. It changes no file, and throws only when `files` does. */
export async function inspectIteration(
  files: SnapshotReader,
  rules: ProtectionRules,
  originals: Originals,
  iteration: Step,
): Promise<Inspection> {
  const touched = iteration.changes.filter(({ path }) => isProtected(rules, path));
  const rest = { ...iteration, changes: iteration.changes.filter(({ path }) => !isProtected(rules, path)) };
  const scripts = await inspectScripts(files, rules, originals, rest);
  // A package.json in a test folder gets one verdict.
  rest.changes = rest.changes.filter(({ path }) => !scripts.some((script) => script.path === path));
  const tests = await inspectTests(files, rules, originals, rest);
  const inline = await inlineEdits(files, rules, originals, rest);
  const restoredTests = [...tests.restoredTests, ...inline.restored];
  return {
    originals: tests.originals,
    editedTests: [...tests.editedTests, ...inline.edited],
    ...(restoredTests.length > 0 && { restoredTests }),
    putBack: [...touched.map(({ path }) => ({ path, reason: "protected" })), ...scripts, ...tests.putBack],
  };
}
