import { type Api, type Context, type Model, complete, type streamSimple } from "@mariozechner/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@mariozechner/pi-coding-agent";
import { Refusal } from "../../core/input/refusal.ts";
import type { Usage } from "../../core/journal/iteration.ts";
import type { Judge } from "../../core/project/qa.ts";
import { ProviderError } from "../../core/replies/provider-errors.ts";
import { startTimer } from "../../system/timer.ts";
import { bookUsage } from "./book-usage.ts";
import { isVirtual, resolveModel } from "./models.ts";
import { watchRetryAfter } from "./retry-after.ts";
import { textOfContent, usageOf } from "./run-watch.ts";

const ANSWER_WITHIN_MS = 300_000;

interface WithCalls {
  complete?: typeof complete;
  /** Only this one routes a virtual model. */
  streamSimple?: typeof streamSimple;
}

async function ask(ctx: ExtensionContext, model: Model<Api>, context: Context, signal: AbortSignal) {
  // Later versions of Pi make the call themselves, which also covers providers that extensions add.
  const registry: ExtensionContext["modelRegistry"] & WithCalls = ctx.modelRegistry;
  if (registry.streamSimple && isVirtual(model)) return registry.streamSimple(model, context, { signal }).result();
  if (registry.complete) return registry.complete(model, context, { signal });
  const auth = await registry.getApiKeyAndHeaders(model);
  if (!auth.ok) throw new Refusal(auth.error);
  return complete(model, context, { apiKey: auth.apiKey, headers: auth.headers, signal });
}

/** One call to the model of this `name`, or else the session's, outside the session. */
export function modelJudge(
  pi: ExtensionAPI,
  ctx: ExtensionContext,
  signal: AbortSignal,
  spend?: (usage: Usage) => void,
  name?: string,
): Judge {
  return async (prompt, images) => {
    const model = name ? resolveModel(ctx, name).model : ctx.model;
    if (!model?.input.includes("image")) throw new Refusal(`The model ${model?.id ?? ""} cannot look at images.`);
    const content = [
      { type: "text" as const, text: prompt },
      ...images.map((image) => ({ type: "image" as const, ...image })),
    ];
    const context: Context = { messages: [{ role: "user", content, timestamp: Date.now() }] };
    const overdue = new AbortController();
    const cancelTimeout = startTimer(ANSWER_WITHIN_MS, () => overdue.abort());
    let retryAfter: string | undefined;
    const stopWatching = watchRetryAfter(model.baseUrl, (header) => (retryAfter = header));
    const reply = await ask(ctx, model, context, AbortSignal.any([signal, overdue.signal]))
      .finally(cancelTimeout)
      .finally(stopWatching);
    const failed = reply.stopReason === "error" || reply.stopReason === "aborted";
    const usage = usageOf(reply.usage);
    // A call that broke off may still be billed.
    if (!failed || usage.tokens > 0) {
      spend?.(usage);
      bookUsage(pi, reply);
    }
    if (failed) throw new ProviderError(reply.errorMessage ?? "The call was interrupted.", retryAfter);
    return textOfContent(reply.content);
  };
}
