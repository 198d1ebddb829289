import {
  type Format,
  type Json,
  type News,
  addUp,
  blocksOf,
  call,
  fields,
  items,
  result,
  startOf,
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

/** Where the loop may add Claude Code's own cap on cost. */
const placeForCap = (command: string) =>
  command.includes("--max-budget-usd") ? undefined : startOf(command, "claude");

/** One session's events. */
class Session {
  private readonly counted = { tokens: 0, costUsd: 0 };
  /** Of each reply. Every block of one is an event, and repeats the usage with which its stream opened. */
  private readonly tokens = new Map<unknown, { input: number; output: number }>();
  private readonly said = new Set<string>();
  private streaming: unknown;
  private isOver = false;

  read(event: Json): News | undefined {
    const news = this.newsIn(event);
    // When a background command ends, the agent is woken for a remark on that, and a second result.
    if (this.isOver) return { usage: news?.usage, acts: news?.acts, goesOn: news?.goesOn };
    this.isOver = news?.isOver === true;
    return news;
  }

  private newsIn(event: Json): News | undefined {
    switch (event.type) {
      case "assistant":
        // A failed request is dressed as a reply, and the result repeats it.
        return event.is_api_error_message ? { text: "" } : this.reply(event);
      case "stream_event":
        return this.streamed(fields(event.event));
      case "user": {
        const results = blocksOf(fields(event.message).content, "tool_result");
        return { acts: results.map((block) => result(block.tool_use_id, block.content, block.is_error === true)) };
      }
      case "result":
        return this.result(event);
      default:
        return undefined;
    }
  }

  private reply(event: Json): News {
    const { id, content, usage } = fields(event.message);
    const calls = blocksOf(content, "tool_use").map((block) => call(block.id, block.name, block.input));
    const news = { usage: this.count(id, fields(usage)), goesOn: calls.length > 0 };
    // A subagent's words come back as the result of the call that started it.
    if (event.parent_tool_use_id) return { ...news, acts: calls };
    const text = textIn(content);
    this.said.add(text);
    return { ...news, text: news.goesOn ? "" : text, acts: [...wordsIn(content), ...calls] };
  }

  /** Only `--include-partial-messages` prints these, and only they tell a reply's output tokens. */
  private streamed({ type, message, usage }: Json): News | undefined {
    if (type === "message_start") this.streaming = fields(message).id;
    return type === "message_delta" ? { usage: this.count(this.streaming, fields(usage)) } : undefined;
  }

  private result(event: Json): News {
    const failed = event.is_error === true || string(event.subtype).startsWith("error");
    const text = string(event.result);
    const why = text || items(event.errors).map(string).join(" ") || string(event.subtype);
    const tokens = tokensByModel(fields(event.modelUsage)) || tokensIn(fields(event.usage));
    const isNew = !failed && text !== "" && !this.said.has(text);
    return {
      // A result is held back while a subagent works in the background, so the agent may have said more since.
      text: isNew ? text : undefined,
      acts: isNew ? [{ kind: "said", text }] : [],
      failure: failed && withStatus(event.api_error_status, why),
      usage: this.upTo(tokens, addUp(event.total_cost_usd)),
      // This one is also its answer to being stopped.
      isOver: event.subtype !== "error_during_execution",
    };
  }

  private count(id: unknown, usage: Json) {
    const before = this.tokens.get(id) ?? { input: 0, output: 0 };
    const input = Math.max(before.input, tokensIn({ ...usage, output_tokens: 0 }));
    const output = Math.max(before.output, addUp(usage.output_tokens));
    this.tokens.set(id, { input, output });
    return this.upTo(this.counted.tokens + (input - before.input) + (output - before.output), 0);
  }

  /** A result's totals include all that was told before. */
  private upTo(tokens: number, costUsd: number) {
    const more = { tokens: addUp(tokens - this.counted.tokens), costUsd: addUp(costUsd - this.counted.costUsd) };
    this.counted.tokens += more.tokens;
    this.counted.costUsd += more.costUsd;
    return more;
  }
}

/** `--output-format json` prints only the result, and `stream-json` each message before it. */
export const claudeCode: Format = {
  name: "Claude Code",
  recognises: (event) =>
    (event.type === "system" && event.subtype === "init") ||
    (event.type === "assistant" && "content" in fields(event.message)) ||
    (event.type === "result" && ("result" in event || "subtype" in event)),
  // At SIGTERM, 2.1.358 leaves without a result, and so without its cost.
  interruptible: /^(?:\S*\bnode )?(?:\S*\/)?claude(?:\.exe|-code\/cli\.js)?(?: |$)/,
  withCostCap(command, costUsd) {
    const start = placeForCap(command);
    // Rounded up, so that a run which it stops has spent the loop's budget.
    const cap = (Math.floor(costUsd * 1e6 + 1) / 1e6).toFixed(6);
    return start ? `${start} --max-budget-usd ${cap}${command.slice(start.length)}` : command;
  },
  leavesOut: (command, { maxCost, maxTokens, parallel = 1 }) => [
    maxCost !== undefined &&
      (parallel > 1 || !placeForCap(command)) &&
      "It reports its cost only after each run, so the runs under way can go over the budget.",
    maxTokens !== undefined &&
      !command.includes("--include-partial-messages") &&
      "Its output tokens are counted only after each run, unless it has stream-json and --include-partial-messages.",
  ],
  reader() {
    let current = { id: undefined as unknown, session: new Session() };
    return (event) => {
      if (event.type !== "system" || event.subtype !== "init" || event.session_id === current.id)
        return current.session.read(event);
      // A script may run the program more than once.
      current = { id: event.session_id, session: new Session() };
      return { isOver: false };
    };
  },
};
