import { subscribe, unsubscribe } from "node:diagnostics_channel";

const CHANNEL = "undici:request:headers";

interface Exchange {
  request: { origin: string | URL; method: string };
  /** Names and values in turn. */
  response: { headers: unknown };
}

const originOf = (url: string) => (URL.canParse(url) ? new URL(url).origin : undefined);

/**
 * Reports the `retry-after` of each answer from the provider at `baseUrl`, until the returned function is called. The
 * header is in no error's text, and Pi 0.73.1 shows extensions only the headers of a success, so this listens to `fetch`.
 */
export function watchRetryAfter(baseUrl: string, report: (header: string | undefined) => void): () => void {
  const origin = originOf(baseUrl);
  function listener(message: unknown): void {
    const { request, response } = message as Exchange;
    if (request.method !== "POST" || originOf(String(request.origin)) !== origin) return;
    const { headers } = response;
    const list = (Array.isArray(headers) ? headers : Object.entries(headers ?? {}).flat()).map(String);
    report(list.find((_, at) => at % 2 === 1 && list[at - 1]?.toLowerCase() === "retry-after"));
  }
  subscribe(CHANNEL, listener);
  return () => void unsubscribe(CHANNEL, listener);
}
