import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { retryAfterTime, statedReset } from "../../core/replies/reset-time.ts";

const CHANNEL = "undici:request:headers";
/** Pi 1.11.0 leaves a longer wait to its caller too. */
const LONGEST_RETRY_MS = 60_000;

interface Exchange {
  request: { origin: string | URL; method: string };
  /** Names and values in turn. */
  response: { statusCode: number; headers: unknown };
}

const originOf = (url: string) => (URL.canParse(url) ? new URL(url).origin : undefined);

/** As the `retry-after` header would say it. */
export function retryAfterIn(headers: Record<string, string | undefined>): string | undefined {
  const ms = Number(headers["retry-after-ms"]);
  return ms > 0 ? String(ms / 1000) : headers["retry-after"];
}

/** The same, from the event that ends a ChatGPT plan's stream. Pi 1.11.0 keeps only its message. */
export function retryAfterInEvent(event: unknown): string | undefined {
  const { type, error } = (event ?? {}) as { type?: unknown; error?: unknown };
  const now = Date.now();
  const resetAt = type === "error" && error ? statedReset(JSON.stringify(error), now) : undefined;
  return resetAt === undefined ? undefined : String((resetAt - now) / 1000);
}

/**
 * Reports the `retry-after` of each answer from the provider at `baseUrl`, until the returned function is called. The
 * header is in no error's text, and Pi 0.73.1 shows extensions only the headers of a success, so this listens to `fetch`.
 */
export function watchRetryAfter(baseUrl: string, report: (header: string | undefined) => void): () => void {
  const origin = originOf(baseUrl);
  function listener(message: unknown): void {
    const { request, response } = message as Exchange;
    if (request.method !== "POST" || originOf(String(request.origin)) !== origin) return;
    const { statusCode, headers } = response;
    const list = (Array.isArray(headers) ? headers : Object.entries(headers ?? {}).flat()).map(String);
    const pairs = list.flatMap((name, at) => (at % 2 === 0 ? [[name.toLowerCase(), list[at + 1]] as const] : []));
    const retryAfter = retryAfterIn(Object.fromEntries(pairs));
    report(retryAfter);
    const isLong = (retryAfterTime(retryAfter, Date.now()) ?? 0) > Date.now() + LONGEST_RETRY_MS;
    if (statusCode >= 400 && isLong && Array.isArray(headers)) forbidRetry(headers);
  }
  subscribe(CHANNEL, listener);
  return () => void unsubscribe(CHANNEL, listener);
}

/**
 * In Pi 0.73.1, Anthropic's and OpenAI's clients sleep for as long as `retry-after` says, and no abort wakes them. Both
 * obey `x-should-retry`, and `fetch` reads this very list next.
 */
function forbidRetry(headers: unknown[]): void {
  const at = headers.findIndex((name, at) => at % 2 === 0 && String(name).toLowerCase() === "x-should-retry");
  headers.splice(at < 0 ? headers.length : at, 2, Buffer.from("x-should-retry"), Buffer.from("false"));
}
