// The one place that says what counts as verified.
import type { Evidence } from "../journal/events.ts";
import type { LoopRecord } from "../journal/record.ts";

/** QA also passes when it only saw that tests exist, or skipped every layer, and that confirms nothing. */
export function qaConfirms({ qa }: Evidence): boolean {
  return (
    qa?.verdict === "passed" && qa.layers.some(({ name, status }) => name !== "test_existence" && status === "passed")
  );
}

const confirmsFiles = (evidence: Evidence) => evidence.checks.some((check) => check.passed) || qaConfirms(evidence);

/** Of a task that passed its gates. Checks that pass on files which the task never touched say nothing about it. */
export function taskIsVerified(evidence: Evidence, worked: boolean): boolean {
  if (evidence.qa?.verdict === "could-not-run") return false;
  return evidence.verification !== undefined || (worked && confirmsFiles(evidence));
}

/** Of a loop that is complete, on the files that `evidence` is about. QA in a task loop speaks for one task alone. */
export function loopIsVerified({ mode, iterations }: LoopRecord, evidence: Evidence): boolean {
  if (mode !== "tasks") return confirmsFiles(evidence);
  const done = iterations.flatMap(({ task }) => (task?.verdict === "done" ? [task] : []));
  return evidence.checks.length > 0 || (done.length > 0 && done.every((task) => task.verified));
}
