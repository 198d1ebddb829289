import type { Api, Model } from "@mariozechner/pi-ai";
import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import { Refusal } from "../../core/input/refusal.ts";
import type { Settings } from "../../core/journal/settings.ts";
import { oneLine, someOf } from "../../text/text.ts";

export type PiModel = Model<Api>;

export const fullName = ({ provider, id }: PiModel) => `${provider}/${id}`;

/**
 * The model that `name` means: `provider/id`, an id, or a part of one. Without a name, the session's. Where Pi's own
 * `--model` would guess, or accept an id that it does not know, this throws a Refusal.
 */
export function resolveModel(
  { model: current, modelRegistry }: Pick<ExtensionContext, "model" | "modelRegistry">,
  name?: string,
): PiModel {
  const hasKey = (model: PiModel) => modelRegistry.hasConfiguredAuth(model);
  if (name === undefined) {
    if (current && hasKey(current)) return current;
    throw new Refusal("Pi has no model with an API key. Use /login or /model first.");
  }

  const [wanted, shown] = [name.trim().toLowerCase(), oneLine(name, 100)];
  const all = modelRegistry.getAll();
  const byFullName = all.filter((model) => fullName(model).toLowerCase() === wanted);
  const byId = all.filter(({ id }) => id.toLowerCase() === wanted);
  const exact = [...byFullName, ...byId];
  const partly = all.filter((model) => wanted && fullName(model).toLowerCase().includes(wanted));
  const known = exact.length > 0 ? exact : partly;
  if (known.length === 0) throw new Refusal(`Pi knows no model "${shown}". pi --list-models shows those that it has.`);

  const usable = (byFullName.some(hasKey) ? byFullName : known).filter(hasKey);
  const [found, another] = usable;
  if (!found) throw new Refusal(`Pi has no API key for ${someOf(known.map(fullName))}. Use /login first.`);
  if (another) throw new Refusal(`"${shown}" fits several models: ${someOf(usable.map(fullName))}. Name one in full.`);
  return found;
}

export function priceWarnings(model: PiModel | undefined, { maxCost }: Settings): string[] {
  const free = model?.cost.input === 0 && model.cost.output === 0;
  return maxCost && free ? [`${model.id} has no price in Pi, so the cost budget cannot hold. Use --max-tokens.`] : [];
}
