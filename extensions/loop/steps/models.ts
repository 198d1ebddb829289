// Which model a run gets.
import { Refusal, messageOf } from "../../core/input/refusal.ts";
import type { StandIn } from "../../core/journal/events.ts";
import type { Settings } from "../../core/journal/settings.ts";
import type { Frontend } from "../frontend.ts";
import type { Loop } from "../loop.ts";

const STAND_INS = ["fallback", "escalate"] as const;

/** `model` is unset for an agent that does not tell. */
interface Choice {
  model?: string;
  standIn?: StandIn;
}

/** Throws a Refusal for a model that cannot be used, and returns warnings. `flags` are the settings that were typed. */
export function vetStandIns({ agent }: Frontend, settings: Settings, flags: Partial<Settings>): string[] {
  return STAND_INS.flatMap((key) => {
    if (settings[key] === undefined) return [];
    const model = agent.modelName?.(settings[key]);
    if (model) return agent.warnings?.(settings, model) ?? [];
    if (flags[key]) throw new Refusal(`--${key} chooses Pi's model, and this loop runs another agent program.`);
    return `The config's ${key} model is Pi's, so it is not used with another agent program.`;
  });
}

/** A running loop can be sent a name that nobody has checked, and a key can go. */
export function standIn({ agent, settings, journal }: Loop, key: StandIn): Choice | undefined {
  try {
    const model = settings[key] && agent.modelName?.(settings[key]);
    return model ? { model, standIn: key } : undefined;
  } catch (error) {
    journal.warn(`--${key} is not used: ${messageOf(error)}`);
    return undefined;
  }
}

/** The model that would work now if it had no limit. */
export function wantedModel(loop: Loop): Choice {
  const noProgressSinceReset = loop.state.strikesSinceReset !== undefined;
  return (noProgressSinceReset && standIn(loop, "escalate")) || { model: loop.agent.modelName?.() };
}

/** `choice`, or the fallback while that is limited. */
export function unlessLimited(loop: Loop, choice: Choice): Choice {
  const limitedUntil = loop.record.provider.limited.get(choice.model) ?? 0;
  return (limitedUntil > loop.clock.now() && standIn(loop, "fallback")) || choice;
}

/** Before each run. A change of model is journalled. */
export function chooseModel(loop: Loop): void {
  const { model, standIn } = unlessLimited(loop, wantedModel(loop));
  const last = loop.state;
  if (model && (model !== last.model || standIn !== last.standIn)) loop.journal.emit({ type: "model", model, standIn });
}
