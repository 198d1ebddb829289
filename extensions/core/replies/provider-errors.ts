const anyOf = (...patterns: RegExp[]) => new RegExp(patterns.map(({ source }) => source).join("|"), "i");

/** Where providers put the HTTP status. Any other number, such as a count of tokens, is none. */
const STATUS = /(?:^|API error \(|\b(?:status|code|HTTP)[\\":= ]+)([45]\d\d)\b/i;

const NEEDS_A_PERSON = anyOf(
  /insufficient[_ ](quota|credits?|balance|funds)|exceeded your current quota|billing|payment required/,
  /(credit|available) balance|out of (budget|credits?)|(requires more|prepayment) credits|monthly .{0,30}(limit|allowance)/,
  /invalid.{0,20}(key|token)|incorrect api key|unauthori[sz]ed|authentication/,
  // OpenAI's 429 for one request that is bigger than a whole minute's allowance.
  /request too large/,
);

/** Google words its ordinary rate limits like an empty account, but links to the page on rate limits. */
const RETRY_HINT = /(try|retry) (again )?(in|after)|per (second|minute)|gemini-api\/docs\/rate-limits/i;

const PASSES_BY_ITSELF = anyOf(
  /rate.?limit|usage.?limit|too many requests|resource.?exhausted|throttl|too quickly|retry delay/,
  /overloaded|unavailable|busy|high demand|at capacity|ModelNotReady|bad gateway|upstream/,
  /(server|internal|model stream|provider.?returned( an)?).?error|"api_error"|finish_reason: error/,
  /(network|connection|websocket).?(error|refused|lost|reset|closed)|fetch failed|socket|other side closed/,
  /\bE(CONN\w+|TIMEDOUT|NOTFOUND|AI_AGAIN|PIPE|NETUNREACH|HOSTUNREACH)\b|request to \S+ failed/,
  /ended (without|before)|stream (was interrupted|failed)|did not get a response|timed? ?out|terminated/,
);

/** Whether waiting can cure a provider's error. Give it only the error of a failed request, never the agent's words. */
export function isOutage(error: string): boolean {
  const status = Number(STATUS.exec(error)?.[1]);
  const isPassingStatus = status === 408 || status === 429;
  if (status >= 500) return true;
  if (status >= 400 && !isPassingStatus) return false;
  // An empty account also answers 429, and some plain rate limits mention billing.
  if (NEEDS_A_PERSON.test(error) && !RETRY_HINT.test(error)) return false;
  return isPassingStatus || PASSES_BY_ITSELF.test(error);
}

const FIRST_WAIT_MS = 5000;
const LONGEST_WAIT_MS = 300_000;

/** The next wait of an outage, or undefined when `maxWait` is used up. */
export function nextWait(waits: readonly number[], maxWait: number): number | undefined {
  const left = maxWait - waits.reduce((sum, ms) => sum + ms, 0);
  return left > 0 ? Math.min(FIRST_WAIT_MS * 2 ** waits.length, LONGEST_WAIT_MS, left) : undefined;
}
