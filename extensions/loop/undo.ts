import type { Iteration } from "../core/events.ts";
import { type LoopRecord, applyEntry } from "../core/record.ts";
import { Refusal } from "../core/refusal.ts";
import { count } from "../core/text.ts";
import { locate } from "../git/workspace.ts";
import { JournalWriter, readLastLoop, readLoop } from "../state/journal.ts";
import { runningLoop, takeLock } from "./loop-lock.ts";
import { workspaceFor } from "./open.ts";
import { type Ledger, type Rewound, type Targets, allFrom, asBefore, rewind } from "./rewind.ts";

type Step = Pick<Iteration, "number" | "before" | "after" | "changes">;
type Plan = (steps: Step[], record: LoopRecord) => { targets: Targets; why: string };

export const NO_UNDO = "That loop ran outside git, so it has no snapshots.";

/** The iterations. One that is under way, or that a crash cut off, is taken to reach up to the present files. */
export async function stepsOf({ workspace, record }: Omit<Ledger, "emit">): Promise<Step[]> {
  if (!record.open) return record.iterations;
  const { number, before } = record.open;
  const after = (await workspace.capture()).id;
  const changes = await workspace.changes(before, after);
  return changes.length > 0 ? [...record.iterations, { number, before, after, changes }] : record.iterations;
}

/** By default the last. */
export function stepAt(steps: readonly Step[], which?: string): Step {
  const step = which === undefined ? steps.at(-1) : /^\d+$/.test(which) ? steps[Number(which) - 1] : undefined;
  if (step) return step;
  throw new Refusal(
    which === undefined
      ? "The loop has no iterations."
      : `There is no iteration "${which}": the loop has ${count(steps.length, "iteration")}.`,
  );
}

/** Paths that are no longer as the iterations alone left them. */
function movedPaths({ saves, iterations, failedTasks }: LoopRecord): string[] {
  const moves = saves.filter((save) => save.byHand || failedTasks.length > 0).flatMap((save) => save.paths);
  return [
    ...moves,
    ...iterations.filter(({ discarded }) => discarded).flatMap(({ changes }) => changes.map(({ path }) => path)),
  ];
}

export const undoPlan =
  (which?: string): Plan =>
  (steps, record) => {
    const { number, before } = stepAt(steps, which);
    return {
      targets: new Map([...asBefore(steps.slice(number - 1)), ...allFrom(before, movedPaths(record))]),
      why: `undo ${number}`,
    };
  };

export const restorePlan =
  (which?: string): Plan =>
  (steps, record) => {
    if (which !== undefined && /^\d+$/.test(which)) {
      const { number, after, changes } = stepAt(steps, which);
      const paths = [...changes.map(({ path }) => path), ...movedPaths(record)];
      return {
        targets: new Map([...asBefore(steps.slice(number)), ...allFrom(after, paths)]),
        why: `restore ${number}`,
      };
    }
    const save = record.saves.findLast(({ id, byHand }) => (which === undefined ? byHand : id === which));
    if (!save)
      throw new Refusal(
        which === undefined
          ? "Nothing has been undone, so name an iteration or a save."
          : `"${which}" is neither an iteration nor a save; the log lists both.`,
      );
    const paths = [
      ...asBefore(steps).keys(),
      ...record.saves.filter((other) => other.byHand || other === save).flatMap((other) => other.paths),
    ];
    return { targets: allFrom(save.snapshot, paths), why: `restore ${save.id}` };
  };

/** Moves the files by hand. It needs the lock, or else a loop that is paused. */
export async function moveFiles(project: string, loopId: string, plan: Plan): Promise<Rewound & { why: string }> {
  const place = await locate(project);
  const running = runningLoop(place);
  if (running && !(running.project === project && readLastLoop(project)?.paused)) {
    throw new Refusal("An iteration is running. Pause or stop the loop first, and let the iteration end.");
  }
  const release = running ? undefined : takeLock(place, { project });
  let journal: JournalWriter | undefined;
  try {
    const record = readLoop(project, loopId);
    if (!record?.canUndo || !place.inGit) throw new Refusal(NO_UNDO);
    const workspace = await workspaceFor(project, place, record.job);
    const emit: Ledger["emit"] = (event) =>
      applyEntry(record, (journal ??= new JournalWriter(project, loopId)).append(event));
    const { targets, why } = plan(await stepsOf({ workspace, record }), record);
    return { ...(await rewind({ workspace, record, emit }, targets, why, true)), why };
  } finally {
    journal?.close();
    release?.();
  }
}
