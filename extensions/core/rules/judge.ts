// The one place that says what counts as verified. docs/verified.md has this table in words.
import { isSourceFile } from "../../text/file-kinds.ts";
import { oneLine, someOf, wholeCommand } from "../../text/text.ts";
import type { Judgement } from "../journal/judgement.ts";
import type { Dispute, Review } from "../journal/review.ts";

const TESTS_KEPT = 50;
const NAME_LENGTH = 200;

/** A command that fails without the change, and the tests that it names, if any. */
export interface Witness {
  command: string;
  tests: string[];
}

/** What came of trying the tests on the old product. */
export type Trial =
  | ({ kind: "fails" | "failed-before" } & Witness)
  | { kind: "passes" | "passes-on-stubs" | "asserts-nothing"; tried: string[] }
  | { kind: "no-test" | "no-check" }
  | { kind: "cannot-tell"; why: string };

/** Of a task, or of the job of a loop with no list, whose other gates have passed. Paths are from the project. */
export interface Facts {
  disputes?: Dispute[];
  /** The `--until` of a job, if it passed before any work. */
  metAtStart?: string;
  product: string[];
  /** Source files in which only comments changed. */
  comments: string[];
  /** Docs, tests and their settings. */
  others: string[];
  /** A layer of QA that the user asked for could not run. */
  lacksQa?: boolean;
  turnedGreen?: Witness;
  /** Of the task's last round. What that turned green passed before this one, and the gates have seen that it still does. */
  earlier?: Judgement;
  trial?: Trial;
  /** A check or QA ran tests, the agent gave no reason, and it has not been told anything yet. */
  mayAsk?: boolean;
}

/** The first row that fits. Undefined when only a trial can say, and there has been none. */
export function judge(facts: Facts & { trial: Trial }): Judgement;
export function judge(facts: Facts): Judgement | undefined;
export function judge(facts: Facts) {
  const { disputes, metAtStart, product, comments, others, lacksQa, turnedGreen, earlier, trial, mayAsk } = facts;
  const unproven = (status: Judgement["status"], reason: string, asks = false): Judgement => ({
    status,
    reason: oneLine(reason, 400),
    tests: [],
    ...(asks && mayAsk && { ask: "proof" }),
  });
  if (disputes) return disputed(disputes);
  if (metAtStart) return verifiedBy({ command: metAtStart, tests: [] }, "passed from the start");
  if (product.length + comments.length + others.length === 0) return unproven("no-code", "nothing changed");
  if (lacksQa && product.length > 0) return unproven("untested", "a layer of QA could not run");
  if (turnedGreen) return verifiedAsMended(turnedGreen);
  if (product.length === 0) {
    const changed = [...comments.map((path) => `comments in ${path}`), ...others];
    return unproven("no-code", someOf(changed, 3), comments.length > 0);
  }
  if (earlier?.failedBefore) return earlier;
  const isSource = comments.length > 0 || product.some(isSourceFile);
  switch (trial?.kind) {
    case undefined:
      return undefined;
    case "failed-before":
      return verifiedAsMended(trial);
    case "fails":
      return verifiedByTrial(trial);
    case "passes": {
      const verb = trial.tried.length > 1 ? "pass" : "passes";
      return unproven("untested", `${someOf(trial.tried, 3)} ${verb} without the change`, isSource);
    }
    case "passes-on-stubs":
      return unproven("untested", `empty stand-ins for what was added also pass ${someOf(trial.tried, 3)}`, isSource);
    case "asserts-nothing":
      return unproven("untested", `nothing is asserted in ${someOf(trial.tried, 3)}`, isSource);
    case "no-test":
      return unproven("untested", `${someOf(product, 3)} changed, and no test did`, isSource);
    case "no-check":
      return unproven("untested", `${someOf(product, 3)} changed, and no check ran`);
    case "cannot-tell":
      return cannotTell(trial.why);
  }
}

function verifiedBy({ command, tests }: Witness, how: string): Judgement {
  const more = tests.length > 1 ? ` and ${tests.length - 1} more` : "";
  const subject = tests[0] ? `"${oneLine(tests[0], 80)}"${more}` : oneLine(wholeCommand(command), 80);
  const kept = tests.slice(0, TESTS_KEPT).map((name) => oneLine(name, NAME_LENGTH));
  return { status: "verified", reason: `${subject} ${how}`, tests: kept };
}

const verifiedByTrial = (witness: Witness) =>
  verifiedBy(witness, witness.tests.length > 1 ? "fail without it" : "fails without it");

const verifiedAsMended = (witness: Witness): Judgement => ({
  ...verifiedBy(witness, "failed before"),
  failedBefore: true,
});

export function disputed(disputes: readonly Dispute[]): Judgement {
  const paths = [...new Set(disputes.flatMap((dispute) => dispute.paths))];
  const reason = paths.length > 0 ? `${someOf(paths, 3)} changed` : (disputes[0]?.text ?? "");
  return { status: "disputed", reason: oneLine(reason, 400), tests: [] };
}

export function cannotTell(why: string): Judgement {
  return { status: "untested", reason: oneLine(`the loop cannot tell, since ${why}`, 400), tests: [] };
}

/** Work that was judged and then left out verifies nothing. */
export const LEFT_OUT: Judgement = {
  status: "untested",
  reason: "not all of the work that was judged is in place",
  tests: [],
};

export function withOnlyTests({ failedBefore }: Judgement, tests: string[]): Judgement {
  return (failedBefore ? verifiedAsMended : verifiedByTrial)({ command: "", tests });
}

export function proofRemoved({ tests }: Judgement, by: string): Judgement {
  const its = tests.length > 1 ? "its tests" : `its test "${oneLine(tests[0]!, 80)}"`;
  return { status: "untested", reason: `${oneLine(by, 80)} removed ${its}`, tests: [] };
}

/** What the reviewer passes is `reviewed`, unless it is more than that. It keeps its reason. */
export function afterReview(judgement: Judgement, review?: Review): Judgement {
  const { status } = judgement;
  if (review?.verdict !== "PASS" || status === "verified" || status === "reviewed") return judgement;
  return { ...judgement, status: "reviewed", inPlaceOf: status };
}
