import { statesReset } from "./reset-time.ts";

const anyOf = (...patterns: RegExp[]) => new RegExp(patterns.map(({ source }) => source).join("|"), "i");

/** Where providers put the HTTP status. Any other number, such as a count of tokens, is none. */
const STATUS = /(?:^|API error \(|\b(?:status|(?:status_?)?code|HTTP)[\\":= ]+)([45]\d\d)\b/i;

const statusOf = (error: string) => Number(STATUS.exec(error)?.[1]);

/** Worded like a limit, and often with a time, but no wait cures these. */
const NEVER_ENDS = anyOf(
  /\blimit: 0\b|not available on the .{0,30}plan|plan does not (yet )?include|usage_not_included/,
  /(plan|package|subscription) has expired/,
  // Only the workspace's admin can raise it.
  /workplace_individual_usage_limit/,
  // OpenAI's 429 for one request that is bigger than a whole minute's allowance.
  /request too large/,
);

const NEEDS_A_PERSON = anyOf(
  /insufficient[_ ](quota|credits?|balance|funds)|exceeded your current quota|billing|payment required|余额不足/,
  /(credit|available) balance|out of (budget|credits?)|(requires more|prepayment) credits|monthly .{0,30}(limit|allowance)/,
  /invalid.{0,20}(key|token)|incorrect api key|unauthori[sz]ed|authentication|quota exceeded/,
);

const A_LIMIT = /limit|quota|allowance|上限/i;
const A_PLANS_LIMIT = /usage.?limit|hit your (\w+ )?limit|exceed your account.s rate limit/i;
/** Such a limit is lifted by time, whatever its error offers for sale meanwhile. */
const HAS_WINDOW = anyOf(
  /\b(hourly|daily|weekly|today.s|\d+[ -]hours?)\b|per.?(hour|day|week)|(Go|Free)UsageLimitError/,
  /will (be )?(reset|refresh)|regain access|重置/,
);

/** Google words its ordinary rate limits like an empty account, but links to the page on rate limits. */
const RETRY_HINT = /(try|retry) (again )?(in|after)|per (second|minute)|gemini-api\/docs\/rate-limits/i;

const PASSES_BY_ITSELF = anyOf(
  /rate.?limit|too many requests|resource.?exhausted|throttl|too quickly|retry delay/,
  /overloaded|unavailable|busy|high demand|at capacity|ModelNotReady|bad gateway|upstream/,
  /(server|internal|model stream|provider.?returned( an)?).?error|"api_error"|finish_reason: error/,
  /(network|connection|websocket).?(error|refused|lost|reset|closed)|fetch failed|socket|other side closed/,
  /\bE(CONN\w+|TIMEDOUT|NOTFOUND|AI_AGAIN|PIPE|NETUNREACH|HOSTUNREACH)\b|request to \S+ failed/,
  /ended (without|before)|stream (was interrupted|failed)|did not get a response|timed? ?out|terminated/,
  /empty response|stopped with: (error|malformed_response)|stream (disconnected|has been cancell?ed)/,
  /retry your request|try your request again/,
);

/** Refusals that come with no status, as Bedrock's do. */
const REFUSED = /no api key|access.?denied|forbidden|security token|credentials|validation.?(error|exception)/i;

/** An allowance that is used up and comes back by itself. That takes hours, where a rate limit takes seconds. */
export function isUsageLimit(error: string): boolean {
  const status = statusOf(error);
  if (status === 401 || status === 402 || NEVER_ENDS.test(error)) return false;
  if (A_LIMIT.test(error) && HAS_WINDOW.test(error)) return true;
  return (!status || status === 429) && A_PLANS_LIMIT.test(error) && !NEEDS_A_PERSON.test(error);
}

/** Give it only the error of a failed request, never the agent's words. An "outage" is what waiting can cure. */
export function kindOfError(error: string): "outage" | "refusal" | "unknown" {
  const status = statusOf(error);
  const isPassingStatus = status === 408 || status === 429;
  if (status >= 500 || isUsageLimit(error)) return "outage";
  if ((status >= 400 && !isPassingStatus) || NEVER_ENDS.test(error)) return "refusal";
  if (A_LIMIT.test(error) && statesReset(error)) return "outage";
  // An empty account also answers 429, and some plain rate limits mention billing.
  if (NEEDS_A_PERSON.test(error) && !RETRY_HINT.test(error)) return "refusal";
  if (isPassingStatus || PASSES_BY_ITSELF.test(error)) return "outage";
  return REFUSED.test(error) ? "refusal" : "unknown";
}

export const isOutage = (error: string) => kindOfError(error) === "outage";

/** Pi takes its "too many tokens" for an overflow. */
export const isTokenRateLimit = (error: string) =>
  (statusOf(error) === 429 || /per.min|\bTPM\b/i.test(error)) && isOutage(error);

/** How Pi 0.73.1 and 1.11.0 say that they could not refresh a login. */
export const isMissingKey = (error: string) => /No API key for provider|OAuth refresh failed/i.test(error);

/** A request that failed outside any run of an agent. `retryAfter` is the header of that name. */
export class ProviderError extends Error {
  constructor(
    message: string,
    readonly retryAfter?: string,
  ) {
    super(message);
  }
}
