/** The verdict on one command that the loop ran. It is stored in the journal, so it stays small. */
export interface CheckResult {
  command: string;
  passed: boolean;
  /** "no-tests": it exited 0, but its output says that no test ran. */
  ending: "exited" | "no-tests" | "timeout" | "killed" | "aborted" | "not-started";
  exitCode: number | null;
  durationMs: number;
  /** The part of the output that names the failure (or its end, on a pass): plain text, 2,500 bytes at most. */
  excerpt: string;
  /** The single most telling line, for summaries. */
  headline: string;
  /** Equal for the same failure, timings and temp paths aside. Null on a pass, and when the command printed nothing. */
  signature: string | null;
  /** The last number that it printed, for `--score`. */
  lastNumber: number | null;
  /** How many tests ran, skipped ones not counted. Unset when no runner said. */
  testsRun?: number;
  /** The first few that a runner named, and how many it named in all. */
  failedTests?: { names: string[]; total: number };
  /** The whole output, relative to the project. */
  log: string;
  /** Its verdict flipped on unchanged files. */
  flaky?: boolean;
}

/** Runs one shell command as a check. A failing command is a result; it throws only when the log cannot be written. */
export type RunCheck = (command: string) => Promise<CheckResult>;
