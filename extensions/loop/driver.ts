import type { Iteration } from "../core/journal/events.ts";
import type { LoopRequest } from "../core/journal/job.ts";
import { type Ending, errorEnding } from "../core/journal/outcome.ts";
import { isStuck, usesWorkers } from "../core/journal/lanes.ts";
import { type LoopRecord, elapsedMs } from "../core/journal/record.ts";
import { timeLimit } from "../core/rules/budget.ts";
import { decide } from "../core/rules/decide.ts";
import { nextStep } from "../core/rules/next-step.ts";
import { checkedLately } from "../core/rules/origin.ts";
import { isPaused } from "../state/inbox.ts";
import { readStrikes, timesGivenByHand } from "../state/strikes.ts";
import { load } from "../system/load.ts";
import { returnToOwnBranch, tidyAfterCrash } from "../tree/agents-commits.ts";
import { reopenBranch } from "../tree/branch.ts";
import type { Frontend } from "./frontend.ts";
import { iterate, prepare } from "./iteration.ts";
import type { Loop } from "./loop.ts";
import { chooseMode } from "./modes/choose.ts";
import type { Leftovers, Mode, Since } from "./modes/mode.ts";
import { openLoop } from "./start/open.ts";
import { takeBaseline } from "./steps/baseline.ts";
import { closeLoop } from "./steps/close.ts";
import { runHook } from "./steps/hooks.ts";
import { dropDisturbed } from "./steps/outage.ts";
import { readSteering, waitOutPause } from "./steps/steering.ts";
import { isUnheard } from "./steps/strikes.ts";
import type { Crew } from "./workers/crew.ts";

/** Runs a loop to its ending. It throws only before the loop has started: a Refusal, or an error of the disk. */
export async function runLoop(request: LoopRequest, frontend: Frontend): Promise<LoopRecord & { ending: Ending }> {
  const { loop, left, release } = await openLoop(request, frontend);
  try {
    const mode = await chooseMode(loop);
    const crew = usesWorkers(loop.record)
      ? new (await load(() => import("./workers/crew.ts"))).Crew(loop, mode)
      : undefined;
    const reached = await drive(loop, mode, crew, left).catch(errorEnding);
    const ending = await closeLoop(loop, mode, reached, crew);
    return { ...loop.record, ending };
  } finally {
    release();
  }
}

async function drive(loop: Loop, mode: Mode, crew?: Crew, left?: Leftovers): Promise<Ending> {
  const { control, tree, journal } = loop;
  const overdue = left && overdueEnding(loop.record, left);
  if (overdue) return overdue;
  await begin(loop, mode, left);

  const givenByHand = () => timesGivenByHand(readStrikes(journal.home));
  let heard = givenByHand();
  for (;;) {
    readSteering(loop);
    const unheard = isUnheard(loop, heard);
    await crew?.moveOn();
    await moveOn(loop, mode, unheard);
    const unproven = control.requestedEnding ? undefined : await mode.unproven?.();
    const { interruption, stopping } = control;
    const told = { interruption, stopping, isPaused: isPaused(journal.home), unheard };
    const step = nextStep(loop.record, { ...told, now: Date.now(), unproven, workers: crew });
    switch (step.kind) {
      case "end":
        return step.ending;
      case "wait":
        if (step.cutOff) control.interrupt(step.cutOff);
        await withinTime(loop, () => crew!.finishNext());
        break;
      case "baseline":
        await baseline(loop, mode, step.since ? { snapshot: step.since } : await tree.look());
        break;
      case "pause":
        await pause(loop, mode);
        break;
      case "iterate": {
        heard = givenByHand();
        const ending = await work(loop, mode, crew, step.unproven);
        if (ending) return ending;
      }
    }
  }
}

const baseline = (loop: Loop, mode: Mode, since: Since) => withinTime(loop, () => takeBaseline(loop, mode, since));

async function begin(loop: Loop, mode: Mode, left?: Leftovers): Promise<void> {
  const { tree } = loop;
  loop.enter({ kind: "starting" });
  await returnToOwnBranch(tree);
  await tidyAfterCrash(tree, left?.open);
  await reopenBranch(tree);
  readSteering(loop);
  const usual = { snapshot: left?.open?.before ?? loop.record.snapshot, crashed: left?.open !== undefined };
  await baseline(loop, mode, { ...usual, ...(await withinTime(loop, () => mode.open(left))) });
  await withinTime(loop, () => runHook(loop, "ralph_start"));
}

/** A check that only the abandoned work broke is green again, and must gate what follows. */
async function moveOn(loop: Loop, mode: Mode, unheard: boolean): Promise<void> {
  if (unheard && isStuck(loop.state)) return;
  const checked = checkedLately(loop.record);
  if (await mode.moveOn?.()) await baseline(loop, mode, { ...(await loop.tree.look()), checked });
}

async function pause(loop: Loop, mode: Mode): Promise<void> {
  const since = await loop.tree.look();
  if (!(await waitOutPause(loop))) return;
  await returnToOwnBranch(loop.tree);
  await baseline(loop, mode, since);
}

/** One iteration on lane 0, or the next one to end on a worker. Returns an ending that is due at once. */
async function work(loop: Loop, mode: Mode, crew?: Crew, unproven?: Iteration): Promise<Ending | undefined> {
  const { control } = loop;
  const next = async () => (crew ? crew.step(unproven) : iterate(loop, mode, await prepare(loop, { unproven })));
  const cutOff = mode.obstacle?.() ?? (await withinTime(loop, next));
  // The first result stands, and what ended the round will be met again if it matters.
  if (cutOff && unproven && !crew) {
    if (cutOff.outcome === "stopped") control.stop(cutOff);
    else if (cutOff.outcome === "error") loop.journal.warn(`Asking for proof failed. ${cutOff.reason}`);
    return undefined;
  }
  if (cutOff && !crew?.isBusy) return cutOff;
  if (cutOff) control.stop(cutOff);
  const since = await dropDisturbed(loop, mode);
  if (since && !control.requestedEnding) await baseline(loop, mode, since);
  return undefined;
}

/** A crash between the last iteration and its ending leaves nothing to do but say so. */
function overdueEnding(record: LoopRecord, { ending, open, winner }: Leftovers): Ending | undefined {
  const diedBetweenIterations = !ending && !open && !winner && record.main.latest !== undefined;
  return diedBetweenIterations && !record.main.task ? decide(record, Date.now()) : undefined;
}

/** The time budget is a deadline: it cuts into a run, a check or a wait. */
async function withinTime<T>({ settings: { maxTime }, control, record }: Loop, work: () => Promise<T>): Promise<T> {
  const timer =
    maxTime && setTimeout(() => control.interrupt(timeLimit(maxTime)), maxTime - elapsedMs(record, Date.now()));
  try {
    return await work();
  } finally {
    clearTimeout(timer);
  }
}
