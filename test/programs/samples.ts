// Each program's events, cut down to the fields that matter. A reply is 110 tokens and, where a cost is told, $0.01.
interface Sample {
  /** A reply that says `text` and calls a tool. */
  step(text: string): object[];
  /** A whole run: such a reply, then a last one. */
  run(early: string, last: string): object[];
  failed(why: string): object[];
  costUsd: number;
}

const claudeSays = (id: string, ...blocks: object[]) =>
  blocks.map((block) => ({
    type: "assistant",
    message: { id, content: [block], usage: { input_tokens: 40, cache_read_input_tokens: 60, output_tokens: 1 } },
  }));
const claude: Sample = {
  step: (text) => claudeSays("a", { type: "text", text }, { type: "tool_use" }),
  run: (early, text) => [
    { type: "system", subtype: "init" },
    ...claude.step(early),
    ...claudeSays("b", { type: "text", text }),
    { type: "result", result: text, total_cost_usd: 0.02, usage: { input_tokens: 200, output_tokens: 20 } },
  ],
  failed: (result) => [{ type: "result", subtype: "success", is_error: true, result }],
  costUsd: 0.02,
};

const codex: Sample = {
  step: (text) => [{ type: "item.completed", item: { type: "agent_message", text } }],
  run: (early, last) => [
    { type: "thread.started" },
    { type: "error", message: "Reconnecting... 1/5" },
    ...codex.step(early),
    ...codex.step(last),
    { type: "item.completed", item: { type: "error", message: "A mere warning." } },
    { type: "turn.completed", usage: { input_tokens: 200, cached_input_tokens: 50, output_tokens: 20 } },
  ],
  failed: (message) => [{ type: "turn.failed", error: { message } }],
  costUsd: 0,
};

const geminiSays = (text: string) =>
  [text.slice(0, -4), text.slice(-4)].map((content) => ({ type: "message", role: "assistant", content, delta: true }));
const gemini: Sample = {
  step: (text) => [...geminiSays(text), { type: "tool_use" }],
  run: (early, last) => [
    { type: "message", role: "user", content: early },
    ...gemini.step(early),
    ...geminiSays(last),
    { type: "result", status: "success", stats: { total_tokens: 220 } },
  ],
  failed: (message) => [{ type: "result", status: "error", error: { message } }],
  costUsd: 0,
};

const openCodeSays = (text: string, reason: string) => [
  { type: "step_start", sessionID: "s" },
  { type: "text", part: { text } },
  { type: "step_finish", part: { reason, cost: 0.01, tokens: { input: 40, output: 10, cache: { read: 60 } } } },
];
const openCode: Sample = {
  step: (text) => openCodeSays(text, "tool-calls"),
  run: (early, last) => [...openCode.step(early), ...openCodeSays(last, "stop")],
  failed: (message) => [{ type: "error", sessionID: "s", error: { name: "APIError", data: { message } } }],
  costUsd: 0.02,
};

const piSays = (text: string, stopReason: string) =>
  ["message_update", "message_end", "turn_end"].map((type) => ({
    type,
    message: {
      stopReason,
      role: "assistant",
      content: [{ type: "text", text }],
      usage: { totalTokens: 110, cost: { total: 0.01 } },
    },
  }));
const pi: Sample = {
  step: (text) => piSays(text, "toolUse"),
  run: (early, last) => [...pi.failed("503, and then a retry"), ...pi.step(early), ...piSays(last, "stop")],
  failed: (errorMessage) => [
    { type: "message_end", message: { role: "assistant", stopReason: "error", errorMessage } },
  ],
  costUsd: 0.02,
};

/** Claude Code 2.1.358's other events. */
export const CLAUDE = {
  init: (session_id = "s") => ({ type: "system", subtype: "init", session_id }),
  says: (id: string, text: string) => claudeSays(id, { type: "text", text })[0]!,
  result: (result: string, total_cost_usd = 0.01) => ({ type: "result", subtype: "success", result, total_cost_usd }),
  error: (subtype: string, error: string) => ({
    type: "result",
    subtype,
    is_error: true,
    errors: [error],
    total_cost_usd: 0.01,
  }),
};

export const SAMPLES = { claude, codex, gemini, openCode, pi };
export const jsonLines = (events: unknown[]) => events.map((event) => `${JSON.stringify(event)}\n`).join("");
