import type { Iteration } from "../../core/journal/events.ts";
import { branchName } from "../../core/journal/position.ts";
import { decide } from "../../core/rules/decide.ts";
import { bestAttempt, canRank, rankedAttempts } from "../../core/rules/ranking.ts";
import { summaryOf } from "../../core/rules/summaries.ts";
import { count, oneLine } from "../../core/text/text.ts";
import { load } from "../../system/load.ts";
import { shellQuote } from "../../system/programs.ts";
import { takeBack } from "../../tree/take-back.ts";
import { isAtHome, obstacleAt } from "../../tree/whose-work.ts";
import type { Loop } from "../loop.ts";
import { commitWork } from "../steps/commit.ts";
import { askReviewer, mayReview } from "../steps/review.ts";
import type { Leftovers, Mode, Since } from "./mode.ts";
import { lastGates } from "./plain.ts";
import { assignTrial, takeOutCutOff, trialObstacle } from "./trial.ts";

/** `--attempts`: every try starts from the same files, and the best is put in place at the end. */
export const attemptsMode = (loop: Loop): Mode => ({
  givesStrikes: false,
  // A row there would tell the next attempt about this one.
  logsProgress: false,
  open: async (left) => (await takeOutCutOff(loop.tree, left)) ?? takeOutWinner(loop, left),
  obstacle: () => trialObstacle(loop.tree),
  assign: () => assignTrial(loop, lastGates(loop, "green", { isTrial: true }), () => false),
  async close(ending) {
    const picked = (ending.outcome === "complete" || ending.outcome === "finished") && (await letReviewerPick(loop));
    await placeWinner(loop);
    return picked ? decide(loop.record, Date.now()) : undefined;
  },
});

/** Before a resume: takes out the attempt that the last ending left in place. */
async function takeOutWinner({ tree, record, journal }: Loop, left?: Leftovers): Promise<Since | undefined> {
  const winner = record.iterations[(left?.winner ?? 0) - 1];
  if (!winner) return undefined;
  const { number, before, changes } = winner;
  const placing = { number, before, changes, after: record.snapshot ?? winner.after, positions: left?.winnerPositions };
  // Half an attempt would be no start for the next.
  const { builtOn } = await takeBack(tree, [placing], {
    why: `setting attempt ${number} aside to resume`,
    wholeOrNothing: true,
  });
  if (builtOn)
    journal.warn(`You have worked on attempt ${number}, so further attempts start from the files as they are.`);
  return { snapshot: before };
}

/** However the attempts ended, the best so far is left in place, around what the user has done since it began. */
async function placeWinner(loop: Loop): Promise<void> {
  const { tree, journal, record, settings } = loop;
  const winner = canRank(settings) ? bestAttempt(record) : await userChoice(loop);
  if (!winner) return;
  const { number, before, after, changes, positions } = winner;
  const found = await tree.position();
  const settingAside = {
    number,
    changes,
    before: after,
    after: before,
    positions: { before: positions?.after, after: positions?.before },
  };
  const { builtOn, failure } = await takeBack(tree, [settingAside], {
    why: `putting attempt ${number} in place`,
    forward: true,
  });
  const placed = !obstacleAt(found) && isAtHome(winner, found);
  if (builtOn || failure || !placed) journal.warn(`For all of attempt ${number}, run ralph restore ${number}.`);
  if (!placed) return;
  const { snapshot } = await tree.look();
  if (settings.commit) await commitWork(loop, winner);
  const position = await tree.position();
  if (found?.branch && position && position.branch !== found.branch) {
    const now = position.branch ? `its own branch, ${branchName(position.branch)}` : "a detached HEAD";
    const back = `git switch ${shellQuote(branchName(found.branch))}`;
    journal.warn(`Attempt ${number} ended on ${now}, so your checkout is there now. To go back: ${back}`);
  }
  journal.emit({ type: "winner", number, snapshot, found, position });
}

/** With `--review`, among equals that no score can rank. True if it did. */
async function letReviewerPick(loop: Loop): Promise<boolean> {
  const { record, settings, journal } = loop;
  if (!settings.review || settings.score || settings.until || !mayReview(loop)) return false;
  const ranked = rankedAttempts(record.iterations, settings);
  const equals = ranked.filter(({ disputes }) => Boolean(disputes) === Boolean(ranked[0]?.disputes));
  if (equals.length < 2) return false;
  const { pickMessage } = await load(() => import("../../prompt/review.ts"));
  const { answer, words } = await askReviewer(loop, await pickMessage(loop.tree, equals));
  const number = equals.find(({ number }) => String(number) === answer)?.number;
  if (number === undefined)
    journal.warn(`The reviewer picked no attempt, so the smallest change wins. ${oneLine(words, 300)}`);
  else journal.emit({ type: "picked", number, reason: oneLine(words, 400) });
  return number !== undefined;
}

async function userChoice(loop: Loop): Promise<Iteration | undefined> {
  const { frontend, control } = loop;
  const whole = loop.record.iterations.filter(({ cutShort }) => cutShort !== "interrupted");
  if (whole.length < 2 || !frontend.choose || control.interruption) return whole.at(-1);
  loop.enter({ kind: "choosing" });
  const options = whole.map(
    (attempt) => `${attempt.number}: ${count(attempt.changes.length, "file")} · ${summaryOf(attempt)}`,
  );
  return whole.at(
    (await frontend.choose("Which attempt stays? All can be restored later.", options, control.signal)) ?? -1,
  );
}
