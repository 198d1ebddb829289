// Judgements for results that were recorded with none, as earlier releases did. They claim what was claimed then.
import type { Evidence, Iteration, Standing } from "../journal/events.ts";
import type { Judgement } from "../journal/judgement.ts";
import type { Ending } from "../journal/outcome.ts";
import { oneLine, wholeCommand } from "../text/text.ts";
import { afterReview, disputed } from "./judge.ts";

/** QA also passes when it only saw that tests exist, or skipped every layer, and that confirms nothing. */
export function qaConfirms({ qa }: Evidence): boolean {
  return (
    qa?.verdict === "passed" && qa.layers.some(({ name, status }) => name !== "test_existence" && status === "passed")
  );
}

export const recordedForTask = (accepted: Iteration) =>
  recorded(accepted.task?.verified, { ...accepted, verification: accepted.task?.verification });

export const recordedForJob = ({ verified }: Ending, standing: Standing) => recorded(verified, standing);

function recorded(verified: boolean | undefined, evidence: Evidence): Judgement {
  const { checks, verification, disputes, review } = evidence;
  const passing = [...checks, verification].flatMap((check) => (check?.passed ? [check.command] : []));
  const by = [...new Set(passing)].map((command) => oneLine(wholeCommand(command), 80));
  if (qaConfirms(evidence)) by.push("QA");
  if (verified) return { status: "verified", reason: `by ${by.join(", ")}`, tests: [] };
  const reason = checks.some(({ passed }) => !passed) ? "a check was still failing" : "no command confirmed it";
  return afterReview(disputes ? disputed(disputes) : { status: "untested", reason, tests: [] }, review);
}
