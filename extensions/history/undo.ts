import { Refusal } from "../core/input/refusal.ts";
import type { Step } from "../core/journal/events.ts";
import { type SnapshotId, pathsOf } from "../core/journal/snapshot.ts";
import { count, someOf } from "../core/text/text.ts";
import { merge } from "../git/merge.ts";
import { lstatIfThere, onDisk } from "../git/paths.ts";
import { type Place, locate } from "../git/workspace.ts";
import { isPaused } from "../state/inbox.ts";
import { readLoop } from "../state/journal.ts";
import { LiveJournal } from "../state/live-journal.ts";
import { demandWritableRecords } from "../state/writable.ts";
import { load } from "../system/load.ts";
import { commitToBranch } from "../tree/branch.ts";
import { type Holder, runningLoop, takeLock, takeMoveLock } from "../tree/lock.ts";
import { type Rewound, type Targets, allFrom, rewind } from "../tree/rewind.ts";
import { Tree } from "../tree/tree.ts";
import { savedWorkspace } from "../tree/workspace.ts";
import type { Plan } from "./plan.ts";
import { recoverFromCrash } from "./recover.ts";
import { finishRestoring, positionsToRestore } from "./restore-position.ts";
import { originsOf } from "./spans.ts";
import { type Move, timelineOf } from "./timeline.ts";
import { editsTaken } from "./users-edits.ts";

const isNumber = (which?: string) => /^\d+$/.test(which ?? "");

function noSuchIteration(steps: readonly Step[], which?: string): Refusal {
  const mayBeTask = !isNumber(which) && steps.some((step) => "task" in step && step.task);
  const hint = mayBeTask ? " A task's name goes after --task." : "";
  return new Refusal(
    which === undefined
      ? "The loop has no iterations."
      : `There is no iteration "${which}": the loop has ${count(steps.length, "iteration")}.${hint}`,
  );
}

/** By default the last. */
export function stepAt(steps: readonly Step[], which?: string): Step {
  const step = which === undefined ? steps.at(-1) : isNumber(which) ? steps[Number(which) - 1] : undefined;
  if (!step) throw noSuchIteration(steps, which);
  return step;
}

/**
 * Takes back `moves`, the first of which began with the files of `start`. Each path goes to what it was before the first
 * iteration that changed it, so the user's edits between iterations survive.
 */
function takingBack(moves: readonly Move[], start: SnapshotId): Targets {
  return originsOf(moves.map(({ paths, iteration }) => ({ paths, before: iteration?.before ?? start })));
}

export const undoPlan =
  (which?: string): Plan =>
  ({ moves, steps }, { iterations }) => {
    const neverLanded = new Set(iterations.flatMap(({ number, task, discarded }) => (task && discarded ? number : [])));
    const last = moves.findLast(({ iteration }) => iteration && !neverLanded.has(iteration.number));
    const number = which ?? (last?.iteration ?? steps.at(-1))?.number;
    const index = moves.findIndex(({ iteration }) => isNumber(`${number}`) && iteration?.number === Number(number));
    const first = moves[index]?.iteration;
    if (!first) throw noSuchIteration(steps, which);
    return { targets: takingBack(moves.slice(index), first.before), why: `undo ${first.number}` };
  };

export const restorePlan = (which?: string): Plan => (isNumber(which) ? iterationPlan(which) : savePlan(which));

const iterationPlan =
  (which?: string): Plan =>
  ({ moves, steps }) => {
    const { number, after, changes } = stepAt(steps, which);
    const end = moves.findLastIndex(({ iteration }) => iteration?.number === number) + 1;
    const changedSoFar = moves.slice(0, end).flatMap(({ iteration, paths }) => (iteration ? paths : []));
    return {
      targets: new Map([
        ...takingBack(moves.slice(end), after),
        ...allFrom(after, [...changedSoFar, ...pathsOf(changes)]),
      ]),
      why: `restore ${number}`,
    };
  };

const savePlan =
  (which?: string): Plan =>
  async ({ moves }, { saves, mode }, tree) => {
    const save = saves.findLast(({ id, byHand }) => (which === undefined ? byHand : id === which));
    if (!save) {
      throw new Refusal(
        which === undefined
          ? "Nothing has been undone, so name an iteration or a save."
          : `"${which}" is neither an iteration nor a save; the log lists both.`,
      );
    }
    // What the loop set aside, such as a failed task's work, comes back without costing the work done since.
    const paths = save.byHand ? moves.flatMap((move) => move.paths) : save.paths;
    const plan = { targets: allFrom(save.snapshot, paths), why: `restore ${save.id}`, save };
    if (save.byHand || !save.after || mode !== "tasks") return plan;
    // Later tasks may have changed the same files.
    const { merged, conflicts } = await merge(
      tree.repo!,
      save.after,
      (await tree.workspace.capture()).id,
      save.snapshot,
    );
    const mergeable = conflicts.every((path) => paths.includes(path))
      ? paths.filter((path) => !conflicts.includes(path))
      : [];
    const remark =
      conflicts.length > 0 && `That replaces later changes to ${someOf(conflicts)}. No task is reopened for it.`;
    return { ...plan, targets: new Map([...plan.targets, ...allFrom(merged, mergeable)]), remark };
  };

interface Moved extends Rewound {
  why: string;
  /** Those of `restored` that did not exist then. */
  removed: string[];
  /** The files that lost edits which were made outside any iteration. */
  edited: string[];
  /** Sentences on what came back besides files. */
  remarks: string[];
  /** What had to be mended after a crash first. */
  recovered: string[];
}

/** Moves the files by hand, while no loop runs or the running one is paused. */
export async function moveFiles(project: string, loopId: string, plan: Plan): Promise<Moved> {
  demandWritableRecords(project);
  const place = await locate(project);
  const release = holdFiles(place, project);
  let journal: LiveJournal | undefined;
  try {
    const recovered = await recoverFromCrash(project, place);
    const record = readLoop(project, loopId);
    if (!record) throw new Refusal(`The journal of loop ${loopId} is empty.`);
    const workspace = await savedWorkspace(project, place, record);
    journal = new LiveJournal(project, record);
    const tree = new Tree(project, workspace, journal);
    const timeline = await timelineOf(project, workspace, record);
    const { targets, why, save, keepsEdits, remark } = await plan(timeline, record, tree);
    // Branch and index of a worktree that is gone mean nothing here, and in one that stays, history only grows.
    const positions = record.job.worktree ? undefined : save && (await positionsToRestore(tree, save));
    const rewound = await rewind(tree, { targets, why, positions, byHand: true });
    const remarks = save && positions ? await finishRestoring(tree, save, positions) : [];
    if (record.mode === "tasks" && rewound.save)
      await (await load(() => import("./undo-task.ts"))).noteTasksMoved(tree);
    const moved = new Set(rewound.restored);
    await commitToBranch(tree, `Put files back: ${why}`, (path) => moved.has(path) || tree.isBookkeeping(path));
    return {
      ...rewound,
      why,
      removed: rewound.restored.filter((path) => !lstatIfThere(onDisk(place.root, path))),
      recovered,
      remarks: [...remarks, ...(remark ? [remark] : [])],
      edited: keepsEdits ? [] : await editsTaken(tree, timeline, targets, rewound),
    };
  } finally {
    journal?.close();
    release();
  }
}

/** Keeps any loop from working until the returned function is called. */
function holdFiles(place: Place, project: string): () => void {
  const running = runningLoop(place);
  if (!running) return takeLock(place, { project });
  // The lock comes first: a loop that is still paused once it is held will wait for it.
  const release = takeMoveLock(place);
  try {
    if (isResting(running)) return release;
    throw new Refusal("An iteration is running. Pause or stop the loop first, and let the iteration end.");
  } catch (error) {
    release();
    throw error;
  }
}

function isResting({ project, loopId }: Required<Holder>): boolean {
  return isPaused(project) && readLoop(project, loopId)?.paused === true;
}
