import { closeSync, openSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { CheckResult } from "../../core/journal/check.ts";
import { makeFolder } from "../../system/folders.ts";
import { type ProcessOptions, type ProcessResult, type Shell, runShell } from "../../system/process/process.ts";
import { closedLine, closedPathsIn, whyClosed } from "../../system/sandbox/closed.ts";
import { clip, oneLine, wholeCommand } from "../../text/text.ts";
import { stepsOf } from "../runners/check-steps.ts";
import { cutToSize, failuresIn, greenReport, tidyFor } from "../runners/test-report.ts";
import { failedTestsOf } from "./failed-tests.ts";
import { OutputDigest } from "./output-digest.ts";

export interface CheckOptions extends Pick<ProcessOptions, "mayLeave" | "sandbox"> {
  project: string;
  /** Relative to the project. Its folder is created. */
  log: string;
  timeoutMs: number;
  signal?: AbortSignal;
  env?: Record<string, string>;
  shell?: Shell;
}

const EXCERPT_BYTES = 2500;
const HEADLINE_LENGTH = 200;
/** From here up, an exit code tells of `timeout`, a missing program or a signal. */
const FIRST_SHELL_CODE = 124;

/** With NODE_TEST_CONTEXT, `node --test` runs nothing and exits 0. Forced colour breaks checks that compare output. */
const NOT_INHERITED = { NODE_TEST_CONTEXT: undefined, FORCE_COLOR: undefined, CLICOLOR_FORCE: undefined };

/** Runs one shell command as a check. A failing command is a result; it throws only when the log cannot be written. */
export async function runCheck(command: string, options: CheckOptions): Promise<CheckResult> {
  const { project, log, timeoutMs, signal } = options;
  const logPath = resolve(project, log);
  makeFolder(dirname(logPath));
  const logFile = openSync(logPath, "w");
  const tidy = tidyFor([resolve(project), realpathSync(project)]);
  const digest = new OutputDigest();
  const run = await runShell(command, {
    cwd: project,
    env: { ...NOT_INHERITED, ...options.env },
    timeoutMs,
    signal,
    mayLeave: options.mayLeave,
    sandbox: options.sandbox,
    shell: options.shell,
    onOutput(chunk, stream) {
      // Writing synchronously holds a fast printer back, so nothing piles up in memory.
      writeFileSync(logFile, chunk);
      digest.add(chunk, stream);
    },
  }).finally(() => closeSync(logFile));

  const output = digest.finish();
  const { tests } = output;
  const { succeeded, hidesOutput } = tests.wrappers;
  const quiet = run.exitCode === 0 && succeeded && (hidesOutput || tests.testsRun === undefined);
  const testsRun = quiet ? undefined : tests.testsRun;
  const steps = stepsOf(project, command, [...tests.scripts]);
  const isHidden = run.ending === "exited" && run.exitCode === 0 && steps.hidesExitCode && tests.endsRed;
  const ending = run.exitCode === 0 && testsRun === 0 && !isHidden ? "no-tests" : run.ending;
  const passed = ending === "exited" && run.exitCode === 0 && !isHidden;
  const report = passed ? greenReport(tests) : failuresIn(tests, steps, tidy);
  const endedWithTests = ending === "exited" && run.exitCode! < FIRST_SHELL_CODE;
  if (report && !passed && !endedWithTests) report.complete = false;
  const cause = causeOf(ending, run, timeoutMs);
  const remark = isHidden ? "The tests failed, although a pipe made the command exit 0" : cause;
  const { excerpt, headline } = passed ? output.ending(EXCERPT_BYTES) : output.failure(EXCERPT_BYTES - HEADLINE_LENGTH);
  const notFound = run.exitCode === 127 || run.exitCode === 126 ? output.unrunnable : undefined;
  const closed = passed || options.sandbox ? [] : closedPathsIn(`${headline}\n${excerpt}`, project);
  const remarks = [remark && clip(remark, HEADLINE_LENGTH - 1), closed.length > 0 && whyClosed(closed)].filter(Boolean);
  return {
    command,
    passed,
    ending,
    exitCode: run.exitCode,
    durationMs: run.durationMs,
    excerpt: remarks.length > 0 ? [excerpt, ...remarks].join("\n").trimStart() : excerpt,
    headline: oneLine(cause ?? notFound ?? (headline || `Exit code ${run.exitCode}, no output`), HEADLINE_LENGTH),
    signature: passed || excerpt === "" ? null : output.signature(`${ending} ${run.exitCode}`, project),
    lastNumber: output.lastNumber,
    failedTests: passed ? undefined : failedTestsOf(report?.failed ?? [], output.otherFailedTests),
    tests: report && cutToSize(report),
    testsRun,
    ...(quiet && { quiet }),
    ...(closed.length > 0 && { closed }),
    log,
  };
}

/** What the output cannot say for itself. */
function causeOf(ending: CheckResult["ending"], run: ProcessResult, timeoutMs: number): string | undefined {
  switch (ending) {
    case "timeout":
      return `Timed out after ${timeoutMs % 60_000 === 0 ? `${timeoutMs / 60_000} min` : `${timeoutMs / 1000} s`}`;
    case "killed":
      return `Killed by ${run.detail}`;
    case "aborted":
      return "Interrupted";
    case "not-started":
      return `Could not start: ${run.detail}`;
    case "no-tests":
      return "No tests ran, although the command exited 0";
    case "exited":
      return run.exitCode === 137 ? "Killed by SIGKILL (exit code 137), perhaps for lack of memory" : undefined;
  }
}

export function failureLine({ command, headline, log, closed }: CheckResult): string {
  const line = `${oneLine(wholeCommand(command), 200)} fails: ${headline} (all of it is in ${log})`;
  return closed ? `${line}\n${closedLine(closed)}` : line;
}
