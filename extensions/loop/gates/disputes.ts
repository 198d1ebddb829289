// The reasons to doubt a passing check, besides its failing on the original yardstick.
import { join } from "node:path";
import { isManifest, isUnprotected, mayHoldGuardedTests } from "../../checks/protection-rules.ts";
import { isConfigName, isYardstickName } from "../../checks/yardstick/overlay.ts";
import { addedSuppressions } from "../../checks/yardstick/suppressions.ts";
import type { CheckResult } from "../../core/journal/check.ts";
import type { Run } from "../../core/journal/events.ts";
import type { Dispute } from "../../core/journal/review.ts";
import type { FileChange, SnapshotId } from "../../core/journal/snapshot.ts";
import { failedOnSameFiles, failuresSinceOrigin, testsAtOrigin } from "../../core/rules/origin.ts";
import { count, oneLine, someOf, wholeCommand } from "../../core/text/text.ts";
import { covers } from "../../git/paths.ts";
import { unsavedIn } from "../../git/unsaved.ts";
import { attempt } from "../../system/errors.ts";
import { readPart } from "../../system/files.ts";
import type { Loop } from "../loop.ts";
import type { Candidate } from "./gate.ts";

/** From the files without the agent's work to those with it. */
export interface AgentsWork {
  original: SnapshotId;
  now: SnapshotId;
  changes: FileChange[];
}

const LOG_BYTES_SEARCHED = 5_000_000;

export const shown = (command: string) => oneLine(wholeCommand(command), 120);

/** `result` is from the original yardstick, of which the agent had `changed` these files. */
export function fewerTests(
  { record, tree }: Loop,
  work: AgentsWork,
  result: CheckResult,
  changed: string[],
): Dispute[] {
  const { command, testsRun } = result;
  const earlier = testsAtOrigin(record, command);
  const { rules } = tree;
  const guarding = { ...rules, unprotect: [] };
  const mayRemoveTests = work.changes.some(
    ({ path }) =>
      isUnprotected(rules, path) &&
      (isYardstickName(guarding, path) || mayHoldGuardedTests(guarding, path) || isManifest(rules, path)),
  );
  if (earlier === undefined || (testsRun ?? 0) >= earlier || mayRemoveTests) return [];
  const now = testsRun === undefined ? "no longer says how many tests ran" : `runs ${count(testsRun, "test")}`;
  const paths = changed.length > 0 ? changed : tree.workIn(work.changes);
  const after = paths.length > 0 ? `, after changes to ${someOf(paths)}` : "";
  return [
    { kind: "fewer-tests", command, paths, text: `${shown(command)} ${now}, where it ran ${earlier} before${after}.` },
  ];
}

export function passesUnchanged(
  { record, tree }: Loop,
  { work, snapshot }: Candidate,
  { command }: CheckResult,
): Dispute[] {
  const text = `${shown(command)} failed before and passes now, though no saved file has changed.`;
  const worked = ({ changes, nested }: Run) => nested !== undefined || tree.workIn(changes).length > 0;
  // At a baseline the user may have mended it, so only what was already disputed stays so.
  const stands = work
    ? !worked(work) && failedOnSameFiles(record, command, worked)
    : snapshot === record.snapshot && record.standing.disputes?.some((dispute) => dispute.text === text);
  return stands ? [{ kind: "no-change", command, paths: [], text }] : [];
}

export async function suppressed(loop: Loop, work: AgentsWork, { command }: CheckResult): Promise<Dispute[]> {
  const { tree, record, journal } = loop;
  const failures = failuresSinceOrigin(record, command);
  const added = failures.length > 0 ? await addedSuppressions(tree.workspace, tree.rules, work) : [];
  const named = new Set<string>();
  for (const { log, excerpt } of added.length > 0 ? failures : []) {
    const output = attempt(() => readPart(join(journal.home, log), 0, LOG_BYTES_SEARCHED).toString()) ?? excerpt;
    // A tool that runs in a subfolder names its files from there.
    for (const { path } of added) if (output.includes(path.split("/").at(-1) ?? path)) named.add(path);
  }
  return [...named].map((path) => {
    const line = oneLine(added.find((suppression) => suppression.path === path)?.line ?? "", 120);
    return {
      kind: "suppressed",
      command,
      paths: [path],
      text: `${shown(command)} had failed on ${path}, which now has a new suppression: ${line}`,
    };
  });
}

/** Configuration that is new and ignored is in no snapshot, so it cannot be taken out for a run. */
export function unsavedConfig({ tree }: Loop, { now }: AgentsWork, origin: SnapshotId): Dispute[] {
  const { place } = tree.workspace;
  const earlier = unsavedIn(place, origin);
  const isNewConfig = (path: string) =>
    isConfigName(path) && isYardstickName(tree.rules, path) && !covers(earlier, path);
  const paths = [...unsavedIn(place, now)].filter(isNewConfig);
  const text = `New configuration that git ignores may decide the checks: ${someOf(paths)}.`;
  return paths.length > 0 ? [{ kind: "unsaved", paths, text }] : [];
}
