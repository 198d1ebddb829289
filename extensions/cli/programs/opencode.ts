import type { Act } from "../../core/journal/act.ts";
import { callLine } from "../../report/account/acts.ts";
import { type Format, type Json, addUp, call, fields, result, string, withStatus } from "./format.ts";

/** It reports a tool only once that has ended, so what it does next is not known. */
function actsOfTool({ callID, tool, state }: Json): Act[] {
  const { input, output, error, status } = fields(state);
  return [
    call(callID, tool, input),
    result(callID, output ?? error, status === "error"),
    { kind: "doing", text: `working, after ${callLine({ tool: string(tool), input })}` },
  ];
}

export const openCode: Format = {
  name: "OpenCode",
  command: /\bopencode\b.*--format[ =]["']?json/s,
  tellsCost: true,
  recognises: (event) => "type" in event && ("sessionID" in event || "part" in event),
  reader() {
    let texts: string[] = [];
    return (event) => {
      const part = fields(event.part);
      switch (event.type) {
        case "step_start":
          texts = [];
          return { text: "" };
        case "text":
          texts.push(string(part.text));
          return { text: texts.join("\n"), acts: [{ kind: "said", text: string(part.text) }] };
        case "reasoning":
          return { acts: [{ kind: "thought", text: string(part.text) }] };
        case "tool_use":
          return { acts: actsOfTool(part) };
        case "step_finish": {
          const { total, input, output, reasoning, cache } = fields(part.tokens);
          const tokens = addUp(total) || addUp(input, output, reasoning, fields(cache).read, fields(cache).write);
          const failure = part.reason === "stop" ? false : undefined;
          return { usage: { tokens, costUsd: addUp(part.cost) }, goesOn: part.reason === "tool-calls", failure };
        }
        case "error": {
          const { name, data } = fields(event.error);
          return { failure: withStatus(fields(data).statusCode, string(fields(data).message) || string(name)) };
        }
        default:
          return undefined;
      }
    };
  },
};
