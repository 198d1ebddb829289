import { count, oneLine, someOf, wholeCommand } from "../../text/text.ts";
import type { Standing } from "../journal/iteration.ts";
import { type Job, checkCommands, endsWithoutClaim } from "../journal/job.ts";
import { isStuck } from "../journal/lanes.ts";
import { type Ending, isSuccess } from "../journal/outcome.ts";
import type { LoopRecord } from "../journal/record.ts";
import { MAX_ITERATIONS } from "../journal/settings.ts";
import { latestThatCounts } from "./asking.ts";
import { spentBudget } from "./budget.ts";
import { oldFailuresLeft, unrunNote } from "./by-name.ts";
import { followUps } from "./more-work.ts";
import { allPass, bestAttempt, canRank, isUnsettled } from "./ranking.ts";
import { judgeLoop, tasksInPlace } from "./results.ts";
import { repeatedTampering } from "./strikes.ts";

const PARKED_TO_BLOCK = 3;

/**
 * The call after each baseline and iteration: how the loop ends, or undefined to go on. Completion comes before limits.
 * `unheard`: the user has given a strike or a reset, which gets an iteration if the limits leave one. So does a follow-up.
 */
export function decide(record: LoopRecord, now: number, unheard = false): Ending | undefined {
  const limit = spentBudget(record, now) ?? cap(record);
  const reached = verdict({ ...record, main: { ...record.main, latest: latestThatCounts(record) } });
  if ((unheard || (isSuccess(reached) && followUps(record).length > 0)) && !limit && canGoOn(record, reached))
    return undefined;
  const ending = reached ?? limit;
  if (!ending || isSuccess(ending)) return ending;
  // Whatever ended the loop, a resume gets no further until every limit that it has reached is raised.
  const flags = new Set([ending, spentBudget(record, now), cap(record)].map((reached) => reached?.resumeWith));
  return { ...ending, resumeWith: [...flags].filter(Boolean).join(" ") || undefined };
}

/** A blocked loop needs its answer first, and one that has done its tasks or found its winner has no work to hand out. */
function canGoOn({ mode }: LoopRecord, ending?: Ending): boolean {
  return ending?.outcome === "complete" ? mode === "plain" || mode === "plan" : ending?.outcome !== "blocked";
}

function verdict(record: LoopRecord): Ending | undefined {
  if (record.awaitsBaseline) return undefined;
  return completion(record) ?? blockage(record) ?? stall(record) ?? courseRun(record);
}

/** A check that did not run has not passed, and a list that was not read is not done. */
function meetsGoal(standing: Standing, job: Job): boolean {
  const ran = (command: string) => standing.checks.some((check) => check.command === command);
  const tasksDone = !job.tasksFile || standing.tasks?.state === "done";
  return checkCommands(job.settings).every(ran) && allPass(standing) && tasksDone;
}

function completion(record: LoopRecord): Ending | undefined {
  const { job, mode } = record;
  const { latest } = record.main;
  // An attempt is put back even when it wins, so it speaks for itself; otherwise only the files in place count.
  const standing = mode === "attempts" && latest ? latest : record.standing;
  if (latest?.cutShort === "interrupted" || !meetsGoal(standing, job)) return undefined;
  // A later attempt may pass without a dispute.
  if (mode === "attempts" && isUnsettled(standing)) return undefined;
  // A plan's own check runs only after an iteration.
  if (job.plan && !latest) return undefined;
  const claimCounts = mode === "plain" && latest?.claimed;
  if (!endsWithoutClaim(job) && !claimCounts) return undefined;

  const { verified, reviewed, disputed } = judgeLoop(record, standing);
  const accepted = tasksInPlace(record);
  const tasksPassed = accepted.filter(({ review }) => review?.verdict === "PASS").length;
  const tasksDisputed = accepted.filter(({ task, disputes }) => task && disputes).length;
  const findings = [
    standing.tasks && `${standing.tasks.done} of ${count(standing.tasks.total, "task")} done`,
    !endsWithoutClaim(job) && "The agent claimed completion",
    ...standing.checks.map((check) => `${wholeCommand(check.command)} passes`),
    disputed && `${tasksDisputed > 0 ? count(tasksDisputed, "task is", "tasks are") : "that is"} disputed`,
    (reviewed || tasksPassed > 0) && `the reviewer passed ${tasksPassed > 0 ? count(tasksPassed, "task") : "it"}`,
    !verified && !disputed && standing.checks.length === 0 && accepted.length === 0 && "no command confirmed it",
  ];
  const already = record.iterations.length + record.saves.length === 0 ? "Nothing to do: " : "";
  return {
    outcome: "complete",
    verified,
    reviewed,
    disputed,
    reason: `${already}${findings.filter(Boolean).join("; ")}.`,
  };
}

function blockage(record: LoopRecord): Ending | undefined {
  const { standing, talk, branch } = record;
  const { latest } = record.main;
  if (talk.parkedInARow >= PARKED_TO_BLOCK)
    return { outcome: "blocked", reason: `${PARKED_TO_BLOCK} tasks in a row need a person.` };
  if (latest?.halt) return { outcome: "blocked", reason: latest.halt };
  if (latest?.blocked !== undefined) {
    return { outcome: "blocked", reason: `The agent needs a person: ${latest.blocked || "it gave no reason."}` };
  }
  const tampering = latest && latest.task?.verdict !== "done" && repeatedTampering(record, latest, latest.task);
  if (tampering) return { outcome: "blocked", ...tampering };
  const old = oldFailuresLeft(record);
  if (old && standing.tasks?.state === "done" && hasTriedOldFailures(record)) {
    const reason = `Every task is done. What still fails did so before the loop: ${oneLine(someOf(old), 600)}.`;
    return { outcome: "blocked", reason: [reason, ...unrunNote(standing.checks)].join(" ") };
  }
  // What a merge broke needs no task to be mended.
  if (branch.failure && !allPass(standing) && !old) return undefined;
  return standing.tasks?.state === "blocked" ? { outcome: "blocked", reason: standing.tasks.reason ?? "" } : undefined;
}

/** They get one iteration of their own after the list is done, and one more at each resume. */
function hasTriedOldFailures(record: LoopRecord): boolean {
  const { iterations, judging } = record;
  const { latest } = record.main;
  if (!latest || latest.task || latest.cutShort === "interrupted" || latest.cutShort === "budget") return false;
  const baseline = judging.baselines.at(-1);
  const earlier = iterations.slice(baseline?.after, -1).findLast(({ discarded }) => !discarded) ?? baseline;
  return oldFailuresLeft(record, { objections: [], checks: [], ...earlier }) !== undefined;
}

function stall(record: LoopRecord): Ending | undefined {
  if (!isStuck(record.main)) return undefined;
  return {
    outcome: "stuck",
    reason: `Three more strikes after a hard reset: ${record.main.latest?.strike?.reason ?? "no progress"}.`,
  };
}

/** The endings of loops that have no finish line. */
function courseRun(record: LoopRecord): Ending | undefined {
  const { job, iterations, mode } = record;
  const { latest } = record.main;
  const { settings } = job;
  const atCap = iterations.length >= settings.maxIterations;
  const finished = (reason: string): Ending => ({ outcome: "finished", reason });
  if (mode === "attempts") {
    if (!atCap) return undefined;
    if (!canRank(settings)) return finished(`Made ${count(iterations.length, "attempt")}.`);
    const { picked } = record.judging;
    const best = bestAttempt(record);
    if (!best) return { outcome: "limit", reason: "No attempt passed, so the starting files are in place." };
    const reason = `Attempt ${best.number} is the best of ${iterations.length}.${picked ? ` The reviewer: ${picked.reason}` : ""}`;
    return settings.until || (best.claimed && !settings.score)
      ? { outcome: "complete", ...judgeLoop(record, best), reason }
      : finished(reason);
  }
  if (mode === "ratchet") {
    const kept = iterations.filter((iteration) => !iteration.discarded).length;
    return atCap && !settings.until
      ? finished(`${kept} of ${count(iterations.length, "iteration")} improved the score.`)
      : undefined;
  }
  if (job.hasGoal) return undefined;
  if (record.branch.failure) return latest && allPass(record.standing) ? finished("The merge is mended.") : undefined;
  // A reply that the budget cut off did not run its course.
  if (latest?.cutShort === "budget") return undefined;
  if (atCap)
    return finished(iterations.length === 1 ? "Ran its one iteration." : `Ran all ${iterations.length} iterations.`);
  const quiet = latest && iterations.slice(-2).every((iteration) => !iteration.worked && !iteration.cutShort);
  const settled = settings.strikes && quiet && iterations.some((iteration) => iteration.worked);
  return settled ? finished("The work has settled: two iterations in a row changed no file.") : undefined;
}

/** The ending that is due at the cap. Its hint is missing when the cap cannot be raised. */
export function cap({ job, iterations, standing: { tasks } }: LoopRecord): Ending | undefined {
  const { maxIterations } = job.settings;
  if (iterations.length < maxIterations) return undefined;
  const reason = `The cap of ${count(maxIterations, "iteration")} came before the goal.`;
  const tasksLeft = tasks ? tasks.total - tasks.done : 0;
  const higher = Math.min(MAX_ITERATIONS, iterations.length + Math.max(iterations.length, tasksLeft));
  return { outcome: "limit", reason, resumeWith: higher > iterations.length ? `--max ${higher}` : undefined };
}
