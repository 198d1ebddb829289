import { expect, test } from "vitest";
import { isOutage, kindOfError } from "../../../extensions/core/replies/provider-errors.ts";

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
  "You have hit your ChatGPT usage limit (plus plan). Try again in ~42 min.",
  "502 status code (no body)",
  "408: {}",
  google(429, `${QUOTA} Please retry in 37.8s.`),
  google(
    429,
    `${QUOTA} For more information on this error, head to: https://ai.google.dev/gemini-api/docs/rate-limits.`,
  ),
  google(429, "Resource has been exhausted (e.g. check quota)."),
  google(503, "This model is currently experiencing high demand."),
  "429 Rate limit exceeded: free-models-per-day. Add 10 credits to unlock 1000 free model requests per day",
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
])("waits out: %s", (error) => expect(isOutage(error)).toBe(true));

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
  "Validation error: maxTokens exceeds 512",
  "AccessDeniedException: You don't have access to the model with the specified model ID.",
  "The security token included in the request is expired",
  "No API key for provider: anthropic",
])("ends at once: %s", (error) => expect(kindOfError(error)).toBe("refusal"));

test.each(["Provider finish_reason: content_filter", "The timer resets in 5s", ""])("knows no kind for: %s", (error) =>
  expect(kindOfError(error)).toBe("unknown"),
);
