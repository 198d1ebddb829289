const NEEDS_A_PERSON =
  /insufficient[_ ](quota|credits?|balance|funds)|exceeded your current quota|credit balance|available balance|out of (budget|credits?)|billing|payment required|invalid.{0,20}(key|token)|incorrect api key|unauthori[sz]ed|authentication/i;
const RETRY_HINT = /(try|retry) (again )?(in|after)|per (second|minute)/i;
const PASSES_BY_ITSELF =
  /\b(408|429|5\d\d)\b|overloaded|rate.?limit|usage.?limit|too many requests|resource.?exhausted|unavailable|(server|internal|network|connection|websocket|provider.?returned).?error|connection.?(refused|lost|reset)|E(CONN\w+|TIMEDOUT|NOTFOUND|AI_AGAIN|PIPE)|fetch failed|socket|other side closed|upstream|ended (without|before)|did not get a response|timed? ?out|terminated|retry delay/i;

/** Whether waiting can cure a provider's error. Give it only the error of a failed request, never the agent's words. */
export function isOutage(error: string): boolean {
  const status = Number(/^\D{0,30}?\b([45]\d\d)\b/.exec(error)?.[1]);
  if (status >= 500) return true;
  if (status >= 400 && status !== 408 && status !== 429) return false;
  // An empty account also answers 429, and some plain rate limits mention billing.
  if (NEEDS_A_PERSON.test(error) && !RETRY_HINT.test(error)) return false;
  return PASSES_BY_ITSELF.test(error);
}

const FIRST_WAIT_MS = 5000;
const LONGEST_WAIT_MS = 300_000;

/** The next wait of an outage, or undefined when `maxWait` is used up. */
export function nextWait(waits: readonly number[], maxWait: number): number | undefined {
  const left = maxWait - waits.reduce((sum, ms) => sum + ms, 0);
  return left > 0 ? Math.min(FIRST_WAIT_MS * 2 ** waits.length, LONGEST_WAIT_MS, left) : undefined;
}
