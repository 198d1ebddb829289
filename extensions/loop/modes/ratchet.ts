import { beats } from "../../core/rules/ranking.ts";
import type { Loop } from "../loop.ts";
import type { Mode } from "./mode.ts";
import { assignTrial, takeOutCutOff, trialObstacle } from "./trial.ts";

/** `--score`: an iteration stays only if it beats the files in place. */
export const ratchetMode = (loop: Loop): Mode => ({
  givesStrikes: false,
  logsProgress: true,
  open: (left) => takeOutCutOff(loop.tree, left),
  obstacle: () => trialObstacle(loop.tree),
  assign: () =>
    assignTrial(loop, (trial) => trial.cutShort !== "interrupted" && beats(trial, loop.record.standing, loop.settings)),
});
