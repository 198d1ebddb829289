import { LONGEST_MS, formatCost, formatDuration, formatTokens } from "../../text/units.ts";
import type { Ending } from "../journal/outcome.ts";
import { type LoopRecord, elapsedMs } from "../journal/record.ts";

/** Below this, JavaScript would soon print an amount with an exponent. */
const LEAST_USD = 0.0001;

const limit = (reason: string, resumeWith: string): Ending => ({ outcome: "limit", reason, resumeWith });

export function timeLimit(maxTime: number, elapsed = maxTime): Ending {
  const doubled = formatDuration(Math.min(elapsed * 2, LONGEST_MS));
  return limit(`The time budget of ${formatDuration(maxTime)} ran out.`, `--max-time ${doubled}`);
}

/** The ending that is due when cost, tokens or time have run out. Its hint raises each of them to twice what is spent. */
export function spentBudget(record: LoopRecord, now: number): Ending | undefined {
  const { maxCost, maxTokens, maxTime } = record.job.settings;
  const elapsed = elapsedMs(record, now);
  const spent: Ending[] = [];
  if (maxCost !== undefined && record.costUsd >= maxCost) {
    const doubled = Math.max(LEAST_USD, Number((record.costUsd * 2).toPrecision(2)));
    spent.push(limit(`The cost budget of ${formatCost(maxCost)} ran out.`, `--max-cost ${doubled}`));
  }
  if (maxTokens !== undefined && record.tokens >= maxTokens) {
    const doubled = formatTokens(record.tokens * 2);
    spent.push(limit(`The budget of ${formatTokens(maxTokens)} tokens ran out.`, `--max-tokens ${doubled}`));
  }
  if (maxTime !== undefined && elapsed >= maxTime) spent.push(timeLimit(maxTime, elapsed));
  return spent[0] && { ...spent[0], resumeWith: spent.map(({ resumeWith }) => resumeWith).join(" ") };
}
