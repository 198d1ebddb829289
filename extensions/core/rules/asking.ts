// The agent is told once for each task, or for a job, what stands between its work and "verified".
import type { Iteration, Standing } from "../journal/iteration.ts";
import type { Ending } from "../journal/outcome.ts";
import { type LaneView, iterationsOnTask, standingOf } from "../journal/lanes.ts";
import { type LoopRecord, elapsedMs } from "../journal/record.ts";
import { isUndone } from "../journal/runs.ts";
import { spentBudget } from "./budget.ts";
import { followUps } from "./more-work.ts";
import { acceptances, tasksInPlace } from "./results.ts";

/** Each open task is left this many times what a task has taken so far. */
const MARGIN = 2;

/** The claim was sent back with a question about a dispute. */
export const asksAboutDispute = ({ judgement }: Standing) => judgement?.ask === "dispute";

/** About the task in hand, or else about the job. */
export function wasAsked(view: LaneView): boolean {
  const { record, lane } = view;
  if (lane.task) return iterationsOnTask(view).some(asksAboutDispute);
  const since = record.iterations.findLast(({ task }) => task)?.number ?? 0;
  const baselines = record.judging.baselines.filter(({ after }) => after >= since);
  return [...record.iterations.slice(since), ...baselines].some(({ judgement }) => judgement?.ask);
}

/** Only if an iteration can follow `number`, which is unset at a baseline. A resume leaves a question standing. */
export function mayAskAboutDispute(view: LaneView, number: number | undefined, now: number): boolean {
  const { record } = view;
  const isNew = !wasAsked(view) || (number === undefined && asksAboutDispute(standingOf(view)));
  const hasRoom = (number ?? record.iterations.length) < record.job.settings.maxIterations;
  return isNew && hasRoom && !spentBudget(record, now);
}

/** The accepted results, oldest first, whose agent is yet to be asked for proof. None while the limits leave no room. */
export function dueForSecondRound(record: LoopRecord, now: number): Iteration[] {
  const { mode, judging, branch, awaitsBaseline } = record;
  const { latest, task } = record.main;
  if (awaitsBaseline || branch.failure || task || followUps(record).length > 0 || !hasRoom(record, now)) return [];
  // What the user did during a job's checks calls for a baseline, after which its claim would no longer stand.
  const accepted = mode === "tasks" ? tasksInPlace(record) : latest && !latest.usersPaths ? [latest] : [];
  return accepted.filter(
    ({ judgement, number }) =>
      judgement?.ask === "proof" && !judging.followedUp.has(number) && !isUndone(record, number),
  );
}

/** Whether a second round may come before this ending. A list that only waits for a person loses nothing by it. */
export function canWaitForProof({ standing, main }: LoopRecord, ending?: Ending): boolean {
  if (ending?.outcome === "blocked") return standing.tasks?.state === "blocked" && !main.latest?.halt;
  return !ending || ending.outcome === "complete";
}

/** A second round takes nothing that an open task may need. */
function hasRoom(record: LoopRecord, now: number): boolean {
  const { iterations, standing, job } = record;
  const { maxIterations, maxCost, maxTokens, maxTime } = job.settings;
  const open = standing.tasks && standing.tasks.state !== "done" ? standing.tasks.total - standing.tasks.done : 0;
  const rounds = iterations.filter(({ followsUp }) => followsUp);
  const done = Math.max(1, acceptances(record).length);
  const fits = (limit: number | undefined, spent: number, costOf: (round: Iteration) => number) => {
    if (limit === undefined) return true;
    const perTask = rounds.reduce((rest, round) => rest - costOf(round), spent) / done;
    const needed = open > 0 ? MARGIN * open * perTask + spent / iterations.length : 0;
    return spent < limit && spent + needed <= limit;
  };
  return (
    fits(maxIterations, iterations.length, () => 1) &&
    fits(maxCost, record.costUsd, ({ costUsd }) => costUsd) &&
    fits(maxTokens, record.tokens, ({ tokens }) => tokens) &&
    fits(maxTime, elapsedMs(record, now), ({ durationMs }) => durationMs)
  );
}

/** A second round that failed, asked for a person or was cut off is set aside, and the first result stands. */
export function latestThatCounts({ main: { latest }, iterations }: LoopRecord): Iteration | undefined {
  return latest?.followsUp && latest.discarded && !latest.halt ? iterations[latest.followsUp - 1] : latest;
}
