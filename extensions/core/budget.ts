import type { Ending } from "./outcome.ts";
import { type LoopRecord, elapsedMs } from "./record.ts";
import { formatCost, formatDuration, formatTokens } from "./units.ts";

export function timeLimit(maxTime: number): Ending {
  const reason = `The time budget of ${formatDuration(maxTime)} ran out.`;
  return { outcome: "limit", reason, resumeWith: `--max-time ${formatDuration(maxTime * 2)}` };
}

/** The ending that is due when cost, tokens or time have run out. */
export function spentBudget(record: LoopRecord, now: number): Ending | undefined {
  const { maxCost, maxTokens, maxTime } = record.job.settings;
  if (maxCost !== undefined && record.costUsd >= maxCost) {
    const reason = `The cost budget of ${formatCost(maxCost)} ran out.`;
    return { outcome: "limit", reason, resumeWith: `--max-cost ${Number((record.costUsd * 2).toPrecision(2))}` };
  }
  if (maxTokens !== undefined && record.tokens >= maxTokens) {
    const reason = `The budget of ${formatTokens(maxTokens)} tokens ran out.`;
    return { outcome: "limit", reason, resumeWith: `--max-tokens ${formatTokens(record.tokens * 2)}` };
  }
  return maxTime !== undefined && elapsedMs(record, now) >= maxTime ? timeLimit(maxTime) : undefined;
}
