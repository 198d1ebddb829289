import type { ExtensionCommandContext } from "@mariozechner/pi-coding-agent";
import type { Handover } from "../../core/journal/handover.ts";
import { fullName } from "../agent/models.ts";

interface Keys {
  setRuntimeApiKey(provider: string, key: string): unknown;
  reload?(): void;
}

/** Does what `--api-key` does. The extension API has only `registerProvider`, whose key a stored login outranks. */
export async function prepareModel(
  { model, modelRegistry }: ExtensionCommandContext,
  job: NonNullable<Handover["access"]>,
): Promise<void> {
  if (!model || fullName(model) !== job.model)
    throw new Error(`the second Pi chose ${model ? fullName(model) : "no model"} instead of ${job.model}.`);
  const { authStorage, runtime } = modelRegistry as { authStorage?: Keys; runtime?: Keys };
  // Pi 0.73.1 starts without the stored keys if another Pi holds their lock.
  authStorage?.reload?.();
  if (job.apiKey === undefined) return;
  const keys = authStorage ?? runtime;
  if (!keys?.setRuntimeApiKey) throw new Error("this Pi cannot hand on the key from --api-key. Use /login instead.");
  await keys.setRuntimeApiKey(model.provider, job.apiKey);
}
