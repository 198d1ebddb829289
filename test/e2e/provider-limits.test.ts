// Pi rewords what a provider says, each line in its own way. So these errors go through its real clients.
import { describe, expect, it, onTestFinished } from "vitest";
import { ending } from "../support/loops.ts";
import { type Provider, type WireAnswer, responsesReply, startProviders } from "../support/providers.ts";
import { CLAIM, PI_LINES, type PiLine, stage } from "../support/stage.ts";

// How a loop that may not wait ends, for each kind of error.
const IN_3H = /lasts until .*, in (3h|2h59m)\w*, which is beyond --max-limit-wait/;
const UNTIMED = /still fails after --max-limit-wait/;
const OUTAGE = /still fails after --max-wait/;
const REFUSED = /The provider refused the request/;
const FAULTY = /3 replies in a row failed/;

/** Pi falls back to SSE on Node 20. */
const HAS_WEBSOCKET = "WebSocket" in globalThis;

const http = (status: number, error: object, headers?: Record<string, string>) => ({
  status,
  body: { error },
  headers,
});
const stream = (...events: object[]) => ({ events });
const PLAN_LIMIT = { type: "usage_limit_reached", message: "The usage limit has been reached", plan_type: "plus" };
const planEvent = (more?: object) => stream({ type: "error", error: { ...PLAN_LIMIT, ...more }, status_code: 429 });
const sharing = (whose: string) => ({
  code: `subscription_sharing_${whose}_limit_exceeded`,
  message: "Limit reached.",
});
const QUOTA = "You exceeded your current quota, please check your plan and billing details.";
const googleQuota = (quotaId: string) => ({
  code: 429,
  message: `${QUOTA} See https://ai.google.dev/gemini-api/docs/rate-limits.`,
  details: [{ "@type": "type.googleapis.com/google.rpc.QuotaFailure", violations: [{ quotaId }] }],
});
const finishing = (reason: string) => stream({ choices: [{ index: 0, delta: {}, finish_reason: reason }] });
const IN_THREE_HOURS = { "retry-after": "10800" };

type Case = [provider: Provider, what: string, answer: WireAnswer, end: RegExp];

const OVER_WEBSOCKET: Case[] = [
  ["openai-codex", "a limit with its seconds", planEvent({ resets_in_seconds: 10_800 }), IN_3H],
  ["openai-codex", "a limit with no time, after one with", planEvent(), UNTIMED],
];

const OVER_HTTP: Case[] = [
  ["openai-codex", "a limit with no time", http(429, PLAN_LIMIT), UNTIMED],
  [
    "anthropic",
    "a plan's limit, which its client would sleep through",
    http(429, { type: "rate_limit_error", message: "Error" }, { ...IN_THREE_HOURS, "x-should-retry": "true" }),
    IN_3H,
  ],
  ["anthropic", "overload in mid-stream", stream({ type: "error", error: { type: "overloaded_error" } }), OUTAGE],
  ["anthropic", "no credit", http(400, { message: "Your credit balance is too low." }), REFUSED],
  ["openai", "a wait in milliseconds", http(429, { message: "Slow down" }, { "retry-after-ms": "10800000" }), IN_3H],
  ["openai", "an empty account", http(429, { code: "insufficient_quota", message: QUOTA }), REFUSED],
  ["google", "a minute's quota", http(429, googleQuota("GenerateRequestsPerMinute")), OUTAGE],
  ["google", "a day's quota", http(429, googleQuota("GenerateRequestsPerDay")), UNTIMED],
  ["google", "a bad tool call", stream({ candidates: [{ finishReason: "MALFORMED_FUNCTION_CALL" }] }), FAULTY],
  ["mistral", "a rate limit", { status: 429, body: { message: "Requests rate limit exceeded" } }, OUTAGE],
  [
    "zai",
    "a time with no zone",
    http(429, {
      code: "1308",
      message: "Usage limit reached for 5 hour. Your limit will reset at 2099-09-09 05:38:28",
    }),
    UNTIMED,
  ],
  ["zai", "no balance", http(429, { code: "1113", message: "Insufficient balance or no resource package." }), REFUSED],
  [
    "openrouter",
    "a day's limit",
    http(429, { code: 429, message: "Rate limit exceeded: free-models-per-day" }),
    UNTIMED,
  ],
  ["openrouter", "no credit", http(402, { code: 402, message: "Insufficient credits" }), REFUSED],
  ["openrouter", "a failure in mid-stream", finishing("error"), OUTAGE],
  ["openrouter", "a content filter", finishing("content_filter"), FAULTY],
];

/** Pi 0.73.1 has neither of these plans, and does not tell Google's bad replies apart. */
const ONLY_NEW: Case[] = [
  ["openai", "a shared plan's limit", http(429, sharing("usage")), UNTIMED],
  [
    "openai",
    "the same in mid-stream",
    stream({ type: "response.failed", response: { error: sharing("usage") } }),
    UNTIMED,
  ],
  ["openai", "an admin's limit", http(429, sharing("workplace_individual_usage")), REFUSED],
  ["google", "a garbled reply", stream({ candidates: [{ finishReason: "MALFORMED_RESPONSE" }] }), OUTAGE],
  [
    "google-ai-ultra",
    "an allowance",
    http(429, { message: "You've reached your monthly allowance." }, IN_THREE_HOURS),
    IN_3H,
  ],
  [
    "google-ai-ultra",
    "a model off the plan",
    http(429, { message: "Rate limit exceeded (limit: 0 requests per day)" }),
    REFUSED,
  ],
];

async function piWith(line: PiLine, names: Provider[], answer: () => WireAnswer) {
  const providers = await startProviders(answer);
  onTestFinished(providers.close);
  const user = await stage({
    line,
    git: false,
    settings: { retry: { enabled: false }, defaultProvider: "openai-codex", defaultModel: "scripted" },
    agentFiles: { "models.json": providers.modelsFile(names) },
  });
  return { ...providers, pi: user.rpc() };
}

describe.each(PI_LINES)("each provider's own client, in the %s Pi", (line) => {
  it("hands on errors that the loop tells apart", { timeout: 240_000 }, async () => {
    const overHttp = [...OVER_HTTP, ...(line === "new" ? ONLY_NEW : [])];
    let answer: () => WireAnswer;
    const names = overHttp.map(([provider]) => provider);
    const { pi, transports, options } = await piWith(line, names, () => answer());
    let loops = 0;
    async function play(transport: string, provider: Provider, what: string, end: RegExp) {
      transports.length = 0;
      expect(await pi.send({ type: "set_model", provider, modelId: "scripted" })).toMatchObject({ success: true });
      await pi.prompt("/loop --max-wait 0 --max-limit-wait 0 job");
      expect.soft(await ending(pi, ++loops), `${provider}: ${what}`).toMatch(end);
      expect.soft([...new Set(transports)], `${provider}: ${what}`).toEqual([transport]);
    }

    for (const [provider, what, given, end] of HAS_WEBSOCKET ? OVER_WEBSOCKET : []) {
      answer = () => given;
      await play("websocket", provider, what, end);
    }
    options.hasWebSocket = false;
    answer = () => http(429, { ...PLAN_LIMIT, resets_at: Math.round(Date.now() / 1000) + 10_800 });
    await play("http", "openai-codex", "a limit with its time", IN_3H);
    for (const [provider, what, given, end] of overHttp) {
      answer = () => given;
      await play("http", provider, what, end);
    }
  });

  it("waits out a ChatGPT plan's limit on its default transport, for the agent and for the reviewer", async () => {
    const answers = [
      planEvent(),
      responsesReply(CLAIM),
      planEvent({ resets_in_seconds: 10_800 }),
      responsesReply("<verdict>**PASS**</verdict>"),
    ];
    const { pi, transports } = await piWith(line, ["openai-codex"], () => answers.shift()!);
    await pi.prompt("/loop --review job");
    await pi.notice("Waiting 5s to see whether the provider's limit has ended.");
    await pi.notice(/Waiting 3h, until .* for the provider's limit to end/);
    await pi.prompt("/ralph resume");
    expect(await ending(pi)).toMatch(/after 1 iteration[^]*the reviewer passed it/);
    expect(transports).toEqual(Array(4).fill(HAS_WEBSOCKET ? "websocket" : "http"));
  });
});
