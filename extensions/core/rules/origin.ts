// What a check is compared with: the loop's start, or the last task that was accepted while that check passed.
import type { CheckResult } from "../journal/check.ts";
import type { Iteration, Run, Standing } from "../journal/events.ts";
import type { LoopRecord } from "../journal/record.ts";
import type { SnapshotId } from "../journal/snapshot.ts";

const resultOf = ({ checks }: Pick<Standing, "checks">, command?: string) =>
  checks.find((check) => check.command === command);

function acceptedBefore({ iterations }: LoopRecord, command?: string): Iteration | undefined {
  return iterations.findLast((it) => it.task?.verdict === "done" && resultOf(it, command)?.passed !== false);
}

/** The iterations since the origin whose work stayed in place. */
export function iterationsSince(record: LoopRecord, command?: string): Iteration[] {
  return record.iterations.slice(acceptedBefore(record, command)?.number ?? 0).filter(({ discarded }) => !discarded);
}

/** Each file that the agent has changed since, with the snapshot that holds its original. The user's edits are original. */
export function agentsEdits(record: LoopRecord, latest?: Run, command?: string): Map<string, SnapshotId> {
  return editsAfter(acceptedBefore(record, command)?.number ?? 0, record, latest);
}

/** The same since the loop's start. */
export const allAgentsEdits = (record: LoopRecord, latest?: Run) => editsAfter(0, record, latest);

function editsAfter(iteration: number, record: LoopRecord, latest?: Run): Map<string, SnapshotId> {
  const cutOff = record.saves.flatMap(({ run }) => run ?? []);
  const runs = [...cutOff, ...record.iterations.filter(({ discarded }) => !discarded), ...(latest ? [latest] : [])]
    .filter(({ number }) => number > iteration)
    .sort((a, b) => a.number - b.number);
  const edits = new Map<string, SnapshotId>();
  for (const { number, before, changes } of runs) {
    for (const { path } of changes)
      if (!edits.has(path) && number > (record.judging.adopted.get(path) ?? 0)) edits.set(path, before);
  }
  return edits;
}

/** How many tests the check must still run. The user may have removed some since. */
export function testsAtOrigin(record: LoopRecord, command: string): number | undefined {
  const { baselines, newTests } = record.judging;
  const accepted = acceptedBefore(record, command);
  const origin = accepted ?? baselines[0];
  if (!origin || newTests) return undefined;
  const later = baselines.filter(({ after, newTests }) => newTests && after >= (accepted?.number ?? 0));
  const counts = [origin, ...later].map((standing) => resultOf(standing, command)?.testsRun ?? 0);
  return Math.min(...counts) || undefined;
}

export function failuresSinceOrigin(record: LoopRecord, command: string): CheckResult[] {
  const accepted = acceptedBefore(record, command);
  const baselines = record.judging.baselines.filter(({ after }) => after >= (accepted?.number ?? 0));
  const results = [
    ...baselines.map((baseline) => resultOf(baseline, command)),
    ...iterationsSince(record, command).flatMap((it) => [resultOf(it, command), it.task?.verification]),
  ];
  return results.flatMap((result) => (result?.command === command && !result.passed ? [result] : []));
}

/** Whether the check has failed since the last baseline, and no iteration has `worked` after that. */
export function failedOnSameFiles(record: LoopRecord, command: string, worked: (run: Run) => boolean): boolean {
  const baseline = record.judging.baselines.at(-1);
  const accepted = acceptedBefore(record, command)?.number ?? 0;
  for (const iteration of iterationsSince(record, command).toReversed()) {
    if (iteration.number <= (baseline?.after ?? 0)) break;
    const { verification } = iteration.task ?? {};
    if ((verification?.command === command ? verification : resultOf(iteration, command))?.passed === false)
      return true;
    if (worked(iteration)) return false;
  }
  return baseline !== undefined && baseline.after >= accepted && resultOf(baseline, command)?.passed === false;
}
