import type { Settled } from "../../core/journal/events.ts";
import { endsWithoutClaim } from "../../core/journal/job.ts";
import { CLAIM_REFUSED } from "../../prompt/feedback.ts";
import { checksGate, scoreGate, skipsGate } from "../gates/checks.ts";
import type { Gate } from "../gates/gate.ts";
import type { Judgement } from "../gates/pipeline.ts";
import { qaGate } from "../gates/qa.ts";
import type { Loop } from "../loop.ts";
import { keepCutOff } from "./cut-off.ts";
import { type Finished, type Mode, judged } from "./mode.ts";

/** One prompt, again and again. Each iteration builds on the last. */
export const plainMode = (loop: Loop): Mode => ({
  givesStrikes: true,
  logsProgress: true,
  open: (left) => keepCutOff(loop, left),
  assign: async () => ({
    gates: jobGates(loop, endsWithoutClaim(loop.job) ? "green" : "claimed"),
    settle: async (candidate, judgement) => judgedAsJob(candidate, judgement),
  }),
});

/** The gates of a job that is judged as a whole. */
export function jobGates(loop: Loop, qaRunsWhen: Gate["when"]): Gate[] {
  const subject = () => ({ earlier: loop.record.iterations.filter(({ discarded }) => !discarded) });
  return [checksGate(loop), skipsGate(loop), scoreGate(loop), qaGate(loop, qaRunsWhen, subject)];
}

export function judgedAsJob(candidate: Finished, judgement: Judgement): Settled {
  return judged(candidate, judgement, candidate.work.claimed && judgement.refusal ? CLAIM_REFUSED : undefined);
}
