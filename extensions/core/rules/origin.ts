// What a check is compared with: the loop's start, or the last task that was accepted while that check could judge it.
import { type CheckResult, testId } from "../journal/check.ts";
import type { Footprint, Iteration, Standing } from "../journal/iteration.ts";
import { isFromWorker, iterationsOnTask, onMain } from "../journal/lanes.ts";
import type { LoopRecord } from "../journal/record.ts";
import { keptIterations, keptWork } from "../journal/runs.ts";
import type { SnapshotId } from "../journal/snapshot.ts";
import { failureNames, hidesTests, isReadInFull, judgedRun, mendedIn, resultOf as resultAmong } from "./by-name.ts";

const resultOf = ({ checks }: Pick<Standing, "checks">, command?: string) => resultAmong(checks, command);

function isOrigin(iteration: Iteration, command?: string): boolean {
  const result = resultOf(iteration, command);
  return iteration.task?.verdict === "done" && (!result || isReadInFull(judgedRun(result)));
}

function acceptedBefore({ iterations }: LoopRecord, command?: string): Iteration | undefined {
  return iterations.findLast((it) => isOrigin(it, command));
}

/** The number of the iteration that left the original, or 0 for the loop's start. */
export const originOf = (record: LoopRecord, command?: string) => acceptedBefore(record, command)?.number ?? 0;

/**
 * A task may have changed a test while it failed, and no run could show that. So one that `now` no longer fails is also
 * judged as it was when it began to. This gives those earlier origins, each with its tests, or with none where the
 * failure had kept others from running, and any of those may have been changed.
 */
export function originsOfMended(record: LoopRecord, now: CheckResult): Map<number, string[] | undefined> {
  const accepted = record.iterations.flatMap((it) => {
    const result = isOrigin(it, now.command) && resultOf(it, now.command);
    return result ? [{ number: it.number, result }] : [];
  });
  const origins = new Map<number, string[] | undefined>();
  const last = accepted.at(-1);
  if (!last) return origins;
  const { tests, files } = mendedIn(last.result, now);
  const lacks = (name: string, result: CheckResult) =>
    !failureNames(result).includes(name) && !result.without?.files.some(({ path }) => path === name);
  for (const name of [...tests.map(testId), ...files]) {
    const at = accepted.findLastIndex(({ result }) => lacks(name, result));
    const origin = accepted[accepted[at + 1]?.result.testsFirst ? at + 1 : at]?.number ?? 0;
    if (origin === last.number) continue;
    origins.set(origin, hidesTests(last.result) ? undefined : [...(origins.get(origin) ?? []), name]);
  }
  return origins;
}

/** The files of tests that an accepted task added, and that keep others from running. */
export function waitingFiles(record: LoopRecord, command: string) {
  const accepted = acceptedBefore(record, command);
  return accepted && resultOf(accepted, command)?.without?.files;
}

export interface CheckedFiles {
  snapshot: SnapshotId;
  checks: readonly CheckResult[];
}

/** The files that the task in hand began with, and those in place, if they were checked here since the last pause. */
export function checkedLately(record: LoopRecord): CheckedFiles[] {
  const { judging, standing, snapshot } = record;
  const { task, latest } = record.main;
  if (record.awaitsBaseline || record.main.onOtherBranch || latest?.cutShort === "interrupted") return [];
  const runs = iterationsOnTask(onMain(record));
  const [first] = runs;
  const isUnbroken = first && (judging.baselines.at(-1)?.after ?? 0) < first.number && !runs.some((run) => run.nested);
  return [
    ...(task && isUnbroken ? [{ snapshot: first.before, checks: task.checksBefore }] : []),
    ...(snapshot && !isFromWorker(standing) ? [{ snapshot, checks: standing.checks }] : []),
  ];
}

/** The iterations since the origin whose work stayed in place. */
export function iterationsSince(record: LoopRecord, command?: string): Iteration[] {
  return keptIterations(record, originOf(record, command) + 1);
}

/** Each file that the agent has changed since, with the snapshot that holds its original. The user's edits are original. */
export function agentsEdits(record: LoopRecord, latest?: Footprint, command?: string): Map<string, SnapshotId> {
  return editsAfter(originOf(record, command), record, latest);
}

/** The same since the loop's start. */
export const allAgentsEdits = (record: LoopRecord, latest?: Footprint) => editsAfter(0, record, latest);

export function editsAfter(iteration: number, record: LoopRecord, latest?: Footprint): Map<string, SnapshotId> {
  const runs = [...keptWork(record, iteration + 1), ...(latest ? [latest] : [])];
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
  const results = [origin, ...later].map((standing) => resultOf(standing, command));
  const counts = results.map((result) => (result && judgedRun(result).testsRun) ?? 0);
  return Math.min(...counts) || undefined;
}

export function failuresSinceOrigin(record: LoopRecord, command: string): CheckResult[] {
  const accepted = acceptedBefore(record, command);
  const baselines = record.judging.baselines.filter(({ after }) => after >= (accepted?.number ?? 0));
  const results = [
    accepted && resultOf(accepted, command),
    ...baselines.map((baseline) => resultOf(baseline, command)),
    ...iterationsSince(record, command).flatMap((it) => [resultOf(it, command), it.task?.verification]),
  ];
  return results.flatMap((result) => (result?.command === command && !result.passed ? [result] : []));
}

/** Whether the check has failed since the last baseline, and no iteration has `worked` after that. */
export function failedOnSameFiles(record: LoopRecord, command: string, worked: (run: Footprint) => boolean): boolean {
  const baseline = record.judging.baselines.at(-1);
  const accepted = acceptedBefore(record, command);
  for (const iteration of iterationsSince(record, command).toReversed()) {
    if (iteration.number <= (baseline?.after ?? 0)) break;
    const { verification } = iteration.task ?? {};
    if ((verification?.command === command ? verification : resultOf(iteration, command))?.passed === false)
      return true;
    if (worked(iteration)) return false;
  }
  const latest = baseline && baseline.after >= (accepted?.number ?? 0) ? baseline : accepted;
  return latest !== undefined && resultOf(latest, command)?.passed === false;
}
