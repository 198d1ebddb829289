import { measure } from "../measure.ts";
import { adoptPresent, skippedTests } from "../protect.ts";
import { QA_OBJECTION } from "../qa-gate.ts";
import type { Run } from "../run.ts";

/** Takes the files as they are now, at a start, a resume or the end of a pause, and finds out how the job stands. */
export async function takeBaseline(run: Run, { crashed = false } = {}): Promise<void> {
  const { record } = run;
  const tasks = run.job.tasksFile ? await import("../task-step.ts") : undefined;
  const first = record.firstStanding === undefined;
  // Asked before the loop writes anything, so that only the user's own work is on the list.
  const uncommitted = run.settings.commit ? await run.workspace.repository?.uncommittedPaths() : undefined;
  await tasks?.openTasks(run, crashed);
  const changed = (await adoptPresent(run, { idle: true })).map(({ path }) => path);
  const theirs = new Set([...record.userPaths, ...(uncommitted ? await lessUndone(run, changed) : [])]);
  const userPaths = (uncommitted ?? []).filter((path) => first || theirs.has(path));

  // Only QA can lift its own objection, and it runs on the next claim.
  const fromQa = record.standing.objections.filter((objection) => objection === QA_OBJECTION);
  const standing = await measure(run, [...(await skippedTests(run)), ...fromQa]);
  if (run.control.interruption) return;
  standing.tasks = (await tasks?.readTasks(run))?.tally;
  if (run.stale) await adoptPresent(run);
  run.emit({ type: "baseline", snapshot: run.present, standing, userPaths });
}

/** A file that is as some iteration found or left it was only undone or restored, and holds no new work of the user's. */
async function lessUndone(run: Run, changed: string[]): Promise<string[]> {
  const moved = new Set(run.record.takenBack?.filter((path) => !run.record.everUserPaths.has(path)));
  let own = changed;
  for (const { before, after, changes } of run.record.iterations) {
    const suspects = new Set(changes.map(({ path }) => path).filter((path) => moved.has(path)));
    for (const snapshot of own.some((path) => suspects.has(path)) ? [before, after] : []) {
      const differing = new Set((await run.changes(snapshot, run.present)).map(({ path }) => path));
      own = own.filter((path) => !suspects.has(path) || differing.has(path));
    }
  }
  return own;
}
