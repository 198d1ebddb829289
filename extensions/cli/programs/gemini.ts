import { type Format, type Json, addUp, call, fields, result, string } from "./format.ts";

const isSummary = (event: Json) =>
  !("type" in event) && (typeof event.response === "string" || ("session_id" in event && "error" in event));

function usageIn({ total_tokens, models }: Json) {
  const byModel = Object.values(fields(models)).map((model) => fields(fields(model).tokens).total);
  return { tokens: addUp(total_tokens) || addUp(...byModel), costUsd: 0 };
}

/** `-o json` prints one summary, and `-o stream-json` events. */
export const gemini: Format = {
  name: "Gemini CLI",
  recognises: (event) =>
    isSummary(event) ||
    (event.type === "init" && "session_id" in event) ||
    (event.type === "message" && "role" in event && typeof event.content === "string") ||
    (event.type === "result" && "status" in event),
  // It exits with the status itself, of which one byte is left: 173 is 429.
  statusOf: (exitCode) => (exitCode >= 400 - 256 ? exitCode + 256 : undefined),
  leavesOut: (_command, { maxTokens }) => [
    maxTokens !== undefined &&
      "It reports tokens only after each run, so that run can go over the budget, and one that is cut off goes uncounted.",
  ],
  reader() {
    // A message comes in pieces, and only a tool call parts it from the next.
    let text = "";
    return (event) => {
      if (event.type === "tool_use")
        return { text: (text = ""), acts: [call(event.tool_id, event.tool_name, event.parameters)] };
      if (event.type === "tool_result")
        return { acts: [result(event.tool_id, event.output ?? fields(event.error).message, event.status === "error")] };
      if (event.type === "message" && event.role === "assistant") {
        text = (event.delta ? text : "") + string(event.content);
        return { text, acts: [{ kind: event.delta ? "saying" : "said", text: string(event.content) }] };
      }
      if (event.type === "error" && event.severity === "error") return { failure: string(event.message) };
      if (event.type !== "result" && !isSummary(event)) return undefined;
      return {
        text: string(event.response) || undefined,
        acts: [{ kind: "said", text: string(event.response) }],
        usage: usageIn(fields(event.stats)),
        failure: event.error ? string(fields(event.error).message) : event.status === "error" && "",
      };
    };
  },
};
