import type { SnapshotId } from "./snapshot.ts";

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
  /** A wrapper such as Nx reported success and left the runners' output out, so no count is to be expected. */
  quiet?: boolean;
  /** The first few that a runner named, and how many it named in all. */
  failedTests?: { names: string[]; total: number };
  /** Set, on a pass too, when the output came from a runner whose failures can be read by name. */
  tests?: TestReport;
  /** The paths that it failed on because the sandbox has closed them. */
  closed?: string[];
  /** The whole output, relative to the project. */
  log: string;
  /** Its verdict flipped on unchanged files. */
  flaky?: boolean;
  /** The tests that failed in only one of two runs on the same files. */
  flakyTests?: string[];
  /** What is newly red is only the tests that this task added, for a later one to turn green. */
  testsFirst?: true;
  /** While such tests keep others from running: the run without them, and each of their files as it was before. */
  without?: { files: { path: string; snapshot: SnapshotId }[]; result: CheckResult };
}

export interface NamedTest {
  /** With its suites, outermost first: "basket > adds postage". */
  name: string;
  /** As the runner gives it, and relative to the project if that was a full path. */
  file?: string;
  /** Go's package, Cargo's target, unittest's module, AVA's short name for the file, or a workspace's package. */
  package?: string;
}

export interface FailedTest extends NamedTest {
  /** From 2, among failed tests that are otherwise named alike. */
  nth?: number;
  /** It ended in an error such as a TypeError or a panic, and not in an assertion. Unset where that is not plain. */
  crashed?: true;
}

/** What failed in one run of a check, by name. */
export interface TestReport {
  /** Each test once, without its suites and parents. A failed hook is no test. */
  failed: FailedTest[];
  /** Test files or packages that did not load or build. */
  unloaded: string[];
  /**
   * The two lists are all that went wrong: they agree with the runner's tally, they were not cut to fit the journal, and
   * no other step, hook, crash or timeout failed. True on a pass.
   */
  complete: boolean;
  /** The run ended at a failure, as Cargo's and `a && b` do. So a test that is not listed may not have run. */
  stoppedEarly?: true;
  /** It had stopped so, and the lists are those of further runs too, in which the failed tests were skipped. */
  ranOn?: true;
}

/** Equal for the same test in two runs, and fit to show. */
export const testId = (test: FailedTest): string =>
  [test.package, test.file, test.name].filter(Boolean).join(" > ") + (test.nth ? ` (${test.nth})` : "");

/** Runs one shell command as a check. A failing command is a result; it throws only when the log cannot be written. */
export type RunCheck = (command: string) => Promise<CheckResult>;
