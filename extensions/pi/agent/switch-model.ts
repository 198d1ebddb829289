import { type ExtensionAPI, type ExtensionContext, SettingsManager } from "@mariozechner/pi-coding-agent";
import { type NamedModel, type PiModel, fullName } from "./models.ts";
import { isPiAtLeast } from "./pi-version.ts";

/** Before 0.84.3, Pi saves every change of model or thinking level as the user's default. */
async function unsaved(change: () => Promise<void>): Promise<void> {
  if (isPiAtLeast("0.84.3")) return change();
  const { prototype } = SettingsManager;
  const { setDefaultModelAndProvider, setDefaultThinkingLevel } = prototype;
  Object.assign(prototype, { setDefaultModelAndProvider() {}, setDefaultThinkingLevel() {} });
  try {
    await change();
  } finally {
    Object.assign(prototype, { setDefaultModelAndProvider, setDefaultThinkingLevel });
  }
}

/** Gives the session `wanted` for the time of `work`. A model that the user picks meanwhile stays. */
export async function withModel<T>(
  pi: ExtensionAPI,
  ctx: ExtensionContext,
  wanted: NamedModel,
  work: () => Promise<T>,
): Promise<T> {
  const isInUse = (model: PiModel) => ctx.model !== undefined && fullName(ctx.model) === fullName(model);
  const switchTo = ({ model, level }: NamedModel) =>
    unsaved(async () => {
      if (!isInUse(model) && !(await pi.setModel(model))) throw new Error(`Pi has no API key for ${fullName(model)}.`);
      if (level) pi.setThinkingLevel(level);
    });
  const own = ctx.model && { model: ctx.model, level: pi.getThinkingLevel() };
  if (!own || (isInUse(wanted.model) && !wanted.level)) return work();
  await switchTo(wanted);
  try {
    return await work();
  } finally {
    // A key that has gone meanwhile must not cost the run's result.
    if (isInUse(wanted.model)) await switchTo(own).catch(() => {});
  }
}
