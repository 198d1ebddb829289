// A task that was reopened is judged as a whole, so what its earlier rounds wrote is its own to change.
import type { Judgement } from "../../core/journal/judgement.ts";
import type { AgentsRun } from "../../core/journal/runs.ts";
import type { SnapshotId } from "../../core/journal/snapshot.ts";
import { judgedRun, resultOf } from "../../core/rules/by-name.ts";
import { judgementOf } from "../../core/rules/results.ts";
import { earlierRounds } from "../../core/rules/rounds.ts";
import { resultBefore } from "../../core/rules/turned-green.ts";
import { withoutBookkeeping } from "../../tree/bookkeeping.ts";
import { filesWithout } from "../../tree/without.ts";
import type { Lane } from "../lane.ts";

/** Those of the task in hand that are in place. */
export function roundsBefore({ record, state: { task } }: Lane): AgentsRun[] {
  return task ? withoutBookkeeping(record.job, earlierRounds(record, task.key, Infinity)) : [];
}

export function judgementBefore(lane: Lane): Judgement | undefined {
  const accepted = roundsBefore(lane).findLast(({ task }) => task?.verdict === "done");
  return accepted && judgementOf(lane.record, lane.record.iterations[accepted.number - 1]!);
}

/** A second round only adds proof to what was accepted, and is compared with that. */
const reopenedRounds = (lane: Lane) => (lane.state.open?.followsUp ? [] : roundsBefore(lane));

/** `original` is the files without this round. */
export const withoutEarlierRounds = (lane: Lane, original: SnapshotId) =>
  filesWithout(lane.tree, original, reopenedRounds(lane));

/** How many tests those rounds added to a check. */
export function testsOfEarlierRounds(lane: Lane, command: string): number {
  let added = 0;
  for (const { checks = [], number } of reopenedRounds(lane)) {
    const results = [resultBefore(lane.record, command, number), resultOf(checks, command)];
    const [before, after] = results.map((result) => result && judgedRun(result).testsRun);
    if (after !== undefined) added += after - (before ?? 0);
  }
  return Math.max(0, added);
}
