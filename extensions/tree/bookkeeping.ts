import { posix } from "node:path";
import type { Run } from "../core/journal/events.ts";
import type { Job } from "../core/journal/job.ts";
import type { LoopRecord } from "../core/journal/record.ts";
import { isStateFile } from "../state/protocol/layout.ts";

/** The task list or a state file: a change to it is no progress. `path` is from the work tree's top. */
export function isBookkeeping(job: Job, prefix: string, path: string): boolean {
  const { tasksFile, linkTargets = [], settings } = job;
  const file = posix.relative(`/${prefix}`, `/${path}`);
  return file === tasksFile || linkTargets.includes(file) || isStateFile(file, settings.plansDir, tasksFile);
}

/** These iterations, with the cut-off runs from the one numbered `first` to `last`, in order and less their bookkeeping. */
export function workOfRuns(
  { saves, job }: LoopRecord,
  iterations: readonly (Run & { discarded?: boolean })[],
  first: number,
  last = Infinity,
): typeof iterations {
  const cutOff = saves.flatMap(({ run }) => (run && run.number >= first && run.number <= last ? [run] : []));
  const { prefix = "", formerTasksFiles = [] } = job;
  const isWork = (path: string) =>
    !isBookkeeping(job, prefix, path) && !formerTasksFiles.some((file) => posix.join(prefix, file) === path);
  return [...cutOff, ...iterations]
    .sort((a, b) => a.number - b.number)
    .map((run) => ({ ...run, changes: run.changes.filter(({ path }) => isWork(path)) }));
}
