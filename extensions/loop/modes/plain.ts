import type { Settled } from "../../core/journal/events.ts";
import { endsWithoutClaim } from "../../core/journal/job.ts";
import { keptIterations } from "../../core/journal/runs.ts";
import { dueForSecondRound } from "../../core/rules/asking.ts";
import { CLAIM_REFUSED } from "../../prompt/feedback.ts";
import { checksGate, scoreGate, skipsGate } from "../gates/checks.ts";
import type { Gate } from "../gates/gate.ts";
import { landingGate } from "../gates/landing.ts";
import { mergeGate } from "../gates/merge.ts";
import type { Ruling } from "../gates/pipeline.ts";
import { type Earlier, proofGate, workOnJob } from "../gates/proof.ts";
import { qaGate } from "../gates/qa.ts";
import { type ReviewOptions, reviewGate } from "../gates/review.ts";
import { yardstickGate } from "../gates/yardstick.ts";
import type { Loop } from "../loop.ts";
import { keepCutOff } from "./cut-off.ts";
import { type Assignment, type Finished, type Mode, judged } from "./mode.ts";
import { secondRound } from "./second-round.ts";

/** One prompt, again and again. Each iteration builds on the last. */
export const plainMode = (loop: Loop): Mode => ({
  givesStrikes: true,
  logsProgress: true,
  open: (left) => keepCutOff(loop, left),
  closingGates: async () => (endsWithoutClaim(loop.job) ? lastGates(loop, "green") : []),
  unproven: async () => dueForSecondRound(loop.record, Date.now())[0],
  async assign(_task, unproven) {
    const when = endsWithoutClaim(loop.job) ? "green" : "claimed";
    const usual: Assignment = {
      gates: [...jobGates(loop, when), ...lastGates(loop, when)],
      settle: async (candidate, ruling) => judgedAsJob(candidate, ruling),
    };
    return unproven ? secondRound(loop, unproven, usual) : usual;
  },
});

/** The gates of a job that is judged as a whole. */
export function jobGates(loop: Loop, qaRunsWhen: Gate["when"]): Gate[] {
  const subject = () => ({ earlier: keptIterations(loop.record) });
  return [
    checksGate(loop),
    skipsGate(loop),
    mergeGate(loop),
    landingGate(loop),
    scoreGate(loop),
    qaGate(loop, qaRunsWhen, subject),
  ];
}

/** Those that only work which would otherwise be accepted has to pass. */
export function lastGates(
  loop: Loop,
  when: Gate["when"],
  options?: ReviewOptions,
  earlier: () => Earlier | undefined = () => workOnJob(loop),
): Gate[] {
  return [yardstickGate(loop, when), proofGate(loop, when, earlier), reviewGate(loop, when, options)];
}

export function judgedAsJob(candidate: Finished, ruling: Ruling): Settled {
  return judged(candidate, ruling, candidate.work.claimed && ruling.refusal ? CLAIM_REFUSED : undefined);
}
