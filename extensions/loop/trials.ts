// Attempts and ratchets: the one place, besides a failed task, where the loop moves the user's branch.
import type { Iteration } from "../core/events.ts";
import { bestAttempt, canRank } from "../core/ranking.ts";
import { summaryOf } from "../core/summaries.ts";
import { count, someOf } from "../core/text.ts";
import type { Position } from "../git/workspace.ts";
import { commitWork } from "./commit.ts";
import { allFrom, rewind } from "./rewind.ts";
import type { Run } from "./run.ts";

/** Files, branch and index go back to `position`; what they were is kept. */
async function goTo(run: Run, snapshot: string, paths: string[], position: unknown, why: string) {
  const rewound = await rewind(run, allFrom(snapshot, paths), why);
  run.warnLeftAlone(rewound.leftAlone);
  await run.workspace.repository?.returnTo(position as Position, run.record.id, `commits-${Date.now()}`);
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

/** Before a resume: takes out a trial that a crash left unjudged, and the attempt that the last ending left in place. */
export async function clearTrials(run: Run, { open, winner }: Pick<Run["record"], "open" | "winner">): Promise<void> {
  const kept = run.record.iterations[(winner ?? 0) - 1];
  const from = open ?? (kept && { ...kept, position: kept.positions?.before });
  if (!from) return;
  const paths = open ? await changedSince(run, open.before) : (kept?.changes.map(({ path }) => path) ?? []);
  const { save, restored } = await goTo(
    run,
    from.before,
    paths,
    from.position,
    `setting iteration ${from.number} aside to resume`,
  );
  if (save)
    run.warn(
      `To go on from the files before iteration ${from.number}, ${someOf(restored)} went back; they are saved as ${save.id}.`,
    );
}

/** However the attempts ended, the best so far is left in place. */
export async function placeWinner(run: Run): Promise<void> {
  const attempts = run.record.iterations;
  const winner = canRank(run.settings) ? bestAttempt(attempts, run.settings) : await userChoice(run, attempts);
  if (!winner) return;
  const paths = winner.changes.map(({ path }) => path);
  await goTo(run, winner.after, paths, winner.positions?.after, `putting attempt ${winner.number} in place`);
  if (run.settings.commit) await commitWork(run, winner);
  run.emit({ type: "winner", number: winner.number, snapshot: run.present });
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
