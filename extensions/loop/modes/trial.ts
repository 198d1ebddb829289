// What attempts and ratchets share: each iteration is a trial, which may be taken out again.
import type { Settled } from "../../core/journal/iteration.ts";
import type { Ending } from "../../core/journal/outcome.ts";
import { operationIn } from "../../git/position/operation.ts";
import type { Tree } from "../../tree/tree.ts";
import type { Gate } from "../gates/gate.ts";
import type { Lane } from "../lane.ts";
import { discard } from "./discard.ts";
import type { Assignment } from "./mode.ts";
import { jobGates, judgedAsJob } from "./plain.ts";

export const finishFirst = (operation: string) =>
  `A ${operation} is under way, and attempts and ratchets move the branch and the index. Finish or abort it first.`;

export function trialObstacle({ repo }: Tree): Ending | undefined {
  const operation = repo && operationIn(repo.place);
  return operation ? { outcome: "blocked", reason: finishFirst(operation) } : undefined;
}

export async function assignTrial(
  lane: Lane,
  lastGates: Gate[],
  stays: (trial: Settled) => boolean,
): Promise<Assignment> {
  return {
    gates: [...jobGates(lane, "green"), ...lastGates],
    async settle(candidate, ruling) {
      const trial = judgedAsJob(candidate, ruling);
      return stays(trial) ? trial : discard(lane, trial);
    },
  };
}
