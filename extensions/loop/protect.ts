import {
  type Baseline,
  type ProtectionRules,
  adoptUserChanges,
  inspectIteration,
  lessSideEffects,
  newlySkipped,
  startBaseline,
} from "../checks/protection.ts";
import type { Iteration } from "../core/journal/events.ts";
import { type Job, checkCommands } from "../core/journal/job.ts";
import type { FileChange, SnapshotId } from "../core/journal/snapshot.ts";
import { oneLine } from "../core/text/text.ts";
import { rewind } from "../tree/rewind.ts";
import type { Run } from "./run.ts";

export function protectionRules({ settings, tasksFile, shownCommands }: Job, prefix: string): ProtectionRules {
  const hooks = Object.values(settings.hooks);
  const verifications =
    tasksFile || settings.qa.enabled ? shownCommands.filter((command) => !hooks.includes(command)) : [];
  const checks = [...new Set([...checkCommands(settings), ...verifications])];
  const scored = settings.score ? [...checks, settings.score] : checks;
  return {
    prefix,
    checks: scored,
    guardTests: checks.length > 0,
    protect: settings.protect,
    unprotect: settings.unprotect,
  };
}

const rulesOf = (run: Run) => protectionRules(run.job, run.workspace.place.prefix);
const baselineOf = (run: Run) => run.record.protection as Baseline;

export function moveBaseline(run: Run, baseline: Baseline): void {
  if (JSON.stringify(baseline) !== JSON.stringify(run.record.protection)) run.emit({ type: "protection", baseline });
}

/**
 * Looks at the files again. Whatever has changed was not the agent's doing, so it becomes the baseline.
 * `idle`: the loop has run no command since its last look, so all of it is the user's.
 */
export async function adoptPresent(run: Run, { idle = false } = {}): Promise<FileChange[]> {
  const earlier = run.present;
  const present = await run.capture();
  await run.keep("files", present);
  const changes = (earlier ? await run.changes(earlier, present) : []).filter(
    ({ path }) => !run.leftByAgent?.has(path),
  );
  run.leftByAgent = undefined;
  const [rules, baseline] = [rulesOf(run), baselineOf(run) ?? startBaseline(present)];
  const theirs = idle ? changes : await lessSideEffects(run.workspace, rules, baseline, changes, earlier);
  moveBaseline(run, adoptUserChanges(baseline, rules, theirs, present));
  return changes;
}

/** Puts back what the agent may not change, and returns what is left of its changes. */
export async function putBackTampering(
  run: Run,
  before: SnapshotId,
): Promise<Pick<Iteration, "changes" | "putBack" | "editedTests" | "feedback"> & { baseline: Baseline }> {
  const changes = await run.changes(before, run.present);
  const found = await inspectIteration(run.workspace, rulesOf(run), baselineOf(run), {
    before,
    after: run.present,
    changes,
  });
  const { baseline, editedTests } = found;
  if (found.putBack.length === 0) return { baseline, editedTests, changes, putBack: [], feedback: [] };

  const targets = new Map(found.putBack.map(({ path, content }) => [path, content ?? before]));
  run.warnLeftAlone((await rewind(run, targets, `protection in iteration ${run.record.open?.number}`)).leftAlone);
  const putBack = found.putBack.map(({ path, reason }) => ({ path, reason }));
  const feedback = putBack.map(
    ({ path, reason }) => `${run.inProject(path)} was put back (${reason}). Solve the problem without that change.`,
  );
  return { baseline, editedTests, putBack, feedback, changes: await run.changes(before, await run.capture()) };
}

export async function skippedTests(run: Run, baseline = baselineOf(run)): Promise<string[]> {
  const skipped = await newlySkipped(run.workspace, rulesOf(run), baseline, run.present);
  return skipped.map(
    ({ path, line }) =>
      `An existing test in ${run.inProject(path)} is now skipped, and must run again: ${oneLine(line, 120)}`,
  );
}
