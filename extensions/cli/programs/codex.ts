import type { Act } from "../../core/journal/act.ts";
import { codexTally } from "./codex-records.ts";
import { type Format, type Json, TALLY_SECONDS, addUp, call, fields, objects, result, string } from "./format.ts";

/** Undefined for an item that is no use of a tool. */
function callIn(item: Json): Act | undefined {
  switch (item.type) {
    case "command_execution":
      return call(item.id, "shell", { command: item.command });
    case "file_change":
      return call(item.id, "edit", {
        path: objects(item.changes)
          .map(({ path }) => string(path))
          .join(", "),
      });
    case "mcp_tool_call":
      return call(item.id, item.tool, item.arguments);
    case "web_search":
      return call(item.id, "search", { query: item.query });
    case "collab_tool_call":
      return call(item.id, item.tool, { prompt: item.prompt });
    default:
      return undefined;
  }
}

/** Some tools are reported only once they are done. */
function actsOfDone(item: Json, hasStarted: boolean): Act[] {
  if (item.type === "reasoning") return [{ kind: "thought", text: string(item.text) }];
  const made = callIn(item);
  if (!made) return [];
  const output = item.aggregated_output ?? fields(item.result).content ?? fields(item.error).message;
  return [...(hasStarted ? [] : [made]), result(item.id, output, item.status === "failed")];
}

export const codex: Format = {
  name: "Codex",
  recognises: ({ type }) => /^(?:thread|turn|item)\.(?:started|completed|failed)$/.test(string(type)),
  tally: codexTally,
  leavesOut: (command, { maxTokens }) => [
    maxTokens !== undefined &&
      (/--ephemeral\b|\bCODEX_HOME=/.test(command)
        ? "Its session files are out of reach, so subagents and runs that fail or are cut off go uncounted."
        : `Its tokens are counted every ${TALLY_SECONDS} seconds.`),
  ],
  reader() {
    const started = new Set<unknown>();
    return (event) => {
      const [item, usage] = [fields(event.item), fields(event.usage)];
      switch (event.type) {
        case "thread.started":
          return { session: string(event.thread_id) };
        case "item.started": {
          const made = callIn(item);
          if (made) started.add(item.id);
          return made && { acts: [made] };
        }
        // An item of type "error" is a mere warning.
        case "item.completed": {
          const delegated = item.type === "collab_tool_call";
          if (item.type !== "agent_message") return { acts: actsOfDone(item, started.delete(item.id)), delegated };
          const text = string(item.text);
          return { text, acts: [{ kind: "said", text }] };
        }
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
    };
  },
};
