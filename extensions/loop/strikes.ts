import { ownFailurePhrase } from "../core/replies/failure-phrases.ts";
import type { Iteration } from "../core/journal/events.ts";
import { endsWithoutClaim, modeOf } from "../core/journal/job.ts";
import { allPass } from "../core/rules/ranking.ts";
import type { LoopRecord } from "../core/journal/record.ts";
import { type Evidence, STRIKES_TO_RESET, failureSignature, strikeFor } from "../core/rules/strikes.ts";
import { archiveLogs } from "../state/protocol/archive.ts";
import { appendResetRow, appendStrikeRow } from "../state/protocol/progress.ts";
import { type Strikes, addStrike, clearStrikes, readStrikes, resetStrikes } from "../state/strikes.ts";
import { failingError, writeResetContext } from "../prompt/reset-context.ts";
import type { Run } from "./run.ts";

/** With state files every snapshot differs, so a return to an earlier state takes a diff; only the latest few get one. */
const STATES_COMPARED = 4;

/** The hard reset that comes before the next iteration, if any: after a third strike, or one made by hand. */
export function dueReset(record: LoopRecord, strikes: Strikes): { error: string; byHand: boolean } | undefined {
  const madeByHand = strikes.runId > record.runId;
  if (!madeByHand && strikes.strikes < STRIKES_TO_RESET) return undefined;
  return {
    error: (madeByHand ? errorGivenToReset(strikes) : undefined) ?? failingError(record) ?? strikes.lastIssue ?? "",
    byHand: madeByHand || strikes.automatic < strikes.strikes,
  };
}

function errorGivenToReset({ history }: Strikes): string | undefined {
  const last = history.findLast(({ issue }) => issue.startsWith("HARD RESET"));
  return /^HARD RESET: (.*)/s.exec(last?.issue ?? "")?.[1];
}

/** Before an iteration: does the hard reset that is due, and returns the strikes that stand. */
export async function climbLadder(run: Run): Promise<Strikes> {
  const { project, record, settings } = run;
  let strikes = readStrikes(project);
  const reset = dueReset(record, strikes);
  if (reset) {
    // A reset by hand has begun the new run already.
    if (strikes.runId <= record.runId) {
      const reason = strikes.lastIssue ?? "";
      strikes = resetStrikes(project, reason);
      if (appendResetRow(project, settings.plansDir, strikes, reason)) run.stale = true;
    }
    archiveLogs(project, record.runId);
    run.emit({ type: "reset", runId: strikes.runId, ...reset });
    await writeResetContext(project, run.workspace, record, reset.error);
  }
  run.strikes = strikes.strikes;
  return strikes;
}

/** After an iteration: gives a strike, or clears the ones that its message knew of. */
export async function callStrike(
  run: Run,
  iteration: Iteration,
  known: Strikes,
): Promise<Pick<Iteration, "progress" | "strike">> {
  const done = iteration.task?.verdict === "done" || finishesJob(run, iteration);
  const strike = mayStrike(run, iteration) && strikeFor(await evidenceOf(run, iteration, done), run.job.hasGoal);
  if (strike) {
    run.strikes = addStrike(run.project, strike.reason, "loop").strikes;
    return { progress: false, strike: { ...strike, count: run.strikes } };
  }
  const progress = (done || iteration.worked) && iteration.cutShort !== "interrupted";
  if (progress && known.strikes > 0) run.strikes = clearStrikes(run.project, known.strikes).strikes;
  return { progress };
}

/** Finding that nothing is left to do changes no file, and is no failure. */
function finishesJob({ job }: Run, iteration: Iteration): boolean {
  const tasksDone = !iteration.tasks || iteration.tasks.state === "done";
  return tasksDone && allPass(iteration) && (iteration.claimed || endsWithoutClaim(job));
}

/** Being cut off is not the agent's fault, and asking for a person is what it was told to do. */
function mayStrike({ settings }: Run, { cutShort, blocked, putBack }: Iteration): boolean {
  const excused =
    cutShort === "interrupted" || cutShort === "budget" || (blocked !== undefined && putBack.length === 0);
  return settings.strikes && modeOf(settings) === "steps" && !excused;
}

async function evidenceOf(run: Run, iteration: Iteration, done: boolean): Promise<Evidence> {
  const previous = run.record.iterations.at(-1);
  return {
    taskDone: done,
    worked: iteration.worked,
    timedOut: iteration.cutShort === "timeout",
    tampered: iteration.putBack.map(({ path }) => path),
    backToBefore: run.job.hasGoal ? await earlierState(run, iteration) : undefined,
    files: run.workIn(iteration.changes),
    failure: failureSignature(iteration),
    previous: previous && { files: run.workIn(previous.changes), failure: failureSignature(previous) },
    phrase: ownFailurePhrase(iteration.closingWords),
  };
}

export function logStrike(run: Run, { strike }: Iteration): void {
  if (strike) appendStrikeRow(run.project, run.settings.plansDir, readStrikes(run.project), strike.reason);
}

/** The earlier iteration whose starting files these are again, state files aside. */
async function earlierState(run: Run, { after, changes }: Iteration): Promise<number | undefined> {
  // Doing again what the user has undone is not going in circles.
  const iterations = run.record.iterations.slice(run.record.iterationsAtUndo);
  const work = new Set(run.workIn(changes));
  if (work.size === 0) return undefined;
  const same = iterations.findLast((earlier) => earlier.before === after);
  if (same) return same.number;
  const recent = iterations.slice(-STATES_COMPARED);
  if (recent.every((earlier) => earlier.changes.every(({ path }) => !run.isBookkeeping(path)))) return undefined;
  for (const earlier of recent.filter((candidate) => candidate.changes.some(({ path }) => work.has(path))).reverse()) {
    if (run.workIn(await run.changes(earlier.before, after)).length === 0) return earlier.number;
  }
  return undefined;
}
