import type { IterationResult, Settled } from "../../core/journal/iteration.ts";
import { endsWithoutClaim } from "../../core/journal/job.ts";
import { iterationsOnTask, lastIteration } from "../../core/journal/lanes.ts";
import { lastByHand } from "../../core/journal/runs.ts";
import { ownFailurePhrase } from "../../core/replies/failure-phrases.ts";
import { asksAboutDispute } from "../../core/rules/asking.ts";
import { allPass } from "../../core/rules/ranking.ts";
import { type Signs, failureSignature, strikeFor } from "../../core/rules/strikes.ts";
import { dueReset, writeResetContext } from "../../prompt/reset-context.ts";
import { archiveLogs } from "../../state/protocol/archive.ts";
import { appendResetRow } from "../../state/protocol/progress.ts";
import {
  MAX_STRIKES,
  type Strikes,
  addStrike,
  clearStrikes,
  readStrikes,
  resetStrikes,
  timesGivenByHand,
} from "../../state/strikes.ts";
import type { Lane } from "../lane.ts";
import type { Mode } from "../modes/mode.ts";

/** With state files every snapshot differs, so a return to an earlier state takes a diff; only the latest few get one. */
const STATES_COMPARED = 4;

/** Whether a reset or a strike by hand waits for an iteration to hear it. `heard` is how many such strikes have been. */
export function isUnheard({ journal, record, state, control }: Lane, heard: number): boolean {
  if (control.requestedEnding || !state.latest) return false;
  const strikes = readStrikes(journal.home);
  return strikes.runId > record.runId || (timesGivenByHand(strikes) > heard && strikes.strikes > strikes.automatic);
}

/** A worker's automatic strikes are its task's, and in the journal alone. Those given by hand reach every worker. */
function strikesOf({ journal, state: { taskStrike } }: Lane): Strikes {
  const shared = readStrikes(journal.home);
  if (!taskStrike) return shared;
  const { count, reason } = taskStrike;
  return {
    ...shared,
    strikes: Math.min(shared.strikes + count, MAX_STRIKES),
    automatic: Math.min(count, MAX_STRIKES - shared.strikes),
    lastIssue: reason,
    history: [...shared.history, { timestamp: "", issue: reason, action: "", by: "loop" }],
  };
}

/** Before an iteration: does the hard reset that is due, and returns the strikes that stand. */
export async function resetIfDue(lane: Lane): Promise<Strikes> {
  const { journal, record, settings } = lane;
  const { tree } = lane.main;
  let strikes = strikesOf(lane);
  const reset = dueReset(journal, strikes);
  if (!reset) return strikes;
  // A reset by hand has begun the new run already.
  if (strikes.runId <= record.runId) {
    const reason = strikes.lastIssue ?? "";
    strikes = resetStrikes(journal.home, reason);
    await tree.outside(() => appendResetRow(tree.project, settings.plansDir, strikes, reason));
  }
  // Other workers are still writing theirs.
  if (!lane.worker) archiveLogs(journal.home, record.runId);
  journal.emit({ type: "reset", runId: strikes.runId, ...reset });
  await writeResetContext(tree.project, tree.workspace, journal, reset.error);
  return strikes;
}

/** After an iteration: gives a strike, or clears the ones that its message knew of. */
export async function callStrike(
  lane: Lane,
  mode: Mode,
  iteration: Settled,
  known: Strikes,
): Promise<Pick<IterationResult, "progress" | "strike">> {
  const { home } = lane.journal;
  const done = iteration.task?.verdict === "done" || finishesJob(lane, iteration);
  const mayStrike =
    mode.givesStrikes &&
    lane.settings.strikes &&
    !isExcused(iteration) &&
    !iteration.followsUp &&
    ![iteration, lane.standing].some(asksAboutDispute);
  const strike = mayStrike && strikeFor(await signsOf(lane, iteration, done), lane.job.hasGoal);
  if (strike) {
    const own = Math.min((lane.state.taskStrike?.count ?? 0) + 1, MAX_STRIKES);
    const count = lane.worker ? own : addStrike(home, strike.reason, "loop").strikes;
    return { progress: false, strike: { ...strike, count } };
  }
  const progress = (done || iteration.worked) && iteration.cutShort !== "interrupted";
  if (progress && known.strikes > 0) clearStrikes(home, known.strikes);
  return { progress };
}

/** Finding that nothing is left to do changes no file, and is no failure. */
function finishesJob({ job }: Lane, iteration: Settled): boolean {
  const tasksDone = !iteration.tasks || iteration.tasks.state === "done";
  return tasksDone && allPass(iteration) && (iteration.claimed || endsWithoutClaim(job));
}

/** Being cut off is not the agent's fault, and asking for a person is what it was told to do. */
function isExcused({ cutShort, blocked, putBack }: Settled): boolean {
  return cutShort === "interrupted" || cutShort === "budget" || (blocked !== undefined && putBack.length === 0);
}

async function signsOf(lane: Lane, iteration: Settled, done: boolean): Promise<Signs> {
  const previous = lastIteration(lane.journal);
  return {
    taskDone: done,
    worked: iteration.worked,
    timedOut: iteration.cutShort === "timeout",
    crashed: iteration.cutShort === "crashed",
    tampered: iteration.putBack.map(({ path }) => path),
    backToBefore: lane.job.hasGoal ? await earlierState(lane, iteration) : undefined,
    files: lane.tree.workIn(iteration.changes),
    failure: failureSignature(iteration),
    previous: previous && { files: lane.tree.workIn(previous.changes), failure: failureSignature(previous) },
    phrase: ownFailurePhrase(iteration.closingWords),
  };
}

/** The earlier iteration whose starting files these are again, state files aside. */
async function earlierState(lane: Lane, { after, changes }: Settled): Promise<number | undefined> {
  // Doing again what the user has undone is not going in circles.
  const iterations = lane.record.iterations.slice((lastByHand(lane.record)?.number ?? 1) - 1);
  const work = new Set(lane.tree.workIn(changes));
  if (work.size === 0) return undefined;
  // Each of a worker's iterations starts from the loop's files, and holds all of its task's work.
  if (lane.worker) return iterationsOnTask(lane.journal).find((_, at, all) => all[at - 1]?.after === after)?.number;
  const same = iterations.findLast((earlier) => earlier.before === after);
  if (same) return same.number;
  const recent = iterations.slice(-STATES_COMPARED);
  if (recent.every((earlier) => earlier.changes.every(({ path }) => !lane.tree.isBookkeeping(path)))) return undefined;
  for (const earlier of recent.filter((candidate) => candidate.changes.some(({ path }) => work.has(path))).reverse()) {
    if (lane.tree.workIn(await lane.tree.changes(earlier.before, after)).length === 0) return earlier.number;
  }
  return undefined;
}
