import { statesReset } from "./reset-time.ts";

const anyOf = (...patterns: RegExp[]) => new RegExp(patterns.map(({ source }) => source).join("|"), "i");

/** Where providers put the HTTP status. Any other number, such as a count of tokens, is none. */
const STATUS = /(?:^|API error \(|\b(?:status|code|HTTP)[\\":= ]+)([45]\d\d)\b/i;

const NEEDS_A_PERSON = anyOf(
  /insufficient[_ ](quota|credits?|balance|funds)|exceeded your current quota|billing|payment required/,
  /(credit|available) balance|out of (budget|credits?)|(requires more|prepayment) credits|monthly .{0,30}(limit|allowance)/,
  /invalid.{0,20}(key|token)|incorrect api key|unauthori[sz]ed|authentication/,
  /quota exceeded|subscription_sharing_\w*limit_exceeded|(Go|Free)UsageLimitError|not available on the .{0,30}plan/,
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
  /empty response|stopped with: (error|malformed_response)|stream (disconnected|has been cancell?ed)/,
  /retry your request|try your request again|hit your (\w+ )?limit/,
);

/** Refusals that come with no status, as Bedrock's do. */
const REFUSED = /no api key|access.?denied|forbidden|security token|credentials|validation.?(error|exception)/i;
const A_LIMIT = /limit|quota|allowance/i;

/** Give it only the error of a failed request, never the agent's words. An "outage" is what waiting can cure. */
export function kindOfError(error: string): "outage" | "refusal" | "unknown" {
  const status = Number(STATUS.exec(error)?.[1]);
  const isPassingStatus = status === 408 || status === 429;
  if (status >= 500) return "outage";
  if (status >= 400 && !isPassingStatus) return "refusal";
  if (A_LIMIT.test(error) && statesReset(error)) return "outage";
  // An empty account also answers 429, and some plain rate limits mention billing.
  if (NEEDS_A_PERSON.test(error) && !RETRY_HINT.test(error)) return "refusal";
  if (isPassingStatus || PASSES_BY_ITSELF.test(error)) return "outage";
  return REFUSED.test(error) ? "refusal" : "unknown";
}

export const isOutage = (error: string) => kindOfError(error) === "outage";

/** Pi takes its "too many tokens" for an overflow. */
export const isTokenRateLimit = (error: string) => /^429\b|per.min|\bTPM\b/i.test(error) && isOutage(error);

/** Pi 0.73.1 also says this when it could not refresh a login. */
export const isMissingKey = (error: string) => /No API key for provider/i.test(error);
