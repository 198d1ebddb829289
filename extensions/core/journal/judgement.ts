/** docs/verified.md says what each means. */
export type Status = "verified" | "reviewed" | "disputed" | "no-code" | "untested";

/** What a result lets us claim. Every row, ending, exit code and commit reads this one value. */
export interface Judgement {
  status: Status;
  /** For `reviewed`: the status that it stands in place of. */
  inPlaceOf?: Status;
  /** The evidence, or why there is none: `"rounds to cents" failed before`. */
  reason: string;
  /** The tests that prove it. */
  tests: string[];
  /** They failed when the work began, which no later round can show again. */
  failedBefore?: true;
  /** The tests of earlier judgements that this work removed. */
  removes?: string[];
  /** What the agent is to be told, which it is once for each task: a dispute before it is accepted, a lack of proof after. */
  ask?: "dispute" | "proof";
}
