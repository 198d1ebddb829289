import { posix } from "node:path";
import type { Job } from "../core/journal/job.ts";
import type { AgentsRun } from "../core/journal/runs.ts";
import { isStateFile } from "../state/protocol/layout.ts";

/** The task list or a state file: a change to it is no progress. `path` is from the work tree's top. */
export function isBookkeeping(job: Job, prefix: string, path: string): boolean {
  const { tasksFile, linkTargets = [], settings } = job;
  const file = posix.relative(`/${prefix}`, `/${path}`);
  return file === tasksFile || linkTargets.includes(file) || isStateFile(file, settings.plansDir, tasksFile);
}

/** These runs, less their changes to the state files and to the list, wherever that has been. */
export function withoutBookkeeping(job: Job, runs: readonly AgentsRun[]): AgentsRun[] {
  const { prefix = "", formerTasksFiles = [] } = job;
  const isWork = (path: string) =>
    !isBookkeeping(job, prefix, path) && !formerTasksFiles.some((file) => posix.join(prefix, file) === path);
  return runs.map((run) => ({ ...run, changes: run.changes.filter(({ path }) => isWork(path)) }));
}
