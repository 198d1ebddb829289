import { ownFailurePhrase } from "../core/failure-phrases.ts";
import type { Iteration } from "../core/events.ts";
import { modeOf } from "../core/job.ts";
import { STRIKES_TO_RESET, failureSignature, strikeFor } from "../core/strikes.ts";
import { archiveLogs } from "../state/protocol/archive.ts";
import { appendResetRow, appendStrikeRow } from "../state/protocol/progress.ts";
import { type Strikes, addStrike, clearStrikes, readStrikes, resetStrikes } from "../state/strikes.ts";
import { failingError, writeResetContext } from "./reset-context.ts";
import type { Run } from "./run.ts";

/** With state files every snapshot differs, so a return to an earlier state takes a diff; only the latest few get one. */
const STATES_COMPARED = 4;

/** Before an iteration: does the hard reset that is due, whether the strikes came from the loop or by hand. */
export async function climbLadder(run: Run): Promise<Strikes> {
  const { project, record, settings } = run;
  let strikes = readStrikes(project);
  const resetByHand = strikes.runId > record.runId;
  if (resetByHand || strikes.strikes >= STRIKES_TO_RESET) {
    const byHand = resetByHand || strikes.automatic < strikes.strikes;
    const given = resetByHand
      ? /^HARD RESET: (.*)/s.exec(
          strikes.history.findLast(({ issue }) => issue.startsWith("HARD RESET"))?.issue ?? "",
        )?.[1]
      : undefined;
    const error = given ?? failingError(record) ?? strikes.lastIssue ?? "";
    if (!resetByHand) {
      const reason = strikes.lastIssue ?? "";
      strikes = resetStrikes(project, reason);
      if (appendResetRow(project, settings.plansDir, strikes, reason)) run.stale = true;
    }
    archiveLogs(project, record.runId);
    run.emit({ type: "reset", runId: strikes.runId, error, byHand });
    await writeResetContext(project, run.workspace, record, error);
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
  const { project, settings, record } = run;
  const taskDone = iteration.task?.verdict === "done";
  const previous = record.iterations.at(-1);
  const automatic =
    settings.strikes &&
    modeOf(settings) === "steps" &&
    iteration.cutShort !== "interrupted" &&
    iteration.cutShort !== "budget";
  const strike = automatic
    ? strikeFor(
        {
          taskDone,
          worked: iteration.worked,
          timedOut: iteration.cutShort === "timeout",
          tampered: iteration.putBack.map(({ path }) => path),
          backToBefore: run.job.hasGoal ? await earlierState(run, iteration) : undefined,
          files: run.workIn(iteration.changes),
          failure: failureSignature(iteration),
          previous: previous && { files: run.workIn(previous.changes), failure: failureSignature(previous) },
          phrase: ownFailurePhrase(iteration.closingWords),
        },
        run.job.hasGoal,
      )
    : undefined;
  if (strike) {
    const strikes = addStrike(project, strike.reason, "loop");
    run.strikes = strikes.strikes;
    return { progress: false, strike: { ...strike, count: strikes.strikes } };
  }
  const progress = (taskDone || iteration.worked) && iteration.cutShort !== "interrupted";
  if (progress && known.strikes > 0) run.strikes = clearStrikes(project, known.strikes).strikes;
  return { progress };
}

export function logStrike(run: Run, { strike }: Iteration): void {
  if (strike) appendStrikeRow(run.project, run.settings.plansDir, readStrikes(run.project), strike.reason);
}

/** The earlier iteration whose starting files these are again, state files aside. */
async function earlierState(run: Run, { after, changes }: Iteration): Promise<number | undefined> {
  const { iterations } = run.record;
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
