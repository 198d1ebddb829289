import type { Standing } from "../../core/journal/iteration.ts";
import { beats } from "../../core/rules/ranking.ts";
import { type Gate, verdict } from "../gates/gate.ts";
import { proofGate, workOnJob } from "../gates/proof.ts";
import { reviewGate } from "../gates/review.ts";
import { findDisputes } from "../gates/yardstick.ts";
import type { Lane } from "../lane.ts";
import { takeOutCutOff } from "./cut-off.ts";
import type { Mode } from "./mode.ts";
import { lastGates } from "./plain.ts";
import { assignTrial, trialObstacle } from "./trial.ts";

/** `--score`: an iteration stays only if it beats the files in place. */
export function ratchetMode(lane: Lane): Mode {
  const isBetter = (trial: Standing) => beats(trial, lane.standing, lane.settings);
  const completes = (trial: Standing) => Boolean(lane.settings.until) && isBetter(trial);
  const review = { ...reviewGate(lane, "green", { isTrial: true }), onlyIf: completes };
  const proof = { ...proofGate(lane, "green", () => workOnJob(lane)), onlyIf: completes };
  return {
    givesStrikes: false,
    logsProgress: true,
    open: (left) => takeOutCutOff(lane.tree, left),
    closingGates: async () => (lane.settings.until ? lastGates(lane, "green", { isTrial: true }) : []),
    obstacle: () => trialObstacle(lane.tree),
    assign: () =>
      assignTrial(
        lane,
        [{ ...bothWaysGate(lane), onlyIf: isBetter }, proof, review],
        (trial) => trial.cutShort !== "interrupted" && isBetter(trial),
      ),
  };
}

/** A new best must hold on the original yardstick too. Only a dispute over the finish line goes to the reviewer. */
const bothWaysGate = (lane: Lane): Gate => ({
  name: "yardstick",
  when: "always",
  async judge(candidate, soFar) {
    const evidence = await findDisputes(lane, candidate, soFar);
    const { checks, score } = lane.settings;
    const objections = (evidence.disputes ?? [])
      .filter(({ command }) => command === score || checks.includes(command ?? ""))
      .map(({ text }) => text);
    for (const text of objections)
      lane.journal.warn(`${text} If the job is to change that, allow it with --unprotect.`);
    return verdict(objections[0], { findings: objections, evidence: { ...evidence, objections } });
  },
});
