import type { Standing } from "../../core/journal/events.ts";
import { beats } from "../../core/rules/ranking.ts";
import { type Gate, verdict } from "../gates/gate.ts";
import { proofGate, workOnJob } from "../gates/proof.ts";
import { reviewGate } from "../gates/review.ts";
import { findDisputes } from "../gates/yardstick.ts";
import type { Loop } from "../loop.ts";
import { takeOutCutOff } from "./cut-off.ts";
import type { Mode } from "./mode.ts";
import { lastGates } from "./plain.ts";
import { assignTrial, trialObstacle } from "./trial.ts";

/** `--score`: an iteration stays only if it beats the files in place. */
export function ratchetMode(loop: Loop): Mode {
  const isBetter = (trial: Standing) => beats(trial, loop.standing, loop.settings);
  const completes = (trial: Standing) => Boolean(loop.settings.until) && isBetter(trial);
  const review = { ...reviewGate(loop, "green", { isTrial: true }), onlyIf: completes };
  const proof = { ...proofGate(loop, "green", () => workOnJob(loop)), onlyIf: completes };
  return {
    givesStrikes: false,
    logsProgress: true,
    open: (left) => takeOutCutOff(loop.tree, left),
    closingGates: async () => (loop.settings.until ? lastGates(loop, "green", { isTrial: true }) : []),
    obstacle: () => trialObstacle(loop.tree),
    assign: () =>
      assignTrial(
        loop,
        [{ ...bothWaysGate(loop), onlyIf: isBetter }, proof, review],
        (trial) => trial.cutShort !== "interrupted" && isBetter(trial),
      ),
  };
}

/** A new best must hold on the original yardstick too. Only a dispute over the finish line goes to the reviewer. */
const bothWaysGate = (loop: Loop): Gate => ({
  name: "yardstick",
  when: "always",
  async judge(candidate, soFar) {
    const evidence = await findDisputes(loop, candidate, soFar);
    const { checks, score } = loop.settings;
    const objections = (evidence.disputes ?? [])
      .filter(({ command }) => command === score || checks.includes(command ?? ""))
      .map(({ text }) => text);
    for (const text of objections)
      loop.journal.warn(`${text} If the job is to change that, allow it with --unprotect.`);
    return verdict(objections[0], { findings: objections, evidence: { ...evidence, objections } });
  },
});
