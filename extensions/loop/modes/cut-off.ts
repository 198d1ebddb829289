import type { Footprint } from "../../core/journal/iteration.ts";
import { pathsOf } from "../../core/journal/snapshot.ts";
import { positionAtDeath } from "../../git/position/retrace.ts";
import { someOf } from "../../text/text.ts";
import { takeBack } from "../../tree/take-back.ts";
import { putBackTampering } from "../../tree/tampering.ts";
import type { Tree } from "../../tree/tree.ts";
import { stagedSinceCrash, usersPathsSince } from "../../tree/whose-work.ts";
import type { Lane } from "../lane.ts";
import type { Leftovers, Since } from "./mode.ts";

/** What the iteration that a crash cut off had done by then. */
async function cutOffRun(tree: Tree, { open, cutOff, died }: Leftovers): Promise<Footprint | undefined> {
  const begun = cutOff ?? open;
  if (!begun) return undefined;
  if (died !== undefined) await tree.saveEnvAtCrash(begun.number, died);
  // The user's changes since the crash must be judged as such by the baseline, not by a look.
  const now = await tree.lookAfresh();
  await tree.keep(`${begun.number}-cut-off`, now.snapshot);
  // A deletion has no date. If the file was still there when the run ended, it is the user's.
  const runEnd = open?.waitedAt ?? open?.runEnd;
  const later = new Set(runEnd ? await tree.pathsBetween(runEnd.snapshot, now.snapshot) : []);
  // During a wait nothing of the loop's runs, so the date of a change does not matter.
  if (!open?.waitedAt) for (const { path } of cutOff?.certain ?? []) later.delete(path);
  const changes = (cutOff?.changes ?? []).filter(({ path }) => !later.has(path));
  const run = { number: begun.number, before: begun.before, after: now.snapshot, changes };
  const before = open?.position;
  if (!tree.keeper || !before || !now.position) return run;
  const after = runEnd?.position ?? (await positionAtDeath(tree.keeper, before, now.position, died ?? 0));
  const staged = died === undefined ? [] : await stagedSinceCrash(tree.keeper, now.position, died);
  const sinceRun = runEnd && (await usersPathsSince(tree, runEnd));
  const usersPaths = staged.length > 0 ? [...new Set([...(sinceRun ?? []), ...staged])] : sinceRun;
  return { ...run, positions: { before, after }, usersPaths };
}

/** At a resume of trials, each of which starts from the same files. */
export async function takeOutCutOff(tree: Tree, left?: Leftovers): Promise<Since | undefined> {
  const run = left && (await cutOffRun(tree, left));
  return run && takeOut(tree, run);
}

async function takeOut(tree: Tree, run: Footprint): Promise<Since> {
  await takeBack(tree, [run], { why: `setting the cut-off iteration ${run.number} aside` });
  return { snapshot: run.before };
}

/** At any other resume. The iteration's work stays in place and can still be undone, but a crash excuses no tampering. */
export async function keepCutOff({ tree, journal }: Lane, left?: Leftovers): Promise<Since | undefined> {
  const run = left && (await cutOffRun(tree, left));
  if (!run || !(left.cutOff ?? run.usersPaths?.length)) return undefined;
  // Nobody has judged it, and the first result stands.
  if (left.open?.followsUp) return takeOut(tree, run);
  const { number, before, changes } = run;
  const paths = pathsOf(changes);
  const why = `the cut-off iteration ${number}`;
  const save = await tree.save({ kind: "cut-off", snapshot: before, paths, run, why });
  // It changed no file. The save only says what the user has made theirs.
  if (!left.cutOff) return undefined;
  const certain = left.cutOff.certain.filter(({ path }) => paths.includes(path) && !run.usersPaths?.includes(path));
  const { originals, restored } = await putBackTampering(tree, {
    ...run,
    changes: journal.lane.onOtherBranch ? [] : certain,
  });
  tree.originals = originals;

  const staying = paths.filter((path) => !restored.includes(path));
  const saved = journal.record.canUndo ? `; what was there before is saved as ${save.id}` : "";
  const sentences = [
    `Iteration ${number} was cut off, and starts again.`,
    staying.length > 0 && `Its changes to ${someOf(staying)} stay${saved}.`,
    restored.length > 0 && `Put back, as after any iteration: ${someOf(restored)}.`,
  ];
  journal.warn(sentences.filter(Boolean).join(" "));
  return { agentsPaths: new Set(pathsOf(certain)) };
}
