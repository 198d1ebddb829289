import { timeLimit } from "../core/rules/budget.ts";
import { decide } from "../core/rules/decide.ts";
import { type LoopRequest, modeOf } from "../core/journal/job.ts";
import type { Ending } from "../core/journal/outcome.ts";
import { type LoopRecord, applyEntry, elapsedMs } from "../core/journal/record.ts";
import { messageOf } from "../core/input/refusal.ts";
import { isStuck } from "../core/rules/strikes.ts";
import { isPaused, setPaused } from "../state/inbox.ts";
import { readLoop } from "../state/journal.ts";
import { takeBaseline } from "./start/baseline.ts";
import type { Frontend } from "./frontend.ts";
import { runHook } from "./hooks.ts";
import { iterate } from "./iteration.ts";
import { readMail, restWhile } from "./steering.ts";
import { type Opened, openLoop } from "./start/open.ts";
import { adoptPresent } from "./protect.ts";
import type { Run } from "./run.ts";
import { clearTrials, placeWinner } from "./trials.ts";

/** Runs a loop to its ending. It throws only before the loop has started: a Refusal, or an error of the disk. */
export async function runLoop(request: LoopRequest, frontend: Frontend): Promise<LoopRecord & { ending: Ending }> {
  const { run, release, left } = await openLoop(request, frontend);
  const coolDown = run.workspace.repository?.keepWarm();
  try {
    const ending = await close(run, await drive(run, left).catch(asEnding));
    return { ...run.record, ending };
  } finally {
    coolDown?.();
    run.journal.close();
    release();
  }
}

function asEnding(error: unknown): Ending {
  return { outcome: "error", reason: messageOf(error) };
}

/** A crash between the last iteration and its ending leaves nothing to do but say so. */
function overdueEnding(record: LoopRecord, { ending, open, winner }: NonNullable<Opened["left"]>): Ending | undefined {
  const diedBetweenIterations = !ending && !open && !winner && record.latest !== undefined;
  return diedBetweenIterations && !record.task ? decide(record, Date.now()) : undefined;
}

async function drive(run: Run, left: Opened["left"]): Promise<Ending> {
  const { control } = run;
  const overdue = left && overdueEnding(run.record, left);
  if (overdue) return overdue;

  await withinTime(run, () => prepare(run, left));
  let headMoved = left !== undefined;
  for (;;) {
    if (isStuck(run.record) && run.record.task) await (await import("./task-step.ts")).failTask(run);
    readMail(run);
    const decided = decide(run.record, Date.now());
    const ending = decided?.outcome === "complete" ? decided : (control.interruption ?? decided ?? control.stopping);
    if (ending) return ending;

    if (isPaused(run.project)) {
      const { head } = run;
      await sitOut(run);
      headMoved ||= head !== run.head;
      continue;
    }
    const cutOff = await withinTime(run, () => iterate(run, headMoved));
    if (cutOff) return cutOff;
    headMoved = false;
  }
}

async function prepare(run: Run, left: Opened["left"]): Promise<void> {
  run.enter({ kind: "starting" });
  if (left && modeOf(run.settings) !== "steps") await clearTrials(run, left);
  if (run.job.plan && !run.record.firstStanding) await (await import("./plan-step.ts")).openPlan(run, run.job.plan);
  await takeBaseline(run, { crashed: left?.open !== undefined });
  await runHook(run, "ralph_start");
}

/** The time budget is a deadline: it cuts into a run, a check or a wait. */
async function withinTime<T>(run: Run, work: () => Promise<T>): Promise<T> {
  const { maxTime } = run.settings;
  const timer =
    maxTime && setTimeout(() => run.control.interrupt(timeLimit(maxTime)), maxTime - elapsedMs(run.record, Date.now()));
  try {
    return await work();
  } finally {
    clearTimeout(timer);
  }
}

/** A pause. Meanwhile the user may chat, edit and undo; whatever they leave is the new baseline. */
async function sitOut(run: Run): Promise<void> {
  if (run.stale) await adoptPresent(run);
  const loan = run.frontend.agent.lend?.();
  run.emit({ type: "pause" });
  run.enter({ kind: "paused" });
  await restWhile(run, () => isPaused(run.project) || Boolean(loan?.inUse()));
  readMail(run);
  loan?.end();
  // An undo has written to the journal too.
  run.record = readLoop(run.project, run.record.id) ?? run.record;
  if (run.control.requestedEnding) return;
  run.emit({ type: "unpause" });
  await withinTime(run, () => takeBaseline(run));
}

/** Every step here is tried even if the one before failed: the user must hear of the ending, whatever the disk says. */
async function close(run: Run, reached: Ending): Promise<Ending> {
  let ending = reached;
  const attempt = async (step: () => unknown) => {
    try {
      await step();
    } catch (error) {
      if (ending.outcome !== "error") ending = asEnding(error);
    }
  };
  run.control.windDown();
  if (modeOf(run.settings) === "attempts" && !run.record.winner) await attempt(() => placeWinner(run));
  await attempt(() => readMail(run));
  await attempt(() => setPaused(run.project, false));
  const atCap =
    run.record.iterations.length >= run.settings.maxIterations &&
    (ending.outcome === "limit" || ending.outcome === "finished");
  if (ending.outcome === "complete") await attempt(() => runHook(run, "ralph_complete"));
  if (atCap) await attempt(() => runHook(run, "ralph_max_iterations"));
  await attempt(() => runHook(run, "ralph_end", ending.outcome));
  await attempt(() => run.emit({ type: "end", ending }));
  if (run.record.ending !== ending) applyEntry(run.record, { type: "end", ending, at: new Date().toISOString() });
  return ending;
}
