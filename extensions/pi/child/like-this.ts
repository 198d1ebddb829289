import type { ExtensionAPI, ExtensionContext } from "@mariozechner/pi-coding-agent";
import { fullName, resolveModel } from "../agent/models.ts";
import { trustsProject } from "../project-settings.ts";
import { thisPi } from "./invocation.ts";

/** How to start a Pi with this one's extensions, trust and key, and with its model unless one is named. Throws a Refusal. */
export function piLike(pi: ExtensionAPI, ctx: ExtensionContext, name?: string) {
  const { modelRegistry } = ctx;
  const named = resolveModel(ctx, name);
  const { model } = named;
  const level = name === undefined ? pi.getThinkingLevel() : named.level;
  const { program, script, args, apiKey } = thisPi();
  // Pi 0.73.1 has no trust, and rejects these flags.
  const trusted = trustsProject(ctx);
  return {
    ...named,
    program,
    script,
    args: [
      ...args,
      ...["--provider", model.provider, "--model", fullName(model)],
      ...(level ? ["--thinking", level] : []),
      ...(trusted === undefined ? [] : [trusted ? "--approve" : "--no-approve"]),
    ],
    // `--api-key` is for one provider. Every other key the new Pi finds itself, so that a login can be refreshed.
    async apiKey() {
      const auth = apiKey ? await modelRegistry.getApiKeyAndHeaders(model) : undefined;
      return auth?.ok && auth.apiKey === apiKey ? apiKey : undefined;
    },
  };
}
