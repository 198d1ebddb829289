import { overlayFor } from "../../checks/yardstick/overlay.ts";
import type { Look } from "../../core/journal/record.ts";
import { keptIterations } from "../../core/journal/runs.ts";
import { type SnapshotId, pathsOf } from "../../core/journal/snapshot.ts";
import { isReadInFull } from "../../core/rules/by-name.ts";
import { oneLine, someOf, wholeCommand } from "../../text/text.ts";
import type { Lane } from "../lane.ts";
import type { Mode } from "../modes/mode.ts";
import { takeBaseline } from "../steps/baseline.ts";

/** Lane 0's files at the last look for edits, and the number of iterations by then. */
const lastSeen = new WeakMap<Lane, { snapshot: SnapshotId; iterations: number }>();

/** No agent works in lane 0's tree, so whatever has changed there is the user's. True if anything has. */
export async function takeInUsersEdits(lane: Lane, mode: Mode, since: Look): Promise<boolean> {
  const { tree, control, journal } = lane;
  const { snapshot } = await tree.lookAfresh();
  await nameChangedTests(lane, since.snapshot, snapshot);
  if (snapshot === since.snapshot || lane.state.onOtherBranch || control.interruption) return false;
  const passing = lane.record.standing.checks.flatMap(({ command, passed }) => (passed ? command : []));
  await takeBaseline(lane, mode, since);
  for (const result of lane.record.standing.checks) {
    if (result.passed || !passing.includes(result.command)) continue;
    const held = isReadInFull(result) ? "" : " Tasks that began before it cannot land until it passes.";
    journal.warn(`${oneLine(wholeCommand(result.command), 200)} fails since your edit.${held}`);
  }
  return true;
}

/**
 * A worker that the guard cannot see may have made the edit, and the work is judged by it from here on. It looks back
 * past `since`, for what changed while a result landed or a check ran.
 */
async function nameChangedTests(lane: Lane, since: SnapshotId, now: SnapshotId): Promise<void> {
  const { tree, record, state, journal } = lane;
  const last = lastSeen.get(lane) ?? { snapshot: since, iterations: record.iterations.length };
  lastSeen.set(lane, { snapshot: now, iterations: record.iterations.length });
  if (state.onOtherBranch) return;
  const inPlace = keptIterations(record, last.iterations + 1);
  const landed = new Set(inPlace.flatMap(({ changes }) => pathsOf(changes)));
  for (const path of await tree.pathsBetween(since, now)) landed.delete(path);
  const changes = (await tree.changes(last.snapshot, now)).filter(
    ({ path }) => !landed.has(path) && !tree.isBookkeeping(path),
  );
  const { rules } = tree;
  if (rules.checks.length === 0) return;
  const { changed } = await overlayFor(tree.workspace, rules, rules.checks, { original: last.snapshot, now, changes });
  const names = changed.map((path) => tree.inProject(path));
  if (names.length === 0) return;
  const where = lane.job.worktree ? "the loop's worktree" : "your checkout";
  journal.emit({
    type: "warning",
    text: `${someOf(names)} changed in ${where} while workers ran, and the checks now go by that. If it was not you, it was a worker.`,
    listed: { label: `Tests or their setup changed in ${where} while workers ran`, names },
  });
}
