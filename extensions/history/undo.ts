import { Refusal } from "../core/input/refusal.ts";
import type { Step } from "../core/journal/iteration.ts";
import type { Holders } from "../core/journal/save.ts";
import { type Run, keptWork } from "../core/journal/runs.ts";
import { type SnapshotId, pathsOf } from "../core/journal/snapshot.ts";
import { type Place, locate } from "../git/workspace.ts";
import { isPaused } from "../state/inbox.ts";
import { readLoop } from "../state/journal.ts";
import { demandWritableRecords } from "../state/writable.ts";
import { lstatIfThere, onDisk } from "../system/file-names.ts";
import { load } from "../system/load.ts";
import { count, names, someOf } from "../text/text.ts";
import { withoutBookkeeping } from "../tree/bookkeeping.ts";
import { UNDO_SUBJECT, commitToBranch } from "../tree/branch.ts";
import { EnvFiles } from "../tree/env-files.ts";
import { type Holder, runningLoop, takeLock, takeMoveLock } from "../tree/lock.ts";
import { type Moved, type Targets, Tree, allFrom, withTree } from "../tree/tree.ts";
import { savedWorkspace } from "../tree/workspace.ts";
import { envAfterIteration, envBefore, envBeforeIteration, envEditsTaken } from "./env-moves.ts";
import { holdersOf, inPlaceAfter } from "./in-place.ts";
import type { MovePlan, Planned } from "./plan.ts";
import { recoverFromCrash } from "./recover.ts";
import { finishRestoring, positionsToRestore } from "./restore-position.ts";
import { firstVersions } from "./spans.ts";
import { timelineOf } from "./timeline.ts";
import { editsTaken } from "./users-edits.ts";

/** The kernel dates files by a coarse clock. */
const FILE_CLOCK_LAG_MS = 10;

const isNumber = (which?: string) => /^\d+$/.test(which ?? "");

const isOfIteration = (run: Run, number: number) => run.kind !== "save" && run.number === number;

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
 * Takes back `runs`, the first of which began with the files of `start`. Each path goes to what it was before the first
 * iteration that changed it, so the user's edits between iterations survive.
 */
function takingBack(runs: readonly Run[], start: SnapshotId): Targets {
  return firstVersions(runs.map(({ kind, paths, before }) => ({ paths, before: kind === "save" ? start : before })));
}

export const undoPlan =
  (which?: string): MovePlan =>
  async (timeline, record, tree) => {
    const { runs, steps, inPlace } = timeline;
    const { iterations, saves } = record;
    const neverLanded = new Set(iterations.flatMap(({ number, task, discarded }) => (task && discarded ? number : [])));
    const last = runs.findLast(({ kind, number }) => kind !== "save" && !neverLanded.has(number));
    const number = which ?? (last ?? steps.at(-1))?.number;
    const index = runs.findIndex((run) => isNumber(`${number}`) && isOfIteration(run, Number(number)));
    const first = runs[index];
    if (!first) throw noSuchIteration(steps, which);
    const undone = runs.slice(index);
    const then = (path: string) => inPlace.before(index, path);
    // Work that the loop has set aside since is no reason to touch a file either.
    const isDue = (path: string) => {
      const now = inPlace.now(path);
      const wanted = then(path).filter((holder) => now.includes(holder) || !inPlace.setAside.has(Number(holder)));
      return wanted.join() !== now.join();
    };
    const targets = new Map([...takingBack(undone, first.before)].filter(([path]) => isDue(path)));
    const why = `undo ${first.number}`;
    const isGone = (path: string) => (holder: Holders[number]) =>
      typeof holder === "number" && !inPlace.now(path).includes(holder) && !inPlace.setAside.has(holder);
    // Going back in time would bring in earlier work that the user has taken out since.
    if ([...targets.keys()].some((path) => then(path).some(isGone(path)))) {
      if (record.reopened?.length) {
        const runs = withoutBookkeeping(record.job, keptWork(timeline, first.number));
        const tasks = iterations.slice(first.number - 1).flatMap(({ task }) => task ?? []);
        const { cutOutPlan } = await load(() => import("./undo-task.ts"));
        return cutOutPlan({ runs, tasks, name: `Iteration ${first.number}`, why })(timeline, record, tree);
      }
      if (which === undefined) return { targets: new Map(), holders: {}, why };
    }
    const env = envBeforeIteration(saves, first.number);
    return { targets, env, holders: holdersOf(targets.keys(), then), undone, why };
  };

export const restorePlan = (which?: string): MovePlan => (isNumber(which) ? iterationPlan(which) : savePlan(which));

const iterationPlan =
  (which?: string): MovePlan =>
  ({ runs, steps, inPlace }, { saves }) => {
    const { number, after, changes } = stepAt(steps, which);
    const end = runs.findLastIndex((run) => isOfIteration(run, number)) + 1;
    const changedSoFar = runs.slice(0, end).flatMap(({ kind, paths }) => (kind === "save" ? [] : paths));
    const own = new Set(pathsOf(changes));
    const undone = runs.slice(end);
    const targets = new Map([...takingBack(undone, after), ...allFrom(after, [...changedSoFar, ...own])]);
    const holders = holdersOf(targets.keys(), (path) => {
      const then = inPlace.before(end, path);
      return own.has(path) && !then.includes(number) ? [...then, number] : then;
    });
    return { targets, env: envAfterIteration(saves, number), holders, undone, why: `restore ${number}` };
  };

const savePlan =
  (which?: string): MovePlan =>
  async ({ runs, inPlace }, { saves, mode }, tree) => {
    const save = saves.findLast(({ id, byHand }) => (which === undefined ? byHand : id === which));
    if (!save) {
      throw new Refusal(
        which === undefined
          ? "Nothing has been undone, so name an iteration or a save."
          : `"${which}" is neither an iteration nor a save; the log lists both.`,
      );
    }
    // What the loop set aside, such as a failed task's work, comes back without costing the work done since.
    const paths = save.byHand ? runs.flatMap((run) => run.paths) : save.paths;
    const index = runs.findIndex((run) => run.save?.id === save.id);
    // A worker's save holds work that was never in these files.
    const wasInPlace = index !== -1 && runs[index]!.place !== "apart";
    const then = (path: string) => (wasInPlace ? inPlace.before(index, path) : [...inPlace.now(path), save.id]);
    const since = saves.slice(saves.indexOf(save)).filter(({ iteration, byHand }) => iteration ?? byHand);
    if (save.env && !tree.env) {
      const kept = new EnvFiles(tree.workspace, tree.journal.record.id);
      const places = Object.entries(save.env).flatMap(([path, { before }]) =>
        before ? ` ${names([path])} is in ${kept.copyOf(before)}` : [],
      );
      throw new Refusal(
        `${save.id} holds ignored files of the loop's worktree, which do not replace yours.${places.join(",")}`,
      );
    }
    const plan = {
      targets: allFrom(save.snapshot, paths),
      env: envBefore(save.byHand ? since : [save]),
      holders: holdersOf(paths, then),
      why: `restore ${save.id}`,
      save,
    };
    if (save.byHand || !save.after || mode !== "tasks") return plan;
    // Later tasks may have changed the same files.
    const { merged, conflicts } = await tree.apply({ before: save.after, after: save.snapshot }, await tree.snapshot());
    const mergeable = conflicts.every((path) => paths.includes(path))
      ? paths.filter((path) => !conflicts.includes(path))
      : [];
    const remark =
      conflicts.length > 0 && `That replaces later changes to ${someOf(conflicts)}. No task is reopened for it.`;
    const both = holdersOf(mergeable, (path) => [...new Set([...then(path), ...inPlace.now(path)])]);
    const targets = new Map([...plan.targets, ...allFrom(merged, mergeable)]);
    return { ...plan, targets, holders: { ...plan.holders, ...both }, remark };
  };

interface MovedByHand extends Moved {
  why: string;
  /** Those of `restored` that did not exist then. */
  removed: string[];
  /** The files that lost edits which were made outside any iteration. */
  edited: string[];
  /** Sentences on what came back besides files. */
  remarks: string[];
}

/** Moves the files by hand, while no loop runs or the running one is paused. `recovered` says what a crash had left to mend first. */
export async function moveFiles(project: string, loopId: string, plan: MovePlan) {
  demandWritableRecords(project);
  const place = await locate(project);
  const release = holdFiles(place, project);
  try {
    const recovered = await recoverFromCrash(project, place);
    const record = readLoop(project, loopId);
    if (!record) throw new Refusal(`The journal of loop ${loopId} is empty.`);
    const workspace = await savedWorkspace(project, place, record);
    return { ...(await withTree(project, workspace, record, (tree) => carryOut(tree, plan))), recovered };
  } finally {
    release();
  }
}

async function carryOut(tree: Tree, plan: MovePlan): Promise<MovedByHand> {
  const { workspace } = tree;
  const { record } = tree.journal;
  let timeline = await timelineOf(workspace, record);
  if (record.main.open && timeline.died !== undefined) {
    await tree.saveEnvAtCrash(record.main.open.number, timeline.died);
    if (!timeline.cutOff) timeline = await timelineOf(workspace, record);
  }
  const inPlace = await inPlaceAfter(timeline.runs, tree);
  const planned = await plan({ ...timeline, inPlace }, record, tree);
  const { targets, env, holders, usersLink, why, save, keepsEdits, remark } = planned;
  const closed = closeAgain(tree, planned);
  // Branch and index of a worktree that is gone mean nothing here, and in one that stays, history only grows.
  const positions = record.job.worktree ? undefined : save && (await positionsToRestore(tree, save));
  const cutOffPaths = timeline.died === undefined ? undefined : pathsOf(timeline.cutOff?.changes ?? []);
  const moved = await tree.move({ targets, env, holders, usersLink, why, positions, cutOffPaths, byHand: true });
  const remarks = save && positions ? await finishRestoring(tree, save, positions) : [];
  if (record.mode === "tasks" && moved.save) await (await load(() => import("./undo-task.ts"))).noteTasksMoved(tree);
  const restored = new Set(moved.restored);
  const onlyClosed = closed.filter((path) => !restored.has(path));
  await commitToBranch(tree, `${UNDO_SUBJECT}: ${why}`, (path) => restored.has(path) || tree.isBookkeeping(path));
  return {
    ...moved,
    why,
    removed: moved.restored.filter((path) => !lstatIfThere(onDisk(workspace.place.root, path))),
    remarks: [
      ...remarks,
      ...(onlyClosed.length > 0 ? [`Private again: ${names(onlyClosed, 50)}`] : []),
      ...envLeftAlone(tree, moved),
      ...(remark ? [remark] : []),
    ],
    edited: [
      ...(keepsEdits ? [] : await editsTaken(tree, timeline, targets, moved)),
      ...(moved.save ? envEditsTaken(record.saves).filter((path) => restored.has(path)) : []),
    ],
  };
}

/** A change of mode alone is in no snapshot, so its date says whose it was. */
function closeAgain({ workspace }: Tree, { undone = [] }: Planned): string[] {
  return workspace.privateModes.closeAgain((time) =>
    undone.some(({ during }) => during && time >= during[0] - FILE_CLOCK_LAG_MS && time <= during[1]),
  );
}

function envLeftAlone({ env }: Tree, { save, leftAlone }: Moved): string[] {
  return leftAlone.flatMap((path) => {
    const wanted = save?.env?.[path]?.after;
    return env && wanted ? `What ${names([path])} held then is in ${env.copyOf(wanted)}` : [];
  });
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
