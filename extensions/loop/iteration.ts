import type { Iteration, Settled } from "../core/journal/events.ts";
import type { Ending } from "../core/journal/outcome.ts";
import { composeMessage } from "../prompt/message.ts";
import { markOf } from "../report/account/verdicts.ts";
import type { Strikes } from "../state/strikes.ts";
import { passGates } from "./gates/pipeline.ts";
import type { Loop } from "./loop.ts";
import type { Assignment, Mode } from "./modes/mode.ts";
import { keepResult } from "./steps/bookkeeping.ts";
import { runHook } from "./steps/hooks.ts";
import { callStrike, resetIfDue } from "./steps/strikes.ts";
import { afterGates, workInTree } from "./steps/work.ts";

/** Work in the tree, pass the gates, let the mode settle the result. Returns an ending only if the loop cannot go on. */
export async function iterate(loop: Loop, mode: Mode, unproven?: Iteration): Promise<Ending | undefined> {
  const strikes = await prepare(loop);
  const assignment = await mode.assign(undefined, unproven);
  const { candidate, ending, startedAt } = await work(loop, assignment, strikes);
  if (!candidate) return ending;
  const ruling = await passGates(loop, assignment.gates, candidate).catch(async (error) => {
    await assignment.abandon?.(candidate);
    throw error;
  });
  const settled = await assignment.settle(...(await afterGates(loop, candidate, ruling)));
  if (!settled.discarded) loop.tree.originals = candidate.originals;
  await record(loop, mode, settled, { strikes, startedAt });
  return ending;
}

/** Returns the strikes that the iteration is told of. */
export async function prepare(loop: Loop): Promise<Strikes> {
  const strikes = await resetIfDue(loop);
  await runHook(loop.coordinator, "ralph_loop_start");
  return strikes;
}

export async function work(loop: Loop, assignment: Assignment, strikes: Strikes) {
  const { task, list, earlierWork, followsUp } = assignment;
  const situation = {
    record: loop.record,
    lane: loop.state,
    strikes,
    task,
    list,
    earlierWork: earlierWork?.account,
    unproven: followsUp?.judgement,
  };
  const message = await composeMessage(loop.tree, situation);
  const startedAt = performance.now();
  return { startedAt, ...(await workInTree(loop, assignment, message)) };
}

export async function record(loop: Loop, mode: Mode, settled: Settled, begun: { strikes: Strikes; startedAt: number }) {
  const { coordinator, worker } = loop;
  const call = await callStrike(loop, mode, settled, begun.strikes);
  const result = await keepResult(coordinator, mode, { ...settled, ...call });
  const { tokens = 0, costUsd = 0 } = loop.state.open ?? {};
  const { model, standIn } = loop.state;
  const durationMs = Math.round(performance.now() - begun.startedAt);
  const iteration = { ...result, worker, model, standIn, tokens, costUsd, durationMs };
  const snapshot = worker ? (await coordinator.tree.look()).snapshot : undefined;
  loop.journal.emit({ type: "iteration", iteration, snapshot });
  loop.frontend.agent.label?.(labelOf(iteration));
  await runHook(coordinator, "ralph_loop_end");
}

function labelOf(iteration: Iteration): string {
  return `loop ${iteration.number} ${markOf(iteration) ?? ""}`.trimEnd();
}
