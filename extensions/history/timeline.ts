// What has moved a loop's files, in order, including an iteration that a crash or a full disk cut off.
import { join } from "node:path";
import type { Save, Step } from "../core/journal/events.ts";
import type { LoopRecord } from "../core/journal/record.ts";
import type { Overlay } from "../core/journal/review.ts";
import type { FileChange, SnapshotId } from "../core/journal/snapshot.ts";
import type { Pair } from "../git/compose.ts";
import { parentsOf } from "../git/paths.ts";
import type { Place, Workspace } from "../git/workspace.ts";
import { readEntries } from "../state/journal.ts";
import { lstatIfThere, onDisk } from "../system/file-names.ts";
import { lastAlive } from "../system/life-sign.ts";

export interface CutOff extends Step {
  /** `changes`, less the deletions that the user may have made since. */
  certain: FileChange[];
}

export interface Move {
  paths: string[];
  /** Unset when files were put back. An iteration that was cut off and begun again makes several moves. */
  iteration?: { number: number; before: SnapshotId; after?: SnapshotId };
  save?: Save;
  /** The files as the loop had left them, and as this move found them, if those differ. */
  gap?: Pair;
  /** When an iteration began and ended. */
  during?: Period;
  /** The loop took out this iteration and all later ones, with a task or as a trial that lost. */
  setsAsideFrom?: number;
  /** It adds no work to the loop's files and takes none out, as when tampering is put back or a worker does not land. */
  leavesWork?: boolean;
}

export type Period = [from: number, to: number];

export interface Timeline {
  moves: Move[];
  /** The files as the last move left them, where that is known. */
  left?: SnapshotId;
  /** The iterations, with `cutOff` as the last. */
  steps: Step[];
  /** An iteration that has changed files and is not in the journal: it is under way, or it never ended. */
  cutOff?: CutOff;
  /** When the loop died in the middle of an iteration, whether or not that had changed a file. */
  died?: number;
}

/** An iteration that has begun, and what the journal holds after its start. */
interface Begun {
  number: number;
  before: SnapshotId;
  /** Its place among the moves. */
  index: number;
  startedAt: number;
  lastEntryAt: number;
  firstUndo?: Save;
  /** It lay over the work when the loop died. */
  overlay?: Overlay;
  gap?: Pair;
}

export const lifeSignOf = (place: Place) => join(place.privateDir, "alive");

const moveOf = ({ number, before, after, changes }: Step, gap?: Pair): Move => ({
  gap,
  paths: changes.map(({ path }) => path),
  iteration: { number, before, after },
});

/** `running`: the loop is alive, so all that has changed since its iteration began is that iteration's. */
export async function timelineOf(
  project: string,
  workspace: Workspace,
  record: LoopRecord,
  running = false,
): Promise<Timeline> {
  const { moves, begun, left } = readMoves(project, record.id);
  if (!begun) return { moves, left, steps: record.iterations };
  const died = running ? Infinity : diedAt(workspace, record, begun);
  const cutOff = await stepSoFar(workspace, begun, died);
  const during: Period = [begun.startedAt, died];
  if (cutOff.changes.length === 0) {
    // No snapshot shows what it did to ignored files.
    const isEmpty = !record.saves.some(({ iteration }) => iteration === begun.number);
    if (isEmpty) return { moves, steps: record.iterations, died };
  }
  return {
    moves: moves.toSpliced(begun.index, 0, { ...moveOf(cutOff, begun.gap), during }),
    steps: [...record.iterations, cutOff],
    cutOff,
    died,
  };
}

function readMoves(project: string, loopId: string): { moves: Move[]; begun?: Begun; left?: SnapshotId } {
  const moves: Move[] = [];
  let begun: Begun | undefined;
  let number = 1;
  let left: SnapshotId | undefined;
  /** The first iteration on the task in hand, and the put-back that may have set that task aside. */
  let task: { key: string; first: number; putBack?: Move } | undefined;
  const gapTo = (found: SnapshotId): Pair | undefined => (left && left !== found ? [left, found] : undefined);
  for (const entry of readEntries(project, loopId)) {
    // All else of a worker's happens in its own tree.
    if (entry.worker !== undefined && entry.type !== "iteration" && entry.type !== "task-failed") continue;
    if (entry.type === "saved" && entry.save.kind === "ignored") continue;
    if (entry.type === "task-start") {
      const first = task?.key === (entry.was ?? entry.task.key) ? task.first : number;
      task = { key: entry.task.key, first };
    } else if ((entry.type === "task-set-aside" || entry.type === "task-failed") && entry.worker === undefined) {
      if (task?.putBack) task.putBack.setsAsideFrom = task.first;
      task = undefined;
    }
    if (entry.type === "iteration-start") {
      if (task) task.putBack = undefined;
      begun = {
        number: entry.number,
        before: entry.before,
        index: moves.length,
        startedAt: Date.parse(entry.at),
        lastEntryAt: 0,
        gap: gapTo(entry.before),
      };
      left = entry.before;
    } else if (entry.type === "iteration") {
      const { iteration } = entry;
      const changes = iteration.task && iteration.discarded ? [] : iteration.changes;
      const index = begun?.index ?? moves.length;
      for (const move of iteration.discarded && !iteration.task ? moves.slice(index) : [])
        if (move.leavesWork) Object.assign(move, { leavesWork: false, setsAsideFrom: iteration.number });
      moves.splice(index, 0, {
        ...moveOf({ ...iteration, changes }, begun?.gap),
        during: begun && [begun.startedAt, Date.parse(entry.at)],
        leavesWork: Boolean(iteration.worker && iteration.discarded),
      });
      if (iteration.task?.verdict === "done") task = undefined;
      left = entry.snapshot ?? (iteration.discarded ? left : iteration.after);
      number = entry.iteration.number + 1;
      begun = undefined;
    } else if (entry.type === "saved") {
      const { paths, kind, snapshot, byHand } = entry.save;
      moves.push({
        paths,
        iteration: kind === "cut-off" ? { number, before: snapshot } : undefined,
        save: entry.save,
        gap: begun ? undefined : gapTo(snapshot),
        leavesWork: !byHand && kind === "put-back" && (begun !== undefined || entry.save.task !== undefined),
      });
      if (task && !byHand && kind === "put-back" && !moves.at(-1)!.leavesWork) task.putBack = moves.at(-1);
      left = entry.save.after;
      if (begun && byHand) begun.firstUndo ??= entry.save;
    } else if (entry.type === "overlay" || entry.type === "overlay-end") {
      if (begun && !entry.outside) begun.overlay = entry.type === "overlay" ? entry : undefined;
    } else if (entry.type === "task-failed" || entry.type === "baseline") {
      if (task && entry.type === "baseline") task.putBack = undefined;
      // Marking the task is the loop's own edit.
      left = entry.type === "baseline" ? (left ?? entry.snapshot) : undefined;
    } else if (entry.type === "resume" || (entry.type === "end" && entry.ending.outcome !== "error")) {
      begun = undefined;
    } else if (entry.type === "worktree-end") {
      // What it had begun went with the worktree, and the files here are the user's.
      [begun, left] = [undefined, begun?.before ?? left];
    }
    if (begun && !begun.firstUndo && !entry.outside) begun.lastEntryAt = Date.parse(entry.at);
  }
  return { moves, begun, left };
}

function diedAt({ place }: Workspace, record: LoopRecord, begun: Begun): number {
  return Math.max(begun.lastEntryAt, lastAlive(lifeSignOf(place), record.id) ?? 0);
}

/** A file written after the loop died is the user's. A deletion has only its folder's date, so in doubt it is the loop's. */
async function stepSoFar(workspace: Workspace, begun: Begun, died: number): Promise<CutOff> {
  const { number, before, firstUndo, overlay } = begun;
  const present = firstUndo?.snapshot ?? (await workspace.capture()).id;
  const overlaid = new Map(overlay?.paths.map((path) => [path, overlay.snapshot]));
  const after = await workspace.compose(present, overlaid);
  const changedAt = (path: string) => lstatIfThere(onDisk(workspace.place.root, path))?.ctimeMs;
  // The undo gave new dates to the files that it moved.
  const undone = new Set(firstUndo?.paths);
  const changes = (await workspace.changes(before, after)).filter(
    ({ path }) => undone.has(path) || overlaid.has(path) || (changedAt(path) ?? 0) <= died,
  );
  const certain = changes.filter(({ path }) => {
    const nearest = [".", ...parentsOf(path), path].map(changedAt).findLast((time) => time !== undefined);
    return overlaid.has(path) || (nearest ?? Infinity) <= died;
  });
  return { number, before, after, changes, certain };
}
