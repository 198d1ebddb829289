import { type Format, fields, string, addUp } from "./format.ts";

export const codex: Format = {
  name: "Codex",
  command: /\bcodex\b.*--json\b/s,
  tellsCost: false,
  recognises: ({ type }) => /^(?:thread|turn|item)\.(?:started|completed|failed)$/.test(string(type)),
  reader: () => (event) => {
    const [item, usage] = [fields(event.item), fields(event.usage)];
    switch (event.type) {
      // An item of type "error" is a mere warning.
      case "item.completed":
        return item.type === "agent_message" ? { text: string(item.text) } : undefined;
      // It also reports each retry so, and then the turn may yet complete.
      case "error":
        return { failure: string(event.message) };
      case "turn.failed":
        return { failure: string(fields(event.error).message) };
      // Cached and reasoning tokens are parts of these two.
      case "turn.completed":
        return { failure: false, usage: { tokens: addUp(usage.input_tokens, usage.output_tokens), costUsd: 0 } };
      default:
        return undefined;
    }
  },
};
