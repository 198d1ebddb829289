import { expect, test } from "vitest";
import {
  isOutage,
  isTokenRateLimit,
  isUsageLimit,
  kindOfError,
} from "../../../extensions/core/replies/provider-errors.ts";

// Each provider's error, in the form in which Pi hands it on.
const anthropic = (type, message) => JSON.stringify({ type: "error", error: { type, message } });
const google = (code, message) =>
  JSON.stringify({ error: { message: JSON.stringify({ error: { code, message } }, null, 2), code } });
const QUOTA = "You exceeded your current quota, please check your plan and billing details.";

test.each([
  `429 ${anthropic("rate_limit_error", "This request would exceed your rate limit of 400,000 input tokens per minute.")}`,
  `529 ${anthropic("overloaded_error", "Overloaded")}`,
  anthropic("overloaded_error", "Overloaded"),
  anthropic("api_error", "Unable to complete this request right now. Please try again."),
  "Anthropic stream ended before message_stop",
  "429 Rate limit reached for gpt-4o. Please try again in 20s. Add a payment method at /account/billing.",
  "OpenAI API error (503): upstream connect error",
  "Error Code server_error: An error occurred while processing your request.",
  "502 status code (no body)",
  "408: {}",
  google(429, `${QUOTA} Please retry in 37.8s.`),
  google(
    429,
    `${QUOTA} For more information on this error, head to: https://ai.google.dev/gemini-api/docs/rate-limits.`,
  ),
  google(429, "Resource has been exhausted (e.g. check quota)."),
  google(503, "This model is currently experiencing high demand."),
  "Provider returned error",
  "Provider finish_reason: error",
  "Throttling error: Too many tokens, please wait before trying again.",
  "Service unavailable: Bedrock is unable to process your request.",
  "Model stream error: The system encountered an unexpected error during processing.",
  "Connection error.",
  "Connection closed.",
  "Request timed out.",
  "fetch failed",
  "terminated",
  "getaddrinfo EAI_AGAIN api.example.com",
  "connect ENETUNREACH 192.0.2.1:443",
  "WebSocket stream closed before response.completed",
])("waits out an outage: %s", (error) => expect([isOutage(error), isUsageLimit(error)]).toEqual([true, false]));

test.each([
  "You have hit your ChatGPT usage limit (plus plan). Try again in ~42 min.",
  "You have hit your ChatGPT usage limit.",
  "You've hit your weekly limit",
  `429 ${anthropic("rate_limit_error", "This request would exceed your account's rate limit.")}`,
  `400 ${anthropic("invalid_request_error", "You have reached your API usage limits. You will regain access on Friday.")}`,
  "429 Rate limit exceeded: free-models-per-day. Add 10 credits to unlock 1000 free model requests per day",
  "403 Key limit exceeded (daily limit).",
  google(429, `${QUOTA} quotaId: GenerateRequestsPerDayPerProjectPerModel`),
  "429 Weekly/Monthly Limit Exhausted. Your limit will reset at 2026-09-15 05:38:28",
  "429 已达到 5 小时的使用上限。您的限额将在 2026-09-09 05:38:28 重置。",
  "429 5-hour usage limit reached. To go on now, enable usage from your available balance.",
  `429 ${anthropic("FreeUsageLimitError", "Rate limit exceeded.")}`,
])("waits out a usage limit: %s", (error) => expect([isOutage(error), isUsageLimit(error)]).toEqual([true, true]));

test("a limit on tokens is no overflow, wherever its status stands", () => {
  expect(isTokenRateLimit("OpenAI API error (429): too many tokens")).toBe(true);
  expect(isTokenRateLimit("OpenAI API error (400): too many tokens")).toBe(false);
});

test.each([
  `401 ${anthropic("authentication_error", "invalid x-api-key")}`,
  `400 ${anthropic("invalid_request_error", "Your credit balance is too low to access the Anthropic API.")}`,
  `400 ${anthropic("invalid_request_error", "tools.0.timeout: must be at most 500")}`,
  "401 Incorrect API key provided: sk-***.",
  `429 ${QUOTA}`,
  `OpenAI API error (429): {"code":"insufficient_quota"}`,
  "429 Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 45000.",
  "404 The model `x` does not exist or is unavailable.",
  google(400, "API key not valid. Please pass a valid API key."),
  google(403, "This model is unavailable in your region."),
  google(429, "Your prepayment credits are depleted."),
  "402 This request requires more credits, or fewer max_tokens. You requested up to 32000 tokens, but can only afford 512.",
  "429 Monthly usage limit reached.",
  "402 This request requires more credits. Create a key with a higher daily limit.",
  google(429, `${QUOTA} Quota exceeded for requests per day, limit: 0. Please retry in 34s.`),
  "429 Rate limit exceeded (0 requests per day). gemini-x is not available on the Google AI Ultra plan.",
  "429 Your GLM Coding Plan package has expired and is temporarily unavailable.",
  'Codex error: {"type":"error","error":{"type":"usage_not_included"},"status_code":429}',
  'Codex error: {"type":"error","error":{"message":"This model is unavailable."},"status_code":400}',
  "Validation error: maxTokens exceeds 512",
  "AccessDeniedException: You don't have access to the model with the specified model ID.",
  "The security token included in the request is expired",
  "No API key for provider: anthropic",
])("ends at once: %s", (error) => expect(kindOfError(error)).toBe("refusal"));

test.each(["Provider finish_reason: content_filter", "The timer resets in 5s", ""])("knows no kind for: %s", (error) =>
  expect(kindOfError(error)).toBe("unknown"),
);
