import { posix } from "node:path";
import type { Job } from "../core/journal/job.ts";
import { isStateFile } from "../state/protocol/layout.ts";

/** The task list or a state file: a change to it is no progress. `path` is from the work tree's top. */
export function isBookkeeping(job: Job, prefix: string, path: string): boolean {
  const { tasksFile, linkTargets = [], settings } = job;
  const file = posix.relative(`/${prefix}`, `/${path}`);
  return file === tasksFile || linkTargets.includes(file) || isStateFile(file, settings.plansDir, tasksFile);
}
