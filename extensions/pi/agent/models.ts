// Reads a model's name as Pi 1.11.0's `--model` does. Pi 0.73.1 keeps that code to itself.
import { type Api, type Model, type ModelThinkingLevel, getSupportedThinkingLevels } from "@mariozechner/pi-ai";
import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import { Refusal } from "../../core/input/refusal.ts";
import type { Settings } from "../../core/journal/settings.ts";
import { oneLine, someOf } from "../../text/text.ts";

/** Later versions of Pi give a `rank`, and the lowest wins among models that fit a name. */
export type PiModel = Model<Api> & { rank?: number };

export interface NamedModel {
  model: PiModel;
  /** From a suffix such as `:high`. */
  level?: ModelThinkingLevel;
  /** The name, if it fits other models too. */
  guessedFrom?: string;
}

type Catalog = Pick<ExtensionContext, "model" | "modelRegistry">;

/** It routes each request to another model, at that one's price. */
export const isVirtual = ({ api }: PiModel) => api === "pi-virtual";

export const fullName = ({ provider, id }: PiModel) => `${provider}/${id}`;

/** `resolveModel` reads it back. */
export const nameWithLevel = ({ model, level }: NamedModel) => fullName(model) + (level ? `:${level}` : "");

/**
 * The model that `name` means, or without one the session's. Throws a Refusal for one that cannot be used. Pi itself
 * would accept an unknown id of a known provider, and a slip would then show only when that model is needed.
 */
export function resolveModel({ model: current, modelRegistry }: Catalog, name?: string): NamedModel {
  const hasKey = (model: PiModel) => modelRegistry.hasConfiguredAuth(model);
  if (name === undefined) {
    if (current && hasKey(current)) return { model: current };
    throw new Refusal("Pi has no model with an API key. Use /login or /model first.");
  }

  const shown = oneLine(name, 100);
  const listed = modelRegistry.getAll();
  const isUnlisted = current && !modelRegistry.find(current.provider, current.id);
  const { groups, level } = readName(name.trim(), isUnlisted ? [...listed, current] : listed);
  const known = groups.flat();
  if (known.length === 0) throw new Refusal(`Pi knows no model "${shown}". pi --list-models shows those that it has.`);

  const usable = groups.find((group) => group.some(hasKey))?.filter(hasKey) ?? [];
  const [model] = usable.toSorted(byPreference);
  if (!model) throw new Refusal(`Pi has no API key for ${someOf(known.map(fullName))}. Use /login first.`);
  const twins = usable.filter(({ id }) => id === model.id).map(fullName);
  if (twins.length > 1) throw new Refusal(`"${shown}" fits several models: ${someOf(twins)}. Name one in full.`);
  return { model, level, guessedFrom: usable.length > 1 ? shown : undefined };
}

/** An id may hold a colon itself, as `qwen3:8b` does, so a level is looked for only where the whole name fits nothing. */
function readName(name: string, models: PiModel[]): { groups: PiModel[][]; level?: ModelThinkingLevel } {
  const groups = modelsFitting(name.toLowerCase(), models);
  const level = thinkingLevels().find((known) => name.endsWith(`:${known}`));
  if (groups.flat().length > 0 || !level) return { groups };
  return { groups: modelsFitting(name.slice(0, -level.length - 1).toLowerCase(), models), level };
}

/** Those that the running Pi knows: it is asked about a model that has them all. */
function thinkingLevels(): ModelThinkingLevel[] {
  const thinkingLevelMap = new Proxy({}, { get: (_, level) => level });
  return getSupportedThinkingLevels({ reasoning: true, thinkingLevelMap } as PiModel);
}

/** In groups, the likeliest meaning first. `a/b` is a provider's model, or else an id with a slash, as OpenRouter's are. */
function modelsFitting(name: string, models: PiModel[]): PiModel[][] {
  const holds = (model: PiModel, part: string) =>
    part !== "" && [model.id, model.name].some((text) => text?.toLowerCase().includes(part));
  const ofProvider = models.filter(({ provider }) => name.startsWith(`${provider.toLowerCase()}/`));
  const exactly = ofProvider.filter((model) => fullName(model).toLowerCase() === name);
  const partly = ofProvider.filter((model) => holds(model, name.slice(model.provider.length + 1)));
  const groups = [exactly.length > 0 ? exactly : partly, models.filter(({ id }) => id.toLowerCase() === name)];
  return groups.flat().length > 0 ? groups : [models.filter((model) => holds(model, name))];
}

/** An alias comes before a dated version, and a later name before an earlier one. */
function byPreference(a: PiModel, b: PiModel): number {
  const isDated = ({ id }: PiModel) => Number(/-\d{8}$/.test(id));
  return (a.rank ?? 0) - (b.rank ?? 0) || isDated(a) - isDated(b) || b.id.localeCompare(a.id);
}

export function modelWarnings({ model, guessedFrom }: NamedModel, { maxCost }: Settings): string[] {
  const isFree = !isVirtual(model) && model.cost.input === 0 && model.cost.output === 0;
  return [
    guessedFrom && `"${guessedFrom}" fits several models. As in Pi, it means ${fullName(model)}.`,
    maxCost && isFree && `${model.id} has no price in Pi, so the cost budget cannot hold. Use --max-tokens.`,
  ].filter((warning) => typeof warning === "string");
}
