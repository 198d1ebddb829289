import { LONGEST_MS, formatCost, formatDuration, formatTokens } from "../../text/units.ts";
import type { Usage } from "../journal/iteration.ts";
import type { Ending } from "../journal/outcome.ts";
import { type LoopRecord, elapsedMs } from "../journal/record.ts";

/** Below this, JavaScript would soon print an amount with an exponent. */
const LEAST_USD = 0.0001;
const UNCOUNTED_RUNS_TO_END = 2;

const limit = (reason: string, resumeWith?: string): Ending => ({ outcome: "limit", reason, resumeWith });

export function timeLimit(maxTime: number, elapsed = maxTime): Ending {
  const doubled = formatDuration(Math.min(elapsed * 2, LONGEST_MS));
  return limit(`The time budget of ${formatDuration(maxTime)} ran out.`, `--max-time ${doubled}`);
}

export function budgetLeft({ job, costUsd, tokens }: LoopRecord): Partial<Usage> | undefined {
  const { maxCost, maxTokens } = job.settings;
  if (maxCost === undefined && maxTokens === undefined) return undefined;
  const left = (most: number | undefined, spent: number) => (most === undefined ? most : Math.max(0, most - spent));
  return { costUsd: left(maxCost, costUsd), tokens: left(maxTokens, tokens) };
}

/** A budget for tokens can take the place of one for cost that is not counted. */
function uncountedCost({ job, tokens }: LoopRecord, maxCost: number): Ending {
  const reason = `The cost budget of ${formatCost(maxCost)} cannot hold: two runs of the agent program went uncounted.`;
  return tokens > 0 && job.settings.maxTokens === undefined
    ? limit(reason, `--max-tokens ${formatTokens(tokens * 10)}`)
    : limit(`${reason} A resume allows two more.`);
}

/** The ending that is due when cost, tokens or time have run out, or cost goes uncounted. Its hint doubles what is spent. */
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
  if (maxCost !== undefined && record.provider.uncountedRuns >= UNCOUNTED_RUNS_TO_END)
    spent.push(uncountedCost(record, maxCost));
  return (
    spent[0] && { ...spent[0], resumeWith: spent.flatMap(({ resumeWith }) => resumeWith ?? []).join(" ") || undefined }
  );
}
