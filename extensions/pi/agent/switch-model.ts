import { type ExtensionAPI, type ExtensionContext, SettingsManager } from "@mariozechner/pi-coding-agent";
import { type PiModel, fullName } from "./models.ts";

/** Pi 0.73.1 saves every change of model or thinking level as the user's default, before its call returns. */
function unsaved<T>(change: () => T): T {
  const { prototype } = SettingsManager;
  const { setDefaultModelAndProvider, setDefaultThinkingLevel } = prototype;
  Object.assign(prototype, { setDefaultModelAndProvider() {}, setDefaultThinkingLevel() {} });
  try {
    return change();
  } finally {
    Object.assign(prototype, { setDefaultModelAndProvider, setDefaultThinkingLevel });
  }
}

/** Gives the session `model` for the time of `work`. A model that the user picks meanwhile stays. */
export async function withModel<T>(
  pi: ExtensionAPI,
  ctx: ExtensionContext,
  model: PiModel,
  work: () => Promise<T>,
): Promise<T> {
  const [own, level] = [ctx.model, pi.getThinkingLevel()];
  if (!own || fullName(own) === fullName(model)) return work();
  if (!(await unsaved(() => pi.setModel(model)))) throw new Error(`Pi has no API key for ${fullName(model)}.`);
  try {
    return await work();
  } finally {
    if (ctx.model && fullName(ctx.model) === fullName(model)) {
      await unsaved(() => pi.setModel(own));
      unsaved(() => pi.setThinkingLevel(level));
    }
  }
}
