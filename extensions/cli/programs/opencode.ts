import { type Format, fields, string, addUp, withStatus } from "./format.ts";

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
          return { text: texts.join("\n") };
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
