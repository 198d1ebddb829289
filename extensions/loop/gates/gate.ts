import type { Evidence, GateName, Work } from "../../core/journal/iteration.ts";
import type { Originals } from "../../core/journal/originals.ts";
import type { Ending } from "../../core/journal/outcome.ts";
import type { SnapshotId } from "../../core/journal/snapshot.ts";

/** The files to be judged, which are those in the tree. */
export interface Candidate {
  readonly snapshot: SnapshotId;
  readonly originals: Originals;
  /** The checks have run on these very files before. */
  readonly judgedBefore?: boolean;
  /** The iteration that left them. Unset at a baseline. */
  readonly work?: Work;
}

/** Why a call that its provider did not let through is made no more. One of the two is set. */
export interface Unanswered {
  /** The loop was told to end, or may not wait any longer. */
  readonly ending?: Ending;
  /** The user changed the checkout during a wait, so the work must start again. */
  readonly disturbed?: true;
}

export type Verdict = {
  /** What the next iteration is told. */
  readonly findings?: readonly string[];
  /** What it confirms or disproves. This is stored, and `core/rules/judge.ts` reads it. */
  readonly evidence?: Partial<Evidence>;
  /** No later gate runs. */
  readonly isLast?: boolean;
  /** The gate needed a model, and could not judge. */
  readonly unanswered?: Unanswered;
} & ({ readonly status: "passed" } | { readonly status: "failed"; readonly reason: string });

export interface Gate {
  readonly name: GateName;
  /** "green": only while no gate before it has failed. "claimed": that, and the agent says that it is done. */
  readonly when: "always" | "green" | "claimed";
  /** A further condition. */
  readonly onlyIf?: (soFar: Evidence) => boolean;
  /** Bad work is a verdict. It throws only when git or the disk fails. */
  judge(candidate: Candidate, soFar: Evidence): Promise<Verdict>;
}

/** It fails when there is a reason to. */
export function verdict(
  reason: string | false | undefined,
  rest: Pick<Verdict, "findings" | "evidence"> = {},
): Verdict {
  return reason ? { status: "failed", reason, ...rest } : { status: "passed", ...rest };
}
