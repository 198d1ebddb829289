// The one place that says what counts as verified.
import type { Evidence, Iteration } from "../journal/events.ts";
import type { Ending } from "../journal/outcome.ts";
import type { LoopRecord } from "../journal/record.ts";
import { isUnsettled } from "./ranking.ts";

/** QA also passes when it only saw that tests exist, or skipped every layer, and that confirms nothing. */
export function qaConfirms({ qa }: Evidence): boolean {
  return (
    qa?.verdict === "passed" && qa.layers.some(({ name, status }) => name !== "test_existence" && status === "passed")
  );
}

const confirmsFiles = (evidence: Evidence) => evidence.checks.some((check) => check.passed) || qaConfirms(evidence);

/** Of a task that passed its gates. Checks that pass on files which the task never touched say nothing about it. */
export function taskIsVerified(evidence: Evidence, worked: boolean): boolean {
  if (evidence.qa?.verdict === "could-not-run" || evidence.disputes) return false;
  return evidence.verification !== undefined || (worked && confirmsFiles(evidence));
}

/** The iteration that got each task accepted. A task that was undone and done again counts as it was the last time. */
export function acceptances({ iterations }: Pick<LoopRecord, "iterations">): Iteration[] {
  const done = iterations.filter(({ task }) => task?.verdict === "done");
  return [...new Map(done.map((iteration) => [iteration.task?.key, iteration])).values()];
}

/** Of a loop that is complete, on the files that `evidence` is about. QA in a task loop speaks for one task alone. */
export function assurance(record: LoopRecord, evidence: Evidence): Pick<Ending, "verified" | "reviewed" | "disputed"> {
  const wasPassed = ({ review }: Evidence) => review?.verdict === "PASS";
  const done = acceptances(record);
  const judged = [...new Set([...done, evidence])];
  const disputed = [...new Set(judged.flatMap(({ disputes = [] }) => disputes.map(({ text }) => text)))];
  const onlyReviewed = done.some((it) => wasPassed(it) && !it.task?.verified);
  const everyTask = done.length > 0 && done.every(({ task }) => task?.verified);
  const confirmed =
    record.mode === "tasks" ? !onlyReviewed && (evidence.checks.length > 0 || everyTask) : confirmsFiles(evidence);
  const unjudged = done.some((it) => !wasPassed(it) && !it.task?.verified);
  const reviewed = judged.some(wasPassed) && !judged.some(isUnsettled) && !(unjudged && evidence.checks.length === 0);
  return {
    verified: confirmed && disputed.length === 0,
    ...(reviewed && { reviewed }),
    ...(disputed.length > 0 && { disputed }),
  };
}
