import type { Iteration, Usage } from "../../core/journal/iteration.ts";
import type { LoopRecord } from "../../core/journal/record.ts";
import { keptIterations } from "../../core/journal/runs.ts";
import { summaryOf } from "../../core/rules/summaries.ts";
import { formatCost, formatTokens, sumOf } from "../../text/units.ts";
import { taskLabel } from "./tasks.ts";
import { type Worded, callsOn, resultInWords, stayed, verdictOf } from "./verdicts.ts";

export interface IterationAccount extends Iteration {
  /** Its task, or else what the agent said that it did. */
  title: string;
  result: ReturnType<typeof resultInWords>;
  verdict: Worded;
  calls: Worded[];
  /** No line is counted in a binary file, or outside git. */
  lines: { added: number; removed: number };
  isWinner: boolean;
  brokeHere?: boolean;
}

export function iterationAccount(record: LoopRecord, iteration: Iteration): IterationAccount {
  const { job, winner } = record;
  const { number, task, changes } = iteration;
  const outcome = { ...iteration, discarded: !stayed(record, iteration) };
  return {
    ...iteration,
    title: task ? taskLabel(task) : summaryOf(iteration),
    result: resultInWords(outcome, job),
    verdict: verdictOf(outcome, job),
    calls: callsOn(outcome),
    lines: { added: sumOf(changes, "added"), removed: sumOf(changes, "removed") },
    isWinner: number === winner,
  };
}

export function iterationsOf(record: LoopRecord): IterationAccount[] {
  const broke = brokeAt(record);
  return record.iterations.map((it) => ({ ...iterationAccount(record, it), brokeHere: it.number === broke }));
}

// Pi counts everything. Another agent program tells its cost, only its tokens, or nothing.
export const knowsCost = ({ job, costUsd }: LoopRecord) => !job.agentCommand || costUsd > 0;
export const knowsTokens = ({ job, tokens }: LoopRecord) => !job.agentCommand || tokens > 0;

/** What `parts` of a loop cost, or their tokens where no cost is known. Empty where neither is. */
export function spending(record: LoopRecord, parts: readonly Usage[] = [record]): string {
  if (knowsCost(record)) return formatCost(sumOf(parts, "costUsd"));
  return knowsTokens(record) ? `${formatTokens(sumOf(parts, "tokens"))} tokens` : "";
}

/** The first of the iterations that have left failing a check which passed before them. */
export function brokeAt(record: LoopRecord): number | undefined {
  const { standing, judging } = record;
  const breaks = standing.checks.flatMap(({ command, passed }) => {
    const lastPass = passed ? undefined : lastPassOf(record, command);
    if (lastPass === undefined) return [];
    const suspect = keptIterations(record, lastPass + 1).find(({ checks }) => checks.length > 0)?.number;
    if (!suspect) return [];
    // An edit of the user's may have broken it first.
    const between = judging.baselines.findLast(({ after }) => after < suspect && after >= lastPass);
    return between?.checks.some((check) => check.command === command && !check.passed) ? [] : suspect;
  });
  return breaks.length > 0 ? Math.min(...breaks) : undefined;
}

/** The last iteration that left this check passing, or 0 for the start. */
export function lastPassOf({ iterations, firstStanding }: LoopRecord, command: string): number | undefined {
  const states = [{ number: 0, discarded: false, checks: [], ...firstStanding }, ...iterations];
  return states.findLast(
    ({ discarded, checks }) => !discarded && checks.some((check) => check.command === command && check.passed),
  )?.number;
}
