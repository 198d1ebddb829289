import type { Usage } from "../../core/journal/events.ts";
import type { Settings } from "../../core/journal/settings.ts";
import { FORMATS } from "./json-output.ts";

/** What the command line alone tells of the budgets that cannot be counted. */
export function budgetWarnings(command: string, { maxCost, maxTokens }: Settings): string[] {
  if (!maxCost && !maxTokens) return [];
  const format = FORMATS.find((known) => known.command.test(command));
  if (!format) {
    return [
      "An agent program reports no usage in plain text, so only the time budget holds, unless this one prints JSON. See docs/agent-programs.md.",
    ];
  }
  return maxCost && !format.tellsCost
    ? [`${format.name} reports no cost, so the cost budget cannot hold. Use --max-tokens.`]
    : [];
}

/** The same, once a whole run has shown what the program reports. */
export function uncountedBudgets(reported: Usage, { maxCost, maxTokens }: Settings): string[] {
  return [
    maxCost && !reported.costUsd && "The agent program reported no cost, so --max-cost does not hold.",
    maxTokens && !reported.tokens && "The agent program reported no tokens, so --max-tokens does not hold.",
  ].filter((warning) => typeof warning === "string");
}
