// All that has moved a loop's own files, in order, and whether each piece of work is still in place.
import type { JournalEntry } from "./events.ts";
import type { Footprint, Iteration, Settled, TaskName } from "./iteration.ts";
import type { Save } from "./save.ts";
import type { Overlay } from "./review.ts";
import { type SnapshotId, pathsOf } from "./snapshot.ts";

/** An iteration, a worker's landing, what an iteration had done when it was cut off, or a move that made a save. */
export interface Run {
  kind: "iteration" | "cut-off" | "save";
  /** A save has that of the iteration which was under way, or next. One that is cut off and begun again makes several runs. */
  number: number;
  /**
   * "in": the files hold it.
   * "undone": the user has taken it out, or a part of it. A restore makes it "in" again.
   * "set-aside": the loop has taken it out with its task.
   * "discarded": the loop took it out at once, as a trial that lost.
   * "apart": it added no work to the files and took none out, as when a worker does not land or tampering is put back.
   */
  place: "in" | "undone" | "set-aside" | "discarded" | "apart";
  before: SnapshotId;
  after?: SnapshotId;
  paths: string[];
  /** What the agent did. Release 0.1.0 did not note it for an iteration that was cut off. */
  work?: AgentsRun;
  /** What the agent was working on. */
  task?: TaskName;
  save?: Save;
  /** The files as the loop had left them, and as this run found them, if those differ. */
  gap?: readonly [left: SnapshotId, found: SnapshotId];
  /** When an iteration began and ended. */
  during?: [from: number, to: number];
  /** The save took out this iteration and all later ones, with a task or as a trial that lost. */
  setsAsideFrom?: number;
}

/** One that was cut off has only its footprint. */
export type AgentsRun = Footprint & Partial<Settled>;

/** An iteration that has begun in the loop's own files, and is no run yet. Unlike `open`, it outlasts an error. */
export interface Begun extends Pick<Run, "number" | "before" | "gap" | "task"> {
  /** Its place among the runs, ahead of the saves that it makes. */
  index: number;
  startedAt: number;
  lastEntryAt: number;
  firstUndo?: Save;
  /** It lay over the work when the loop died. */
  overlay?: Overlay;
}

/** Where the next run goes on from. */
export interface Trail {
  /** The files as the last run left them, where that is known. */
  left?: SnapshotId;
  begun?: Begun;
  /** The loop's own save since the last iteration began. If the task in hand steps aside now, this took its work out. */
  lastSave?: Run;
}

interface History {
  runs: Run[];
  trail: Trail;
  iterations: readonly Iteration[];
  main: { task?: TaskName & { firstIteration: number } };
}

/** Call it before the rest of the record has taken in the entry. */
export function applyToRuns(history: History, entry: JournalEntry): void {
  const { runs, trail } = history;
  // All else of a worker's happens in its own tree.
  if (entry.worker !== undefined && entry.type !== "iteration" && entry.type !== "task-failed") return;
  switch (entry.type) {
    case "iteration-start": {
      const { number, before } = entry;
      const startedAt = Date.parse(entry.at);
      const [gap, { task }] = [gapTo(trail, before), history.main];
      trail.begun = { number, before, task, index: runs.length, startedAt, lastEntryAt: 0, gap };
      Object.assign(trail, { left: before, lastSave: undefined });
      break;
    }
    case "iteration":
      addIteration(history, entry);
      break;
    case "saved":
      if (entry.save.kind === "ignored") return;
      addSave(history, entry.save);
      break;
    case "task-start":
      trail.lastSave = undefined;
      break;
    case "task-set-aside":
    case "task-failed":
      if (entry.worker === undefined) setTaskAside(history);
      // Marking the task is the loop's own edit.
      if (entry.type === "task-failed") trail.left = undefined;
      break;
    case "tasks-moved":
      trail.left = entry.snapshot ?? trail.left;
      break;
    case "iteration-dropped":
      trail.begun = undefined;
      break;
    case "baseline":
      Object.assign(trail, { left: trail.left ?? entry.snapshot, lastSave: undefined });
      break;
    case "overlay":
    case "overlay-end":
      if (trail.begun && !entry.outside) trail.begun.overlay = entry.type === "overlay" ? entry : undefined;
      break;
    case "resume":
    case "end":
      if (entry.type === "resume" || entry.ending.outcome !== "error") trail.begun = undefined;
      break;
    case "worktree-end":
      // What it had begun went with the worktree, and the files here are the user's.
      Object.assign(trail, { begun: undefined, left: trail.begun?.before ?? trail.left });
      break;
  }
  if (trail.begun && !trail.begun.firstUndo && !entry.outside) trail.begun.lastEntryAt = Date.parse(entry.at);
}

const gapTo = ({ left }: Trail, found: SnapshotId): Run["gap"] => (left && left !== found ? [left, found] : undefined);

function addIteration({ runs, trail }: History, entry: Extract<JournalEntry, { type: "iteration" }>): void {
  const { number, before, after, changes, task, worker, discarded } = entry.iteration;
  const { begun } = trail;
  const index = begun?.index ?? runs.length;
  // The saves that a trial made are what took it out again.
  for (const run of discarded && !task ? runs.slice(index) : [])
    if (run.place === "apart") Object.assign(run, { place: "in", setsAsideFrom: number });
  runs.splice(index, 0, {
    kind: "iteration",
    number,
    place: !discarded ? "in" : worker ? "apart" : "discarded",
    before,
    after,
    paths: task && discarded ? [] : pathsOf(changes),
    work: entry.iteration,
    task,
    gap: begun?.gap,
    during: begun && [begun.startedAt, Date.parse(entry.at)],
  });
  Object.assign(trail, { begun: undefined, left: entry.snapshot ?? (discarded ? trail.left : after) });
}

function addSave({ runs, trail, iterations, main }: History, save: Save): void {
  const { snapshot: before, after, paths, byHand, holders } = save;
  const { begun } = trail;
  const isLoops = !byHand && save.kind === "put-back";
  const run: Run = {
    kind: save.kind === "cut-off" ? "cut-off" : "save",
    number: iterations.length + 1,
    place: isLoops && (begun || save.task !== undefined) ? "apart" : "in",
    before,
    after,
    paths,
    work: save.run,
    task: save.kind === "cut-off" ? main.task : undefined,
    save,
    gap: begun ? undefined : gapTo(trail, before),
  };
  if (holders) noteUndone(runs, holders);
  runs.push(run);
  trail.left = after;
  if (isLoops && run.place === "in") trail.lastSave = run;
  if (begun && byHand) begun.firstUndo ??= save;
}

/** An undo or a restore says whose work each file that it moved holds now. */
function noteUndone(runs: readonly Run[], holders: NonNullable<Save["holders"]>): void {
  for (const run of runs.filter(wasKept)) {
    const moved = run.paths.flatMap((path) => (Object.hasOwn(holders, path) ? [holders[path]!] : []));
    if (moved.length > 0) run.place = moved.every((holding) => holding.includes(run.number)) ? "in" : "undone";
  }
}

function setTaskAside({ runs, trail: { lastSave }, main: { task } }: History): void {
  if (!task || !lastSave) return;
  lastSave.setsAsideFrom = task.firstIteration;
  for (const run of keptSinceTaskBegan({ runs }, task)) if (run.place === "in") run.place = "set-aside";
}

type Runs = { runs: readonly Run[] };

const wasKept = ({ kind, place }: Run) => kind !== "save" && place !== "discarded" && place !== "apart";

/** The agent's runs that stayed in the files when they ended, from the iteration `first` on. Some may have gone since. */
export const keptRuns = ({ runs }: Runs, first = 1) => runs.filter((run) => wasKept(run) && run.number >= first);

/** Less one that was cut off on another task, whose number this task's first iteration has taken. */
export const keptSinceTaskBegan = (record: Runs, { key, firstIteration }: NonNullable<History["main"]["task"]>) =>
  keptRuns(record, firstIteration).filter(
    ({ kind, number, task }) => kind !== "cut-off" || number > firstIteration || !task || task.key === key,
  );

/** What the agent did in these runs. */
export const agentsRuns = (runs: readonly Run[]): AgentsRun[] => runs.flatMap(({ work }) => work ?? []);

export const keptWork = (record: Runs, first = 1) => agentsRuns(keptRuns(record, first));

export const keptIterations = (record: Runs, first = 1) =>
  keptRuns(record, first).flatMap(({ kind, work }) => (kind === "iteration" ? [work as Iteration] : []));

export const isUndone = ({ runs }: Runs, iteration: number) =>
  runs.some(({ kind, number, place }) => kind === "iteration" && number === iteration && place === "undone");

/** The last undo or restore. */
export const lastByHand = ({ runs }: Runs) => runs.findLast(({ save }) => save?.byHand);

/** The paths that undos and restores have moved since the last iteration. Undefined if there was none. */
export function movedByHand({ runs, iterations }: Runs & Pick<History, "iterations">): string[] | undefined {
  const moves = runs.filter(({ save, number }) => save?.byHand && number > iterations.length);
  return moves.length > 0 ? [...new Set(moves.flatMap(({ paths }) => paths))] : undefined;
}
