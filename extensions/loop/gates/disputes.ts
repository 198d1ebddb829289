// The reasons to doubt a passing check that only a running loop has. The others are in `tree/disputes.ts`.
import { isConfigName, isYardstickName } from "../../checks/yardstick/overlay.ts";
import type { CheckResult } from "../../core/journal/check.ts";
import type { Footprint } from "../../core/journal/events.ts";
import { standingOf } from "../../core/journal/lanes.ts";
import type { Dispute } from "../../core/journal/review.ts";
import type { SnapshotId } from "../../core/journal/snapshot.ts";
import { failedOnSameFiles } from "../../core/rules/origin.ts";
import { someOf } from "../../core/text/text.ts";
import { covers } from "../../git/paths.ts";
import { unsavedIn } from "../../git/unsaved.ts";
import { type AgentsWork, shown } from "../../tree/disputes.ts";
import type { Loop } from "../loop.ts";
import type { Candidate } from "./gate.ts";

export function passesUnchanged(
  { record, tree }: Loop,
  { work, snapshot }: Candidate,
  { command }: CheckResult,
): Dispute[] {
  const text = `${shown(command)} failed before and passes now, though no saved file has changed.`;
  const worked = ({ changes, nested }: Footprint) => nested !== undefined || tree.workIn(changes).length > 0;
  // At a baseline the user may have mended it, so only what was already disputed stays so.
  const stands = work
    ? !worked(work) && failedOnSameFiles(record, command, worked)
    : snapshot === record.snapshot && standingOf(tree.journal).disputes?.some((dispute) => dispute.text === text);
  return stands ? [{ kind: "no-change", command, paths: [], text }] : [];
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
