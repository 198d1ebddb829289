// Work that was accepted with no proof goes back to the agent once. Unless that round passes, the first result stands.
import type { Iteration, Work } from "../../core/journal/iteration.ts";
import type { Gate } from "../gates/gate.ts";
import type { Lane } from "../lane.ts";
import { discard } from "./discard.ts";
import { type Assignment, judged } from "./mode.ts";

/** `usual` is what the mode would assign for that task or job. */
export function secondRound(lane: Lane, first: Iteration, usual: Assignment): Assignment {
  const isJudged = (work?: Work) => work?.worked && work.claimed;
  const unlessAnswer = (gate: Gate): Gate => ({
    ...gate,
    judge: async (candidate, soFar) => (isJudged(candidate.work) ? gate.judge(candidate, soFar) : { status: "passed" }),
  });
  return {
    ...usual,
    followsUp: first,
    gates: usual.gates.map(unlessAnswer),
    abandon: async (candidate) => void (await discard(lane, { ...candidate.work, checks: [], objections: [] })),
    async settle(candidate, ruling) {
      const { claimed, worked, blocked, concern, halt } = candidate.work;
      const stands = claimed && !ruling.refusal && !ruling.interrupted;
      if (stands && worked) return usual.settle(candidate, ruling);
      const { checks, tasks } = lane.main.record.standing;
      const round = { ...judged(candidate, ruling), tasks, halt };
      if (stands) {
        const judgement = first.judgement && { ...first.judgement, ask: undefined };
        return { ...round, checks, qa: first.qa, task: first.task, judgement };
      }
      const verdict = ruling.refusal ? "refused" : "open";
      const task = first.task && ({ ...first.task, verdict, verified: undefined, verification: undefined } as const);
      // The work is done, so a question holds nothing up. The user still gets to read it.
      return discard(lane, {
        ...round,
        task,
        judgement: undefined,
        blocked: undefined,
        concern: concern ?? (blocked || undefined),
      });
    },
  };
}
