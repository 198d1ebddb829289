import type { LoopRequest } from "../core/journal/job.ts";
import { type Ending, errorEnding } from "../core/journal/outcome.ts";
import { isStuck, usesWorkers } from "../core/journal/lanes.ts";
import { type LoopRecord, elapsedMs } from "../core/journal/record.ts";
import { canWaitForProof } from "../core/rules/asking.ts";
import { timeLimit } from "../core/rules/budget.ts";
import { decide } from "../core/rules/decide.ts";
import { checkedLately } from "../core/rules/origin.ts";
import { isPaused } from "../state/inbox.ts";
import { readStrikes, timesGivenByHand } from "../state/strikes.ts";
import { load } from "../system/load.ts";
import { returnToOwnBranch, tidyAfterCrash } from "../tree/agents-commits.ts";
import { reopenBranch } from "../tree/branch.ts";
import type { Frontend } from "./frontend.ts";
import { iterate } from "./iteration.ts";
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
  const { control, tree } = loop;
  const baseline = (since: Since) => withinTime(loop, () => takeBaseline(loop, mode, since));
  const overdue = left && overdueEnding(loop.record, left);
  if (overdue) return overdue;

  loop.enter({ kind: "starting" });
  await returnToOwnBranch(tree);
  await tidyAfterCrash(tree, left?.open);
  await reopenBranch(tree);
  readSteering(loop);
  const usual = { snapshot: left?.open?.before ?? loop.record.snapshot, crashed: left?.open !== undefined };
  await baseline({ ...usual, ...(await withinTime(loop, () => mode.open(left))) });
  await withinTime(loop, () => runHook(loop, "ralph_start"));
  const givenByHand = () => timesGivenByHand(readStrikes(loop.journal.home));
  let heard = givenByHand();
  for (;;) {
    readSteering(loop);
    const unheard = isUnheard(loop, heard);
    await crew?.moveOn();
    const checked = checkedLately(loop.record);
    // A check that only the abandoned work broke is green again, and must gate what follows.
    if (!(unheard && isStuck(loop.state)) && (await mode.moveOn?.()))
      await baseline({ ...(await tree.look()), checked });
    const decided = decide(loop.record, Date.now(), unheard);
    const mayAsk = !control.requestedEnding && !unheard && canWaitForProof(loop.record, decided);
    const unproven = mayAsk && !crew?.isInSecondRound ? await mode.unproven?.() : undefined;
    const reached = mayAsk && (unproven || crew?.isInSecondRound) ? undefined : decided;
    const ending = reached?.outcome === "complete" ? reached : (control.interruption ?? reached ?? control.stopping);
    if (ending && !crew?.isBusy) return ending;

    const { onOtherBranch, latest } = loop.state;
    if (crew?.isBusy && (ending || isPaused(loop.journal.home))) {
      if (ending?.outcome === "complete") control.interrupt(ending);
      await withinTime(loop, () => crew.finishNext());
    } else if (onOtherBranch || latest?.usersPaths) {
      await baseline(latest?.discarded && !crew ? { snapshot: latest.before } : await tree.look());
    } else if (isPaused(loop.journal.home)) {
      const since = await tree.look();
      if (!(await waitOutPause(loop))) continue;
      await returnToOwnBranch(tree);
      await baseline(since);
    } else {
      heard = givenByHand();
      const cutOff =
        mode.obstacle?.() ?? (await withinTime(loop, () => crew?.step(unproven) ?? iterate(loop, mode, unproven)));
      // The first result stands, and what ended the round will be met again if it matters.
      if (cutOff && unproven && !crew) {
        if (cutOff.outcome === "stopped") control.stop(cutOff);
        else if (cutOff.outcome === "error") loop.journal.warn(`Asking for proof failed. ${cutOff.reason}`);
        continue;
      }
      if (cutOff && !crew?.isBusy) return cutOff;
      if (cutOff) control.stop(cutOff);
      const since = await dropDisturbed(loop, mode);
      if (since && !control.requestedEnding) await baseline(since);
    }
  }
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
