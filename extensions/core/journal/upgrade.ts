// Fills in what the journals of earlier releases lack. The files stay as they are.
import { oneLine, wholeCommand } from "../../text/text.ts";
import { afterReview, disputed } from "../rules/judge.ts";
import type { JournalEntry } from "./events.ts";
import type { Evidence, Iteration, Standing } from "./iteration.ts";
import type { Save } from "./save.ts";
import type { Judgement } from "./judgement.ts";
import type { Ending } from "./outcome.ts";
import { type Position, isSamePosition } from "./position.ts";
import type { LoopRecord } from "./record.ts";

/** QA also passes when it only saw that tests exist, or skipped every layer, and that confirms nothing. */
export function qaConfirms({ qa }: Evidence): boolean {
  return (
    qa?.verdict === "passed" && qa.layers.some(({ name, status }) => name !== "test_existence" && status === "passed")
  );
}

const recordedForTask = (accepted: Iteration) =>
  recorded(accepted.task?.verified, { ...accepted, verification: accepted.task?.verification });

export const recordedForJob = ({ verified }: Ending, standing: Standing) => recorded(verified, standing);

/** For a result that was recorded with no judgement. It claims what was claimed then. */
function recorded(verified: boolean | undefined, evidence: Evidence): Judgement {
  const { checks, verification, disputes, review } = evidence;
  const passing = [...checks, verification].flatMap((check) => (check?.passed ? [check.command] : []));
  const by = [...new Set(passing)].map((command) => oneLine(wholeCommand(command), 80));
  if (qaConfirms(evidence)) by.push("QA");
  if (verified) return { status: "verified", reason: `by ${by.join(", ")}`, tests: [] };
  const reason = checks.some(({ passed }) => !passed) ? "a check was still failing" : "no command confirmed it";
  return afterReview(disputes ? disputed(disputes) : { status: "untested", reason, tests: [] }, review);
}

/** A journal holds what a save took away only in words. */
export const tookOneCommit = ({ taken = [] }: Save) => taken.some((part) => part.startsWith("1 commit "));

// Release 0.1.0 told these cases apart by their wording alone.
const QA_OBJECTION = "QA must pass before the job is done.";
const CUT_OFF = "the cut-off iteration";

function tagObjections(standing: Standing): void {
  standing.objectors ??= standing.objections.includes(QA_OBJECTION) ? ["qa"] : [];
}

/** Fills in the tags that an older release did not write. */
export function upgraded(entry: JournalEntry): JournalEntry {
  const judged = entry.type === "baseline" ? entry.standing : entry.type === "iteration" && entry.iteration;
  if (judged) tagObjections(judged);
  if (judged && "asked" in judged && judged.asked)
    judged.judgement ??= { ...disputed(judged.disputes ?? []), ask: "dispute" };
  if (entry.type === "iteration" && entry.iteration.task?.verdict === "done")
    entry.iteration.judgement ??= recordedForTask(entry.iteration);
  if (entry.type === "saved") entry.save.kind ??= entry.save.why.startsWith(CUT_OFF) ? "cut-off" : "put-back";
  return entry;
}

/** Release 0.1.0 did not note it. It had moved branch and index only if they ended up as the attempt had left them. */
export function foundByOldWinner(
  { iterations }: LoopRecord,
  { number, position }: { number: number; position?: Position },
) {
  const { before, after } = iterations[number - 1]?.positions ?? {};
  return after && position && isSamePosition(after, position) ? before : position;
}
