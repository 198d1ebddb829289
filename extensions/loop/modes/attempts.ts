import type { Iteration } from "../../core/journal/iteration.ts";
import type { Judgement } from "../../core/journal/judgement.ts";
import { isSuccess } from "../../core/journal/outcome.ts";
import { type Position, type Positions, branchName, isSameHistory, operationAt } from "../../core/journal/position.ts";
import type { SnapshotId } from "../../core/journal/snapshot.ts";
import { decide } from "../../core/rules/decide.ts";
import { LEFT_OUT, afterReview } from "../../core/rules/judge.ts";
import { bestAttempt, canRank, rankedAttempts } from "../../core/rules/ranking.ts";
import { judgeLoop } from "../../core/rules/results.ts";
import { summaryOf } from "../../core/rules/summaries.ts";
import { isAncestor } from "../../git/position/move.ts";
import { load } from "../../system/load.ts";
import { count, oneLine } from "../../text/text.ts";
import { takeBack } from "../../tree/take-back.ts";
import type { Tree } from "../../tree/tree.ts";
import { isOnItsBranch, obstacleAt } from "../../tree/whose-work.ts";
import { judgeWork } from "../gates/proof.ts";
import type { Lane } from "../lane.ts";
import { askReviewer, mayReview } from "../steps/ask-reviewer.ts";
import { commitWork } from "../steps/commit.ts";
import { takeOutCutOff } from "./cut-off.ts";
import type { Leftovers, Mode, Since } from "./mode.ts";
import { lastGates } from "./plain.ts";
import { assignTrial, trialObstacle } from "./trial.ts";

/** Proof costs runs, so it waits for the winner. */
const onlyTheWinner = () => undefined;

/** `--attempts`: every try starts from the same files, and the best is put in place at the end. */
export const attemptsMode = (lane: Lane): Mode => ({
  givesStrikes: false,
  // A row there would tell the next attempt about this one.
  logsProgress: false,
  open: async (left) => (await takeOutCutOff(lane.tree, left)) ?? takeOutWinner(lane, left),
  obstacle: () => trialObstacle(lane.tree),
  assign: () => assignTrial(lane, lastGates(lane, "green", { isTrial: true }, onlyTheWinner), () => false),
  async close(ending) {
    const picked = isSuccess(ending) && (await letReviewerPick(lane));
    const decided = picked ? decide(lane.record, Date.now()) : ending;
    const completes = decided?.outcome === "complete";
    await placeWinner(lane, completes);
    if (!completes || !lane.record.winner) return decided;
    // Only now is the winner proven. With workers it is not the latest attempt, so the ending is not decided anew.
    return { ...decided, reviewed: undefined, disputed: undefined, ...judgeLoop(lane.record, lane.standing) };
  },
});

/** Before a resume: takes out the attempt that the last ending left in place. */
async function takeOutWinner({ tree, record, journal }: Lane, left?: Leftovers): Promise<Since | undefined> {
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
async function placeWinner(lane: Lane, completes: boolean): Promise<void> {
  const { tree, journal, record, settings } = lane;
  const winner = canRank(settings) ? bestAttempt(record) : await userChoice(lane);
  if (!winner) return;
  const { number, before, after, changes } = winner;
  const found = await tree.position();
  const positions = await onUsersBranch(tree, winner.positions, found);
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
  const placed = !obstacleAt(found) && isOnItsBranch(winner, found);
  if (builtOn || failure || !placed) journal.warn(`For all of attempt ${number}, run ralph restore ${number}.`);
  if (!placed) return;
  const { snapshot } = await tree.look();
  const judgement = completes ? await judgeWinner(lane, winner, snapshot) : undefined;
  if (settings.commit) await commitWork(lane, { ...winner, judgement });
  const position = await tree.position();
  noteBranchLeft(lane, winner, position);
  journal.emit({ type: "winner", number, snapshot, found, position, judgement });
}

async function judgeWinner(lane: Lane, winner: Iteration, inPlace: SnapshotId): Promise<Judgement> {
  const { tree } = lane;
  const own = new Set(tree.workIn(winner.changes));
  if ((await tree.changes(winner.after, inPlace)).some(({ path }) => own.has(path))) return LEFT_OUT;
  const judgement = await judgeWork(lane, winner.after, winner, { runs: [winner], first: winner.number });
  return afterReview(judgement, winner.review);
}

/** An attempt's move, as if made on the branch that the user is on. Commits that would not simply add to that stay out. */
async function onUsersBranch(tree: Tree, positions: Positions = {}, found?: Position): Promise<Positions> {
  const { before, after } = positions;
  if (!tree.keeper || !before || !after || !found) return positions;
  const here = (at: Position) => ({ ...at, branch: found.branch, branches: found.branches, leftTip: undefined });
  const addsTo = async ({ commit }: Position) =>
    !commit || (after.commit !== null && (await isAncestor(tree.repo!, commit, after.commit)));
  const isSafe = after.branch === before.branch || (!operationAt(after) && (await addsTo(before)));
  return { before: here(before), after: here(isSafe ? after : { ...before, stash: after.stash }) };
}

function noteBranchLeft({ journal, record }: Lane, { number, positions }: Iteration, now?: Position): void {
  const { before, after } = positions ?? {};
  if (!after || !now || after.branch === before?.branch || after.branch === now.branch) return;
  const own = after.branch ? `its own branch, ${branchName(after.branch)}` : "a detached HEAD";
  const came = after.commit !== before?.commit && after.commit === now.commit ? "files and commits" : "files";
  const save = record.saves.find(({ positions }) => positions && isSameHistory(positions.before, after));
  const wayBack = save ? ` For the attempt as it was: ralph restore ${save.id}` : "";
  journal.warn(`Attempt ${number} ended on ${own}. Your checkout has not switched, and has its ${came}.${wayBack}`);
}

/** With `--review`, among equals that no score can rank. True if it did. */
async function letReviewerPick(lane: Lane): Promise<boolean> {
  const { record, settings, journal } = lane;
  if (!settings.review || settings.score || settings.until || !mayReview(lane)) return false;
  const ranked = rankedAttempts(record.iterations, settings);
  const equals = ranked.filter(({ disputes }) => Boolean(disputes) === Boolean(ranked[0]?.disputes));
  if (equals.length < 2) return false;
  const { pickMessage } = await load(() => import("../../prompt/reviewer-message.ts"));
  const { answer, words, unanswered } = await lane.withinTime(async () =>
    askReviewer(lane, await pickMessage(lane.tree, equals)),
  );
  // The attempts are judged by their diffs, whatever the user has done since.
  if (unanswered?.disturbed) return letReviewerPick(lane);
  const number = equals.find(({ number }) => String(number) === answer)?.number;
  if (number === undefined)
    journal.warn(`The reviewer picked no attempt, so the smallest change wins. ${oneLine(words, 300)}`);
  else journal.emit({ type: "picked", number, reason: oneLine(words, 400) });
  return number !== undefined;
}

async function userChoice(lane: Lane): Promise<Iteration | undefined> {
  const { frontend, control } = lane;
  const whole = lane.record.iterations.filter(({ cutShort }) => cutShort !== "interrupted");
  if (whole.length < 2 || !frontend.choose || control.interruption) return whole.at(-1);
  lane.enter({ kind: "choosing" });
  const options = whole.map(
    (attempt) => `${attempt.number}: ${count(attempt.changes.length, "file")} · ${summaryOf(attempt)}`,
  );
  return whole.at(
    (await frontend.choose("Which attempt stays? All can be restored later.", options, control.signal)) ?? -1,
  );
}
