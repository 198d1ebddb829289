import type { Iteration } from "../core/journal/events.ts";
import { DEFAULT_PROMISE, endsWithoutClaim, modeOf } from "../core/journal/job.ts";
import { readMarker } from "../core/replies/marker.ts";
import type { Ending } from "../core/journal/outcome.ts";
import { allPass, beats } from "../core/rules/ranking.ts";
import { passed } from "../core/rules/summaries.ts";
import { clip, oneLine, plain } from "../core/text/text.ts";
import { writeUp } from "./bookkeeping.ts";
import { runHook } from "./hooks.ts";
import { callStrike, climbLadder } from "./strikes.ts";
import { measure } from "./measure.ts";
import { composeMessage } from "../prompt/message.ts";
import { adoptPresent, moveBaseline, putBackTampering, skippedTests } from "./protect.ts";
import { QA_OBJECTION, qaGate } from "./qa-gate.ts";
import type { Run } from "./run.ts";
import { discardTrial } from "./trials.ts";
import { type TurnResult, mustYield, takeTurn } from "./turn.ts";

const CLOSING_WORDS_BYTES = 2000;
const CUT_SHORT_ADVICE: Partial<Record<NonNullable<Iteration["cutShort"]>, string>> = {
  timeout:
    "The last iteration ran out of time. Take a smaller step, and never wait on a command that does not end, such as a server.",
  overflow: "The last iteration overflowed its context. Read less at a time, and keep command output short.",
};

/** One iteration, from its message to its line in the journal. Returns an ending only if the loop cannot go on. */
export async function iterate(run: Run, headMoved: boolean): Promise<Ending | undefined> {
  const { project, workspace, record, job, settings } = run;
  const mode = modeOf(settings);
  const tasks = job.tasksFile ? await import("./task-step.ts") : undefined;
  const strikes = await climbLadder(run);
  await runHook(run, "ralph_loop_start");
  if (run.stale) await adoptPresent(run);
  const handed = await tasks?.readTasks(run);
  if (handed?.next) await tasks?.beginTask(run, handed.next, headMoved);
  const message = await composeMessage({ project, workspace, record, strikes, task: handed?.next });
  const position = mode === "steps" ? undefined : await workspace.repository?.position(record.id);
  const nestedBefore = await workspace.nestedStamp?.();
  if (mustYield(run) || run.control.interruption) return run.control.requestedEnding;

  const { present: before, head: headBefore } = run;
  const startedAt = performance.now();
  run.emit({ type: "iteration-start", number: record.iterations.length + 1, before, position });
  const turn = await takeTurn(run, message);
  const untouched = (await run.capture()) === before && run.head === headBefore;
  // A failure that did nothing is no iteration.
  if (turn.ending && untouched) return turn.ending;

  const review = handed && (await tasks?.reviewList(run, handed));
  const { baseline, ...files } = await putBackTampering(run, before);
  const workedInNested = (await workspace.nestedStamp?.()) !== nestedBefore;
  const worked = workedInNested || run.workIn(files.changes).length > 0 || (await committedWork(run, headBefore));
  const iteration = { ...draft(run, turn), ...files, worked, after: run.present };
  iteration.claimed ||= Boolean(review?.ticked);
  const advice = turn.cutShort && CUT_SHORT_ADVICE[turn.cutShort];
  if (advice) iteration.feedback.push(advice);
  iteration.feedback.push(...(review?.putBack ?? []));

  const sameFiles = !workedInNested && files.changes.length === 0 && before === record.snapshot;
  if (!turn.ending) await judge(run, iteration, await skippedTests(run, baseline), sameFiles);
  if (handed?.next) await tasks?.judgeTask(run, handed.next, iteration);
  iteration.tasks = (await tasks?.readTasks(run))?.tally;
  if (run.control.interruption && iteration.task?.verdict !== "done") iteration.cutShort = "interrupted";

  const discard =
    mode === "attempts" ||
    (mode === "ratchet" && (iteration.cutShort === "interrupted" || !beats(iteration, record.standing, settings)));
  if (discard) await discardTrial(run, iteration, position);
  else moveBaseline(run, baseline);
  Object.assign(iteration, await callStrike(run, iteration, strikes));
  await writeUp(run, iteration);

  const { tokens, costUsd } = record.open ?? iteration;
  run.emit({
    type: "iteration",
    iteration: { ...iteration, tokens, costUsd, durationMs: Math.round(performance.now() - startedAt) },
  });
  run.frontend.agent.label?.(labelOf(iteration));
  await runHook(run, "ralph_loop_end");
  return turn.ending;
}

function labelOf(iteration: Iteration): string {
  const verdict = passed(iteration);
  return verdict === undefined ? `loop ${iteration.number}` : `loop ${iteration.number} ${verdict ? "✓" : "✗"}`;
}

/** The iteration as the agent's words alone have it. */
function draft(run: Run, { text, cutShort }: TurnResult): Iteration {
  const { number = 0, before = "" } = run.record.open ?? {};
  const marker = readMarker(text, run.settings.promise ?? DEFAULT_PROMISE);
  const words = plain(text).trim();
  const half = CLOSING_WORDS_BYTES / 2;
  return {
    number,
    before,
    after: before,
    cutShort,
    durationMs: 0,
    tokens: 0,
    costUsd: 0,
    worked: false,
    progress: false,
    changes: [],
    checks: [],
    objections: [],
    putBack: [],
    editedTests: [],
    feedback: [],
    closingWords:
      Buffer.byteLength(words) <= CLOSING_WORDS_BYTES ? words : `${clip(words, half)}\n${clip(words, half, "end")}`,
    claimed: marker.kind === "claim",
    blocked: marker.kind === "blocked" ? oneLine(marker.reason, 600) : undefined,
  };
}

/** Committing earlier work changes no file, yet it is progress. An empty commit is not. */
async function committedWork(run: Run, headBefore: string | null): Promise<boolean> {
  if (run.head === null || run.head === headBefore) return false;
  return headBefore === null || run.workIn(await run.changes(headBefore, run.head)).length > 0;
}

/** Runs the checks and, on work that would otherwise be complete, QA. A task has its own gates. */
async function judge(run: Run, iteration: Iteration, objections: string[], sameFiles: boolean): Promise<void> {
  const { record, job } = run;
  Object.assign(iteration, await measure(run, objections, sameFiles ? record.standing.checks : []));
  if (job.plan) iteration.checks.push(await (await import("./plan-step.ts")).judgePlan(run, job.plan, iteration));
  if (job.tasksFile) return;

  const isTrial = modeOf(job.settings) !== "steps";
  if (allPass(iteration) && (iteration.claimed || isTrial || endsWithoutClaim(job)) && !run.control.interruption) {
    const spent = [...record.iterations.filter(({ discarded }) => !discarded), iteration];
    if ((await qaGate(run, iteration, spent)) === "failed") iteration.objections.push(QA_OBJECTION);
  }
  if (iteration.claimed && !allPass(iteration)) iteration.feedback.unshift("The claim of completion was refused.");
}
