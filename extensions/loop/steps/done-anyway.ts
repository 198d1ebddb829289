import { resultsIn } from "../../core/journal/iteration.ts";
import { DEFAULT_PROMISE } from "../../core/journal/job.ts";
import type { SnapshotId } from "../../core/journal/snapshot.ts";
import { readMarker } from "../../core/replies/marker.ts";
import type { Lane } from "../lane.ts";
import type { Assignment } from "../modes/mode.ts";

/**
 * Whether an agent program that failed had done its job first. Only a command can show that, and only where the job
 * needs no claim or `text` holds one. It settles nothing: such a run is then judged like any other.
 */
export async function isDoneAnyway(
  lane: Lane,
  { task, gates }: Assignment,
  before: SnapshotId,
  text: string,
): Promise<boolean> {
  const { settings, record, tree, control } = lane;
  const claimed = readMarker(text, settings.promise ?? DEFAULT_PROMISE).kind === "claim";
  const endsByChecks = !task && Boolean(settings.until ?? record.job.tasksFile);
  // Without this, each try during an outage would run the checks again.
  if (!claimed && (!endsByChecks || (await tree.snapshot()) === before)) return false;

  const nothingYet = { checks: [], objections: [] };
  let confirmed = false;
  for (const gate of gates.filter(({ name }) => name === "checks" || name === "verification")) {
    const { status, evidence } = await lane.checking(() =>
      gate.judge({ snapshot: before, originals: tree.originals }, nothingYet),
    );
    if (status === "failed" || control.interruption) return false;
    confirmed ||= resultsIn(evidence ?? {}).some(({ passed }) => passed);
  }
  return confirmed;
}
