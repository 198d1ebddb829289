// Which model a run gets.
import { Refusal, messageOf } from "../../core/input/refusal.ts";
import type { StandIn } from "../../core/journal/iteration.ts";
import type { Job } from "../../core/journal/job.ts";
import type { Settings } from "../../core/journal/settings.ts";
import type { Frontend } from "../frontend.ts";
import type { Lane } from "../lane.ts";

const STAND_INS = ["fallback", "escalate"] as const;

/** `model` is unset for an agent that does not tell. */
export interface Choice {
  model?: string;
  standIn?: StandIn;
}

/** Throws a Refusal for a model that cannot be used, and returns warnings. `flags` are the settings that were typed. */
export function vetModels(frontend: Frontend, { settings, agentCommand }: Job, flags: Partial<Settings>): string[] {
  const { agent } = frontend;
  if (typeof settings.review === "string") agent.fresh(settings.review);
  const ofOwnModel = frontend.vet?.(settings, agentCommand) ?? [];
  const ofStandIns = STAND_INS.flatMap((key) => {
    if (settings[key] === undefined) return [];
    if (agent.modelName?.(settings[key])) return agent.warnings?.(settings, settings[key]) ?? [];
    if (flags[key]) throw new Refusal(`--${key} chooses Pi's model, and this loop runs another agent program.`);
    return `The config's ${key} model is Pi's, so it is not used with another agent program.`;
  });
  return [...ofOwnModel, ...ofStandIns];
}

/** A running loop can be sent a name that nobody has checked, and a key can go. */
export function standIn({ agent, settings, journal }: Lane, key: StandIn): Choice | undefined {
  try {
    const model = settings[key] && agent.modelName?.(settings[key]);
    return model ? { model, standIn: key } : undefined;
  } catch (error) {
    journal.warn(`--${key} is not used: ${messageOf(error)}`);
    return undefined;
  }
}

/** The model that would work now if it had no limit. */
export function wantedModel(lane: Lane): Choice {
  const noProgressSinceReset = lane.state.strikesSinceReset !== undefined;
  return (noProgressSinceReset && standIn(lane, "escalate")) || { model: lane.agent.modelName?.() };
}

/** `choice`, or the fallback while that is limited. */
export function unlessLimited(lane: Lane, choice: Choice): Choice {
  const limitedUntil = lane.record.provider.limited.get(choice.model) ?? 0;
  return (limitedUntil > lane.clock.now() && standIn(lane, "fallback")) || choice;
}

/** Before each run. A change of model is journalled. */
export function chooseModel(lane: Lane): void {
  const { model, standIn } = unlessLimited(lane, wantedModel(lane));
  const last = lane.state;
  if (model && (model !== last.model || standIn !== last.standIn)) lane.journal.emit({ type: "model", model, standIn });
}
