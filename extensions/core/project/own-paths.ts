import { QA_OUTPUTS } from "./qa.ts";

/** The loop's own records, relative to the project. Git does not show them, snapshots leave them out, the guard shields them. */
export const RECORDS = {
  journal: ".ralph/journal",
  logs: ".ralph/logs",
  archive: ".ralph/archive",
  inbox: ".ralph/inbox",
  /** Outside git only: the lock and copies of protected files. In a repository these live in the git folder. */
  private: ".ralph/private",
  pause: ".ralph/PAUSE",
  strikes: ".ralph/strikes.json",
  resetContext: ".ralph/subagent_context.md",
  report: ".ralph/report.html",
} as const;

/** All that stays out of git's view, snapshots, diffs and commits: the records, and what QA writes. */
export const UNVERSIONED: readonly string[] = [...Object.values(RECORDS), ...QA_OUTPUTS];

/** The user's settings: an ordinary project file, but the agent may not change it during a loop. */
export const CONFIG_FILE = ".ralph/config.toml";

export const RECORDS_FOLDER = ".ralph";
