import {
  type Format,
  type Json,
  addUp,
  call,
  fields,
  items,
  result,
  string,
  textIn,
  withStatus,
  wordsIn,
} from "./format.ts";

const tokensIn = (usage: Json) =>
  addUp(usage.input_tokens, usage.output_tokens, usage.cache_creation_input_tokens, usage.cache_read_input_tokens);

/** Unlike a result's `usage`, this covers subagents. */
const tokensByModel = (models: Json) =>
  addUp(
    ...Object.values(models)
      .map(fields)
      .flatMap((use) => [use.inputTokens, use.outputTokens, use.cacheCreationInputTokens, use.cacheReadInputTokens]),
  );

const blocksOf = (content: unknown, type: string) =>
  items(content)
    .map(fields)
    .filter((block) => block.type === type);

/** `--output-format json` prints only the result, and `stream-json` each message before it. */
export const claudeCode: Format = {
  name: "Claude Code",
  command: /\bclaude\b.*--output-format[ =]["']?(?:stream-)?json/s,
  tellsCost: true,
  recognises: (event) =>
    (event.type === "system" && event.subtype === "init") ||
    (event.type === "assistant" && "content" in fields(event.message)) ||
    (event.type === "result" && ("result" in event || "subtype" in event)),
  reader() {
    const counted = { tokens: 0, costUsd: 0 };
    const seen = new Set<unknown>();
    /** A result's totals include what its messages have already told. */
    const upTo = (tokens: number, costUsd: number) => {
      const more = { tokens: addUp(tokens - counted.tokens), costUsd: addUp(costUsd - counted.costUsd) };
      counted.tokens += more.tokens;
      counted.costUsd += more.costUsd;
      return more;
    };
    return (event) => {
      if (event.type === "assistant") {
        const { id, content, usage } = fields(event.message);
        // Each block of a message is an event, and repeats the message's usage.
        const tokens = seen.has(id) ? 0 : tokensIn(fields(usage));
        seen.add(id);
        const calls = blocksOf(content, "tool_use").map((block) => call(block.id, block.name, block.input));
        return {
          text: event.parent_tool_use_id ? undefined : textIn(content),
          usage: upTo(counted.tokens + tokens, 0),
          goesOn: calls.length > 0,
          // A subagent's words come back as the result of the call that started it.
          acts: [...(event.parent_tool_use_id ? [] : wordsIn(content)), ...calls],
        };
      }
      if (event.type === "user") {
        const results = blocksOf(fields(event.message).content, "tool_result");
        return { acts: results.map((block) => result(block.tool_use_id, block.content, block.is_error === true)) };
      }
      if (event.type !== "result") return undefined;
      const failed = event.is_error === true || string(event.subtype).startsWith("error");
      const why = string(event.result) || items(event.errors).map(string).join(" ") || string(event.subtype);
      const tokens = tokensByModel(fields(event.modelUsage)) || tokensIn(fields(event.usage));
      return {
        text: failed ? undefined : string(event.result) || undefined,
        failure: failed && withStatus(event.api_error_status, why),
        usage: upTo(tokens, addUp(event.total_cost_usd)),
        acts: failed || seen.size > 0 ? [] : [{ kind: "said", text: string(event.result) }],
      };
    };
  },
};
