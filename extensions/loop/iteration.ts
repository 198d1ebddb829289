import type { Iteration } from "../core/journal/events.ts";
import type { Ending } from "../core/journal/outcome.ts";
import { markOf } from "../core/rules/summaries.ts";
import { composeMessage } from "../prompt/message.ts";
import { passGates } from "./gates/pipeline.ts";
import type { Loop } from "./loop.ts";
import type { Mode } from "./modes/mode.ts";
import { keepResult } from "./steps/bookkeeping.ts";
import { runHook } from "./steps/hooks.ts";
import { callStrike, resetIfDue } from "./steps/strikes.ts";
import { afterGates, workInTree } from "./steps/work.ts";

/** Work in the tree, pass the gates, let the mode settle the result. Returns an ending only if the loop cannot go on. */
export async function iterate(loop: Loop, mode: Mode): Promise<Ending | undefined> {
  const { journal, tree, record } = loop;
  const strikes = await resetIfDue(loop);
  await runHook(loop, "ralph_loop_start");
  const assignment = await mode.assign();
  const { task, list, earlierWork } = assignment;
  const message = await composeMessage(tree, { record, strikes, task, list, earlierWork: earlierWork?.account });

  const startedAt = performance.now();
  const { candidate, ending } = await workInTree(loop, assignment, message);
  if (!candidate) return ending;
  const judgement = await passGates(loop, assignment.gates, candidate).catch(async (error) => {
    await assignment.abandon?.(candidate);
    throw error;
  });
  const settled = await assignment.settle(...(await afterGates(loop, candidate, judgement)));
  if (!settled.discarded) tree.originals = candidate.originals;
  const result = await keepResult(loop, mode, { ...settled, ...(await callStrike(loop, mode, settled, strikes)) });

  const { tokens = 0, costUsd = 0 } = record.open ?? {};
  const { model, standIn } = record.provider;
  const iteration = {
    ...result,
    model,
    standIn,
    tokens,
    costUsd,
    durationMs: Math.round(performance.now() - startedAt),
  };
  journal.emit({ type: "iteration", iteration });
  loop.frontend.agent.label?.(labelOf(iteration));
  await runHook(loop, "ralph_loop_end");
  return ending;
}

function labelOf(iteration: Iteration): string {
  return `loop ${iteration.number} ${markOf(iteration) ?? ""}`.trimEnd();
}
