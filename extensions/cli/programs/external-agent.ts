import { programIn } from "../../core/input/agent-command.ts";
import { messageOf } from "../../core/input/refusal.ts";
import type { Settings } from "../../core/journal/settings.ts";
import type { Agent, Reply, Turn } from "../../loop/agent.ts";
import { formatOf } from "./json-output.ts";
import { ProgramRun, type Ran } from "./program-run.ts";
import { replyOf } from "./reply.ts";

/** Any program that takes its job on stdin. A new process is a clean context, and its stdout holds its closing words. */
export function externalAgent(project: string, command: string): Agent {
  const warnings = new Set<string>();
  return {
    reset: async () => {},
    fresh: (_model, folder = project) => externalAgent(folder, command),
    warnings: () => [...warnings],
    async run(message, turn) {
      try {
        const ran = await new ProgramRun(project, command, turn).run(message);
        const reply = replyOf(ran, turn.log);
        const warning = hasSpent(ran, reply, command) && noteUncounted(ran, turn);
        if (warning) warnings.add(warning);
        return reply;
      } catch (error) {
        return { kind: "failed", detail: messageOf(error) };
      }
    },
  };
}

/** JSON shows whether the model has replied. In plain text, only a failure suggests that it has not. */
function hasSpent({ meter, json }: Ran, { kind }: Reply, command: string): boolean {
  if (meter.hasBegun || kind === "replied") return true;
  return kind !== "failed" && kind !== "outage" && !json.format && !formatOf(command);
}

/** Tells the loop of a run that its cost budget has missed. Returns the warning about any budget that missed it. */
function noteUncounted({ meter }: Ran, turn: Turn): string | undefined {
  const { costUsd, tokens } = turn.budgetLeft ?? {};
  const isCounted = (amount: number) => amount > 0 && !meter.lacksSubagents;
  const what = (unit: string) =>
    `A run of the agent program reported no ${unit}${meter.lacksSubagents ? " for its subagents" : ""}`;
  if (tokens !== undefined && isCounted(meter.counted.tokens)) {
    return costUsd === undefined || isCounted(meter.counted.costUsd)
      ? undefined
      : `${what("cost")}, so only --max-tokens holds.`;
  }
  if (costUsd !== undefined && !isCounted(meter.counted.costUsd)) {
    turn.spend({ tokens: 0, costUsd: 0, uncounted: true });
    return `${what("cost")}. A second such run ends the loop, since --max-cost cannot hold.`;
  }
  return tokens === undefined ? undefined : `${what("tokens")}, so --max-tokens does not hold.`;
}

/** What the command line alone tells of the spending that a budget will miss. */
export function budgetWarnings(command: string, settings: Settings): string[] {
  const { maxCost, maxTokens } = settings;
  if (!maxCost && !maxTokens) return [];
  const program = programIn(command);
  if (!program) {
    const ends = maxCost ? " Two runs with no cost end the loop." : "";
    return [
      `An agent program reports no usage in plain text, so only the time budget holds, unless this one prints JSON.${ends} See docs/agent-programs.md.`,
    ];
  }
  const result = maxTokens ? "only --max-tokens holds." : "the loop will end after two runs. Use --max-tokens.";
  const gaps = formatOf(command)?.leavesOut?.(command, settings).filter(Boolean).join(" ");
  return [
    maxCost && !program.tellsCost && `${program.name} reports no cost, so ${result}`,
    gaps && `${program.name} and the budget: ${gaps}`,
  ].filter((warning): warning is string => Boolean(warning));
}
