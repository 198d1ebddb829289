import { measure } from "./measure.ts";
import { adoptPresent, skippedTests } from "./protect.ts";
import { QA_OBJECTION } from "./qa-gate.ts";
import type { Run } from "./run.ts";

/** Takes the files as they are now, at a start, a resume or the end of a pause, and finds out how the job stands. */
export async function takeBaseline(run: Run, { crashed = false } = {}): Promise<void> {
  const { record } = run;
  const tasks = run.job.tasksFile ? await import("./task-step.ts") : undefined;
  const first = record.firstStanding === undefined;
  // Asked before the loop writes anything, so that only the user's own work is on the list.
  const uncommitted = run.settings.commit ? await run.workspace.repository?.uncommittedPaths() : undefined;
  await tasks?.openTasks(run, crashed);
  const changed = await adoptPresent(run);
  const theirs = new Set([...record.userPaths, ...changed.map(({ path }) => path)]);
  const userPaths = (uncommitted ?? []).filter((path) => first || theirs.has(path));

  // Only QA can lift its own objection, and it runs on the next claim.
  const fromQa = record.standing.objections.filter((objection) => objection === QA_OBJECTION);
  const standing = await measure(run, [...(await skippedTests(run)), ...fromQa]);
  if (run.control.interruption) return;
  standing.tasks = (await tasks?.readTasks(run))?.tally;
  if (run.stale) await adoptPresent(run);
  run.emit({ type: "baseline", snapshot: run.present, standing, userPaths });
}
