import { type Format, type Json, addUp, call, fields, result, string, textIn, wordsIn } from "./format.ts";

const usageIn = ({ totalTokens, input, output, cacheRead, cacheWrite, cost }: Json) => ({
  tokens: addUp(totalTokens) || addUp(input, output, cacheRead, cacheWrite),
  costUsd: addUp(fields(cost).total),
});

export const pi: Format = {
  name: "Pi",
  recognises: ({ type, cwd }) =>
    (type === "session" && cwd !== undefined) || type === "agent_start" || type === "message_end",
  reader: () => (event) => {
    if (event.type === "compaction_end") return { usage: usageIn(fields(fields(event.result).usage)) };
    if (event.type === "tool_execution_start") return { acts: [call(event.toolCallId, event.toolName, event.args)] };
    if (event.type === "tool_execution_end")
      return { acts: [result(event.toolCallId, fields(event.result).content, event.isError === true)] };
    // Several other events repeat each message, with its usage.
    if (event.type !== "message_end") return undefined;
    const { role, content, usage, stopReason, errorMessage } = fields(event.message);
    const spent = { usage: usageIn(fields(usage)) };
    if (role !== "assistant") return spent;
    // In this mode Pi exits with 0 even after a failed request.
    if (stopReason === "error" || stopReason === "aborted") return { ...spent, failure: string(errorMessage) };
    return {
      ...spent,
      text: textIn(content),
      failure: false,
      goesOn: stopReason === "toolUse",
      acts: wordsIn(content),
    };
  },
};
