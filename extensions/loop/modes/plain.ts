import type { Settled } from "../../core/journal/iteration.ts";
import { endsWithoutClaim } from "../../core/journal/job.ts";
import { keptIterations } from "../../core/journal/runs.ts";
import { dueForSecondRound } from "../../core/rules/asking.ts";
import { CLAIM_REFUSED } from "../../prompt/feedback.ts";
import { checksGate, scoreGate } from "../gates/checks.ts";
import type { Gate } from "../gates/gate.ts";
import { objectionGates } from "../gates/objections.ts";
import type { Ruling } from "../gates/pipeline.ts";
import { type Earlier, proofGate, workOnJob } from "../gates/proof.ts";
import { qaGate } from "../gates/qa.ts";
import { type ReviewOptions, reviewGate } from "../gates/review.ts";
import { yardstickGate } from "../gates/yardstick.ts";
import type { Lane } from "../lane.ts";
import { keepCutOff } from "./cut-off.ts";
import { type Assignment, type Finished, type Mode, judged } from "./mode.ts";
import { secondRound } from "./second-round.ts";

/** One prompt, again and again. Each iteration builds on the last. */
export const plainMode = (lane: Lane): Mode => ({
  givesStrikes: true,
  logsProgress: true,
  open: (left) => keepCutOff(lane, left),
  closingGates: async () => (endsWithoutClaim(lane.job) ? lastGates(lane, "green") : []),
  unproven: async () => dueForSecondRound(lane.record, Date.now())[0],
  async assign(_task, unproven) {
    const when = endsWithoutClaim(lane.job) ? "green" : "claimed";
    const usual: Assignment = {
      gates: [...jobGates(lane, when), ...lastGates(lane, when)],
      settle: async (candidate, ruling) => judgedAsJob(candidate, ruling),
    };
    return unproven ? secondRound(lane, unproven, usual) : usual;
  },
});

/** The gates of a job that is judged as a whole. */
export function jobGates(lane: Lane, qaRunsWhen: Gate["when"]): Gate[] {
  const subject = () => ({ earlier: keptIterations(lane.record) });
  return [checksGate(lane), ...objectionGates(lane), scoreGate(lane), qaGate(lane, qaRunsWhen, subject)];
}

/** Those that only work which would otherwise be accepted has to pass. */
export function lastGates(
  lane: Lane,
  when: Gate["when"],
  options?: ReviewOptions,
  earlier: () => Earlier | undefined = () => workOnJob(lane),
): Gate[] {
  return [yardstickGate(lane, when), proofGate(lane, when, earlier), reviewGate(lane, when, options)];
}

export function judgedAsJob(candidate: Finished, ruling: Ruling): Settled {
  return judged(candidate, ruling, candidate.work.claimed && ruling.refusal ? CLAIM_REFUSED : undefined);
}
