import type { Iteration } from "../core/journal/iteration.ts";
import type { LoopRequest } from "../core/journal/job.ts";
import { isStuck, usesWorkers } from "../core/journal/lanes.ts";
import { type Ending, errorEnding } from "../core/journal/outcome.ts";
import type { LoopRecord } from "../core/journal/record.ts";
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
import type { Lane } from "./lane.ts";
import { chooseMode } from "./modes/choose.ts";
import type { Leftovers, Mode, Since } from "./modes/mode.ts";
import { openLoop } from "./start/open.ts";
import { takeBaseline } from "./steps/baseline.ts";
import { closeLoop } from "./steps/close.ts";
import { runHook } from "./steps/hooks.ts";
import { dropDisturbed } from "./steps/outage.ts";
import { fetchFromCheckout, readSteering, waitOutPause } from "./steps/steering.ts";
import { isUnheard } from "./steps/strikes.ts";
import type { Crew } from "./workers/crew.ts";

/** Runs a loop to its ending. It throws only before the loop has started: a Refusal, or an error of the disk. */
export async function runLoop(request: LoopRequest, frontend: Frontend): Promise<LoopRecord & { ending: Ending }> {
  const { lane, left, release } = await openLoop(request, frontend);
  try {
    const mode = await chooseMode(lane);
    const crew = usesWorkers(lane.record)
      ? new (await load(() => import("./workers/crew.ts"))).Crew(lane, mode)
      : undefined;
    const reached = await drive(lane, mode, crew, left).catch(errorEnding);
    const ending = await closeLoop(lane, mode, reached, crew);
    return { ...lane.record, ending };
  } finally {
    release();
  }
}

async function drive(lane: Lane, mode: Mode, crew?: Crew, left?: Leftovers): Promise<Ending> {
  const { control, tree, journal } = lane;
  const overdue = left && overdueEnding(lane.record, left);
  if (overdue) return overdue;
  await begin(lane, mode, left);

  const givenByHand = () => timesGivenByHand(readStrikes(journal.home));
  let heard = givenByHand();
  for (;;) {
    readSteering(lane);
    const unheard = isUnheard(lane, heard);
    await crew?.moveOn();
    await moveOn(lane, mode, unheard);
    const unproven = control.requestedEnding ? undefined : await mode.unproven?.();
    const { interruption, stopping } = control;
    const told = { interruption, stopping, isPaused: isPaused(journal.home), unheard };
    const step = nextStep(lane.record, { ...told, now: Date.now(), unproven, workers: crew });
    switch (step.kind) {
      case "end":
        return step.ending;
      case "wait":
        if (step.cutOff) control.interrupt(step.cutOff);
        await lane.withinTime(() => crew!.finishNext());
        break;
      case "baseline":
        await baseline(lane, mode, step.since ? { snapshot: step.since } : await tree.look());
        break;
      case "pause":
        await pause(lane, mode);
        break;
      case "iterate": {
        heard = givenByHand();
        const ending = await work(lane, mode, crew, step.unproven);
        if (ending) return ending;
      }
    }
  }
}

const baseline = (lane: Lane, mode: Mode, since: Since) => lane.withinTime(() => takeBaseline(lane, mode, since));

async function begin(lane: Lane, mode: Mode, left?: Leftovers): Promise<void> {
  const { tree } = lane;
  lane.enter({ kind: "starting" });
  await returnToOwnBranch(tree);
  await tidyAfterCrash(tree, left?.open);
  await reopenBranch(tree);
  fetchFromCheckout(lane);
  readSteering(lane);
  const usual = { snapshot: left?.open?.before ?? lane.record.snapshot, crashed: left?.open !== undefined };
  await baseline(lane, mode, { ...usual, ...(await lane.withinTime(() => mode.open(left))) });
  await lane.withinTime(() => runHook(lane, "ralph_start"));
}

/** A check that only the abandoned work broke is green again, and must gate what follows. */
async function moveOn(lane: Lane, mode: Mode, unheard: boolean): Promise<void> {
  if (unheard && isStuck(lane.state)) return;
  const checked = checkedLately(lane.record);
  if (await mode.moveOn?.()) await baseline(lane, mode, { ...(await lane.tree.look()), checked });
}

async function pause(lane: Lane, mode: Mode): Promise<void> {
  const since = await lane.tree.look();
  if (!(await waitOutPause(lane))) return;
  await returnToOwnBranch(lane.tree);
  await baseline(lane, mode, since);
}

/** One iteration on lane 0, or the next one to end on a worker. Returns an ending that is due at once. */
async function work(lane: Lane, mode: Mode, crew?: Crew, unproven?: Iteration): Promise<Ending | undefined> {
  const { control } = lane;
  const next = async () => (crew ? crew.step(unproven) : iterate(lane, mode, await prepare(lane, { unproven })));
  const cutOff = mode.obstacle?.() ?? (await lane.withinTime(next));
  // The first result stands, and what ended the round will be met again if it matters.
  if (cutOff && unproven && !crew) {
    if (cutOff.outcome === "stopped") control.stop(cutOff);
    else if (cutOff.outcome === "error") lane.journal.warn(`Asking for proof failed. ${cutOff.reason}`);
    return undefined;
  }
  if (cutOff && !crew?.isBusy) return cutOff;
  if (cutOff) control.stop(cutOff);
  const since = await dropDisturbed(lane, mode);
  if (since && !control.requestedEnding) await baseline(lane, mode, since);
  return undefined;
}

/** A crash between the last iteration and its ending leaves nothing to do but say so. */
function overdueEnding(record: LoopRecord, { ending, open, winner, hasMoreWork }: Leftovers): Ending | undefined {
  const diedBetweenIterations = !ending && !open && !winner && !hasMoreWork && record.main.latest !== undefined;
  return diedBetweenIterations && !record.main.task ? decide(record, Date.now()) : undefined;
}
