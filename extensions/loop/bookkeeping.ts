import type { Iteration } from "../core/journal/events.ts";
import { modeOf } from "../core/journal/job.ts";
import { allPass, checksHold } from "../core/rules/ranking.ts";
import { Refusal } from "../core/input/refusal.ts";
import { callsOn, passed, summaryOf } from "../core/rules/summaries.ts";
import { oneLine, someOf } from "../core/text/text.ts";
import { type ProgressRow, appendProgress } from "../state/protocol/progress.ts";
import { trimStateDoc } from "../state/protocol/state-doc.ts";
import { hasStateFiles } from "../state/protocol/state-files.ts";
import { commitWork } from "./commit.ts";
import { logStrike } from "./strikes.ts";
import { adoptPresent } from "./protect.ts";
import type { Run } from "./run.ts";

/** Updates the state files, commits if that is due, and takes the snapshot that the iteration is remembered by. */
export async function writeUp(run: Run, iteration: Iteration): Promise<void> {
  // A row in progress.txt would tell the next attempt about this one.
  if (modeOf(run.settings) === "attempts") return;
  if (updateStateFiles(run, iteration) || run.job.tasksFile) run.stale = true;
  if (iteration.discarded) return;

  if (run.stale) {
    await adoptPresent(run);
    // What a check wrote, or the user saved meanwhile, is not the loop's to undo or commit.
    const own = new Set(iteration.changes.map(({ path }) => path));
    const changes =
      run.present === iteration.after ? iteration.changes : await run.changes(iteration.before, run.present);
    iteration.changes = changes.filter(({ path }) => own.has(path) || run.isBookkeeping(path));
  }
  iteration.after = run.present;
  await run.keep(`${iteration.number}-after`, iteration.after);
  if (run.settings.commit && isGreen(run, iteration)) iteration.commit = await commitWork(run, iteration);
}

function isGreen({ settings }: Run, iteration: Iteration): boolean {
  if (iteration.task) return iteration.task.verdict === "done";
  if (iteration.cutShort || !iteration.worked)
    return allPass(iteration) && iteration.checks.length > 0 && !iteration.cutShort;
  // With nothing but a finish line, only reaching it shows that the work is sound.
  return settings.checks.length > 0 || settings.score ? checksHold(iteration, settings) : allPass(iteration);
}

/** Whether the project has any. */
function updateStateFiles(run: Run, iteration: Iteration): boolean {
  const { project, settings } = run;
  if (!hasStateFiles(project, settings.plansDir)) return false;
  const verdict = passed(iteration);
  logProgress(run, {
    task: iteration.task?.title ?? `Iteration ${iteration.number}`,
    action: summaryOf(iteration),
    result: [verdict === undefined ? "unchecked" : verdict ? "pass" : "FAIL", ...callsOn(iteration)].join("; "),
    next: whatIsLeft(iteration),
    files: someOf(iteration.changes.map(({ path }) => run.inProject(path))),
  });
  orWarn(run, () => logStrike(run, iteration));
  orWarn(run, () => {
    const trimmed = trimStateDoc(project);
    if (trimmed)
      run.warn(`confucius.md was trimmed to ${trimmed.lines} lines; the whole of it is in ${trimmed.archived}.`);
  });
  return true;
}

function whatIsLeft({ blocked, task, checks, feedback }: Iteration): string {
  const failing = [task?.verification, ...checks].find((check) => check?.passed === false);
  const refusal = task?.verdict === "refused" ? feedback[0] : undefined;
  return blocked ?? failing?.headline ?? oneLine(refusal ?? "", 200);
}

/** Adds a row to progress.txt, in a project with state files. */
export function logProgress(run: Run, row: ProgressRow): void {
  const { project, settings } = run;
  if (hasStateFiles(project, settings.plansDir)) orWarn(run, () => appendProgress(project, settings.plansDir, row));
}

/** A state file that cannot be updated is no reason to lose the iteration. */
function orWarn(run: Run, update: () => unknown): void {
  try {
    update();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    run.warn(error.message);
  }
}
