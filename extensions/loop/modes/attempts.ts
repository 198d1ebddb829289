import type { Iteration } from "../../core/journal/events.ts";
import { type Position, isSamePosition } from "../../core/journal/position.ts";
import { pathsOf } from "../../core/journal/snapshot.ts";
import { bestAttempt, canRank } from "../../core/rules/ranking.ts";
import { summaryOf } from "../../core/rules/summaries.ts";
import { count, someOf } from "../../core/text/text.ts";
import type { Tree } from "../../tree/tree.ts";
import type { Loop } from "../loop.ts";
import { commitWork } from "../steps/commit.ts";
import type { Leftovers, Mode, Since } from "./mode.ts";
import { assignTrial, goTo, takeOut, takeOutCutOff, uncommittedOf } from "./trial.ts";

/** `--attempts`: every try starts from the same files, and the best is put in place at the end. */
export const attemptsMode = (loop: Loop): Mode => ({
  givesStrikes: false,
  // A row there would tell the next attempt about this one.
  logsProgress: false,
  open: async (left) => (await takeOutCutOff(loop.tree, left)) ?? takeOutWinner(loop, left),
  assign: () => assignTrial(loop, () => false),
  close: () => placeWinner(loop),
});

async function standsAt(tree: Tree, position?: Position): Promise<boolean> {
  const present = await tree.position();
  return Boolean(present && position && isSamePosition(present, position));
}

/** Before a resume: takes out the attempt that the last ending left in place. */
async function takeOutWinner({ tree, record, journal }: Loop, left?: Leftovers): Promise<Since | undefined> {
  const winner = record.iterations[(left?.winner ?? 0) - 1];
  if (!winner) return undefined;
  const paths = pathsOf(winner.changes);
  const moved = !(await standsAt(tree, left?.winnerPosition));
  const sinceEnding = await tree.changedSince(record.snapshot ?? winner.after);
  // A file that was only undone holds no work of the user's.
  const sinceStart = new Set(await tree.changedSince(winner.before));
  const edited = new Set(sinceEnding.filter((path) => sinceStart.has(path)));
  const committed = moved && (await uncommittedOf(tree, paths)).length < paths.length;
  // Half an attempt would be no start for the next, so one that the user has built on stays whole.
  if (committed || paths.some((path) => edited.has(path)))
    journal.warn(`You have worked on attempt ${winner.number}, so further attempts start from the files as they are.`);
  else await takeOut(tree, winner, paths, moved ? undefined : winner.positions?.before);
  return { snapshot: winner.before };
}

/** However the attempts ended, the best so far is left in place, around what the user has done since it began. */
async function placeWinner(loop: Loop): Promise<void> {
  const { tree, journal, record, settings } = loop;
  const winner = canRank(settings) ? bestAttempt(record.iterations, settings) : await userChoice(loop);
  if (!winner) return;
  const { number, before, after, positions } = winner;
  const changed = new Set(await tree.changedSince(before));
  const differing = new Set(changed.size > 0 ? await tree.changedSince(after) : []);
  const theirs = pathsOf(winner.changes).filter((path) => changed.has(path) && differing.has(path));
  if (theirs.length > 0)
    journal.warn(
      `Changed since attempt ${number} began, and left so: ${someOf(theirs)}. Restore ${number} to get its own.`,
    );
  const paths = pathsOf(winner.changes).filter((path) => !changed.has(path));
  const position = (await standsAt(tree, positions?.before)) ? positions?.after : undefined;
  const { snapshot } = await goTo(tree, after, paths, position, `putting attempt ${number} in place`);
  if (settings.commit) await commitWork(loop, winner);
  journal.emit({ type: "winner", number, snapshot, position: await tree.position() });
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
