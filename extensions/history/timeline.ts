// A loop's runs, with what only the disk can tell: the work of an iteration that a crash or a full disk cut off.
import { join } from "node:path";
import type { Step } from "../core/journal/iteration.ts";
import type { LoopRecord } from "../core/journal/record.ts";
import type { Begun, Run } from "../core/journal/runs.ts";
import { type FileChange, type SnapshotId, pathsOf } from "../core/journal/snapshot.ts";
import { parentsOf } from "../git/paths.ts";
import type { Place, Workspace } from "../git/workspace.ts";
import { lstatIfThere, onDisk } from "../system/file-names.ts";
import { lastAlive } from "../system/process/life-sign.ts";

export interface CutOff extends Step {
  /** `changes`, less the deletions that the user may have made since. */
  certain: FileChange[];
}

export interface Timeline {
  runs: Run[];
  /** The files as the last run left them, where that is known. */
  left?: SnapshotId;
  /** The iterations, with `cutOff` as the last. */
  steps: Step[];
  /** An iteration that has changed files and is not in the journal: it is under way, or it never ended. */
  cutOff?: CutOff;
  /** When the loop died in the middle of an iteration, whether or not that had changed a file. */
  died?: number;
}

export const lifeSignOf = (place: Place) => join(place.privateDir, "alive");

/** `running`: the loop is alive, so all that has changed since its iteration began is that iteration's. */
export async function timelineOf(workspace: Workspace, record: LoopRecord, running = false): Promise<Timeline> {
  const { iterations, saves, trail } = record;
  const { begun, left } = trail;
  const runs = [...record.runs];
  if (!begun) return { runs, left, steps: iterations };
  const died = running ? Infinity : Math.max(begun.lastEntryAt, lastAlive(lifeSignOf(workspace.place), record.id) ?? 0);
  const cutOff = await stepSoFar(workspace, begun, died, movedSince(record, begun));
  const { number, before, after, changes } = cutOff;
  // No snapshot shows what it did to ignored files.
  const isEmpty = changes.length === 0 && !saves.some(({ iteration }) => iteration === number);
  if (isEmpty) return { runs, steps: iterations, died };
  runs.splice(begun.index, 0, {
    kind: "cut-off",
    number,
    place: "in",
    before,
    after,
    paths: pathsOf(changes),
    work: cutOff,
    task: begun.task,
    gap: begun.gap,
    during: [begun.startedAt, died],
  });
  return { runs, steps: [...iterations, cutOff], cutOff, died };
}

/** The undos and restores since the crash. */
export const movesSince = ({ runs }: LoopRecord, { index }: Begun) =>
  runs.slice(index).filter(({ save }) => save?.byHand);

/** The iteration's own paths that those have given new dates. Earlier releases did not say which were its own. */
function movedSince(record: LoopRecord, begun: Begun): Set<string> {
  const saves = movesSince(record, begun).map(({ save }) => save!);
  return new Set(saves.flatMap(({ paths, cutOffPaths = paths }) => cutOffPaths.filter((path) => paths.includes(path))));
}

/** A file written after the loop died is the user's. A deletion has only its folder's date, so in doubt it is the loop's. */
async function stepSoFar(workspace: Workspace, begun: Begun, died: number, undone: Set<string>): Promise<CutOff> {
  const { number, before, firstUndo, overlay } = begun;
  const present = firstUndo?.snapshot ?? (await workspace.capture()).id;
  const overlaid = new Map(overlay?.paths.map((path) => [path, overlay.snapshot]));
  const after = await workspace.compose(present, overlaid);
  const changedAt = (path: string) => lstatIfThere(onDisk(workspace.place.root, path))?.ctimeMs;
  const changes = (await workspace.changes(before, after)).filter(
    ({ path }) => undone.has(path) || overlaid.has(path) || (changedAt(path) ?? 0) <= died,
  );
  const certain = changes.filter(({ path }) => {
    const nearest = [".", ...parentsOf(path), path].map(changedAt).findLast((time) => time !== undefined);
    return undone.has(path) || overlaid.has(path) || (nearest ?? Infinity) <= died;
  });
  return { number, before, after, changes, certain };
}
