// Attempts and ratchets: the one place, besides a failed task, where the loop moves the user's branch.
import type { Iteration } from "../core/journal/events.ts";
import { bestAttempt, canRank } from "../core/rules/ranking.ts";
import type { LoopRecord } from "../core/journal/record.ts";
import { summaryOf } from "../core/rules/summaries.ts";
import { count, someOf } from "../core/text/text.ts";
import { type Position, isSamePosition } from "../git/workspace.ts";
import { commitWork } from "./commit.ts";
import { allFrom, rewind } from "../tree/rewind.ts";
import type { Run } from "./run.ts";
import type { Timeline } from "../history/timeline.ts";

/** How the last sitting left the trials. */
export type LeftTrials = Pick<LoopRecord, "open" | "winner" | "winnerPosition"> & Pick<Timeline, "cutOff" | "died">;

/** Files go back, and with a `position` so do branch and index; what they were is kept. */
async function goTo(run: Run, snapshot: string, paths: string[], position: unknown, why: string) {
  const rewound = await rewind(run, allFrom(snapshot, paths), why);
  run.warnLeftAlone(rewound.leftAlone);
  if (position) await run.workspace.repository?.returnTo(position as Position, run.record.id, `commits-${Date.now()}`);
  await run.capture();
  return rewound;
}

async function changedSince(run: Run, snapshot: string): Promise<string[]> {
  return (await run.changes(snapshot, await run.capture())).map(({ path }) => path);
}

/** Also takes back what the checks wrote, so that the next trial starts from the very same files. */
export async function discardTrial(run: Run, trial: Iteration, positionBefore: unknown): Promise<void> {
  await run.keep(`${trial.number}-after`, trial.after);
  trial.positions = { before: positionBefore, after: await run.workspace.repository?.position(run.record.id) };
  trial.discarded = true;
  await goTo(
    run,
    trial.before,
    await changedSince(run, trial.before),
    positionBefore,
    `setting iteration ${trial.number} aside`,
  );
}

async function standsAt(run: Run, position: unknown): Promise<boolean> {
  const present = await run.workspace.repository?.position(run.record.id);
  return Boolean(present && position && isSamePosition(present, position as Position));
}

async function uncommittedOf(run: Run, paths: string[]): Promise<string[]> {
  const uncommitted = new Set(await run.workspace.repository?.uncommittedPaths());
  return paths.filter((path) => uncommitted.has(path));
}

const pathsOf = (trial?: Pick<Iteration, "changes">) => trial?.changes.map(({ path }) => path) ?? [];

/**
 * Before a resume: takes out a trial that a crash left unjudged, and the attempt that the last ending left in place.
 * Once the user has moved the branch it stays where it is, and so does what it holds.
 */
export async function clearTrials(run: Run, { open, cutOff, died = Infinity, ...left }: LeftTrials): Promise<void> {
  const winner = run.record.iterations[(left.winner ?? 0) - 1];
  const trial = open ?? winner;
  if (!trial) return;
  if (open) {
    const moved = ((await run.workspace.repository?.headMovedAt()) ?? 0) > died;
    const paths = moved ? await uncommittedOf(run, pathsOf(cutOff)) : pathsOf(cutOff);
    await takeOut(run, open, paths, moved ? undefined : open.position);
  } else if (winner) {
    const paths = pathsOf(winner);
    const moved = !(await standsAt(run, left.winnerPosition));
    const sinceEnding = await changedSince(run, run.present);
    // A file that was only undone holds no work of the user's.
    const sinceStart = new Set(await changedSince(run, winner.before));
    const edited = new Set(sinceEnding.filter((path) => sinceStart.has(path)));
    const committed = moved && (await uncommittedOf(run, paths)).length < paths.length;
    // Half an attempt would be no start for the next, so one that the user has built on stays whole.
    if (committed || paths.some((path) => edited.has(path)))
      run.warn(`You have worked on attempt ${winner.number}, so further attempts start from the files as they are.`);
    else await takeOut(run, winner, paths, moved ? undefined : winner.positions?.before);
  }
  // The baseline that comes next must still see what the user has changed.
  run.present = trial.before;
}

async function takeOut(run: Run, trial: Pick<Iteration, "number" | "before">, paths: string[], position: unknown) {
  const { number, before } = trial;
  const { save, restored } = await goTo(run, before, paths, position, `setting iteration ${number} aside to resume`);
  if (save)
    run.warn(
      `To go on from the files before iteration ${number}, ${someOf(restored)} went back; they are saved as ${save.id}.`,
    );
}

/** However the attempts ended, the best so far is left in place, around what the user has done since it began. */
export async function placeWinner(run: Run): Promise<void> {
  const attempts = run.record.iterations;
  const winner = canRank(run.settings) ? bestAttempt(attempts, run.settings) : await userChoice(run, attempts);
  if (!winner) return;
  const { number, before, after, positions } = winner;
  const changed = new Set(await changedSince(run, before));
  const differing = new Set(changed.size > 0 ? await changedSince(run, after) : []);
  const theirs = pathsOf(winner).filter((path) => changed.has(path) && differing.has(path));
  if (theirs.length > 0)
    run.warn(
      `Changed since attempt ${number} began, and left so: ${someOf(theirs)}. Restore ${number} to get its own.`,
    );
  const paths = pathsOf(winner).filter((path) => !changed.has(path));
  const position = (await standsAt(run, positions?.before)) ? positions?.after : undefined;
  await goTo(run, after, paths, position, `putting attempt ${number} in place`);
  if (run.settings.commit) await commitWork(run, winner);
  const placed = await run.workspace.repository?.position(run.record.id);
  run.emit({ type: "winner", number, snapshot: run.present, position: placed });
}

async function userChoice(run: Run, attempts: readonly Iteration[]): Promise<Iteration | undefined> {
  const whole = attempts.filter(({ cutShort }) => cutShort !== "interrupted");
  if (whole.length < 2 || !run.frontend.choose || run.control.interruption) return whole.at(-1);
  run.enter({ kind: "choosing" });
  const options = whole.map(
    (attempt) => `${attempt.number}: ${count(attempt.changes.length, "file")} · ${summaryOf(attempt)}`,
  );
  return whole.at(
    (await run.frontend.choose("Which attempt stays? All can be restored later.", options, run.control.signal)) ?? -1,
  );
}
