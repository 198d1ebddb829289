import type { Iteration, Settled } from "../core/journal/iteration.ts";
import type { Ending } from "../core/journal/outcome.ts";
import { composeMessage } from "../prompt/message.ts";
import { markOf } from "../report/account/verdicts.ts";
import type { Strikes } from "../state/strikes.ts";
import type { Lane } from "./lane.ts";
import type { Assignment, Mode } from "./modes/mode.ts";
import { inOwnFiles } from "./site.ts";
import { keepResult } from "./steps/bookkeeping.ts";
import { runHook } from "./steps/hooks.ts";
import { callStrike, resetIfDue } from "./steps/strikes.ts";

/** What an iteration is started with. */
export interface Order {
  /** The key of a task. By default it is the next. */
  task?: string;
  /** For a second round. */
  unproven?: Iteration;
  /** Those that the agent is told of. */
  strikes: Strikes;
}

/** What comes before an iteration on any lane, in the loop's own files. */
export async function prepare(lane: Lane, wanted: Omit<Order, "strikes"> = {}): Promise<Order> {
  const strikes = await resetIfDue(lane);
  await runHook(lane.main, "ralph_loop_start");
  return { ...wanted, strikes };
}

/** Work in the tree, pass the gates, let the mode settle the result. Returns an ending only if the loop cannot go on. */
export async function iterate(
  lane: Lane,
  mode: Mode,
  order: Order,
  site = inOwnFiles(lane),
): Promise<Ending | undefined> {
  const assignment = await mode.assign(order.task, order.unproven);
  // The user has changed the list in this very moment.
  if (order.task !== undefined && !assignment.task) return undefined;
  // Nothing may be awaited between these two, or a note could count as given that the message lacks.
  assignment.notes = lane.record.talk.lastNote;
  const message = await messageFor(lane, assignment, order.strikes);
  const startedAt = performance.now();
  const { candidate, ending } = await site.work(assignment, message);
  const judged = candidate && (await site.judge(assignment, candidate));
  if (!judged) return ending;
  const settled = await assignment.settle(judged.candidate, judged.ruling);
  await record(lane, mode, await site.keep(assignment, settled, candidate), { ...order, startedAt });
  return ending ?? judged.ruling.ending;
}

function messageFor({ tree, record, state }: Lane, assignment: Assignment, strikes: Strikes): Promise<string> {
  const { task, list, earlierWork, followsUp } = assignment;
  const handed = { task, list, earlierWork: earlierWork?.account, unproven: followsUp?.judgement };
  return composeMessage(tree, { record, lane: state, strikes, ...handed });
}

async function record(lane: Lane, mode: Mode, settled: Settled, begun: Order & { startedAt: number }): Promise<void> {
  const { main, worker } = lane;
  const call = await callStrike(lane, mode, settled, begun.strikes);
  const result = await keepResult(main, mode, { ...settled, ...call });
  const { open, model, standIn } = lane.state;
  const { tokens = 0, costUsd = 0 } = open ?? {};
  const durationMs = Math.round(performance.now() - begun.startedAt);
  const iteration = { ...result, worker, model, standIn, tokens, costUsd, durationMs };
  const snapshot = worker ? (await main.tree.look()).snapshot : undefined;
  lane.journal.emit({ type: "iteration", iteration, snapshot });
  lane.agent.label?.(`loop ${iteration.number} ${markOf(iteration) ?? ""}`.trimEnd());
  await runHook(main, "ralph_loop_end");
}
