import { expect, it } from "vitest";
import { JsonOutput } from "../../extensions/cli/programs/json-output.ts";
import { ActWords } from "../../extensions/report/account/acts.ts";
import { jsonLines } from "./samples.ts";

const input = { command: "npm test" };
const blocks = [{ type: "text", text: "2 pass" }];
const command = { id: "a", type: "command_execution", ...input };

/** The transcript's passages, and what was being done after each act. */
function follow(stdout: string) {
  const words = new ActWords(0);
  const passages: string[] = [];
  const doings: string[] = [];
  const output = new JsonOutput(({ acts = [] }) => {
    for (const act of acts) {
      const passage = words.take(act, 0);
      if (passage) passages.push(`${passage.heading}: ${passage.text}`);
      doings.push(words.doing.text);
    }
  });
  output.write(Buffer.from(stdout));
  output.end();
  return { passages, doings };
}

it.each([
  [
    "Claude Code",
    "Bash",
    [
      { type: "assistant", message: { content: [{ type: "tool_use", id: "a", name: "Bash", input }] } },
      { type: "user", message: { content: [{ type: "tool_result", tool_use_id: "a", content: "2 pass" }] } },
      { type: "user", parent_tool_use_id: "x", message: { content: [{ type: "text", text: "A subagent's job" }] } },
      { type: "assistant", parent_tool_use_id: "x", message: { content: [{ type: "text", text: "Its words" }] } },
      { type: "assistant", is_api_error_message: true, message: { content: [{ type: "text", text: "API Error" }] } },
      { type: "assistant", message: { content: [{ type: "text", text: "Done." }] } },
      { type: "result", result: "Done." },
    ],
  ],
  [
    "Codex",
    "shell",
    [
      { type: "item.started", item: command },
      { type: "item.completed", item: { ...command, aggregated_output: "2 pass", status: "completed" } },
      { type: "item.completed", item: { type: "agent_message", text: "Done." } },
    ],
  ],
  [
    "Gemini CLI",
    "run_shell_command",
    [
      { type: "init", session_id: "s" },
      { type: "tool_use", tool_name: "run_shell_command", tool_id: "a", parameters: input },
      { type: "tool_result", tool_id: "a", status: "success", output: "2 pass" },
      { type: "message", role: "assistant", content: "Done.", delta: true },
      { type: "result", status: "success" },
    ],
  ],
  [
    "OpenCode",
    "bash",
    [
      {
        type: "tool_use",
        part: { tool: "bash", callID: "a", state: { status: "completed", input, output: "2 pass" } },
      },
      { type: "text", part: { text: "Done." } },
    ],
  ],
  [
    "Pi",
    "bash",
    [
      { type: "session", cwd: "/project" },
      { type: "agent_start" },
      { type: "tool_execution_start", toolCallId: "a", toolName: "bash", args: input },
      { type: "tool_execution_end", toolCallId: "a", result: { content: blocks }, isError: false },
      { type: "message_end", message: { role: "assistant", content: [{ type: "text", text: "Done." }] } },
    ],
  ],
])("tells what %s does and says, once each", (_name, tool, events) => {
  const { passages, doings } = follow(jsonLines(events));
  expect(passages).toEqual([`The agent calls ${tool}: npm test`, `Result of ${tool}: 2 pass`, "The agent says: Done."]);
  expect(doings.slice(0, 2)).toEqual([`${tool} npm test`, "thinking"]);
});

it("passes on plain text whole, with any JSON in it", () => {
  const text = 'I wrote:\n\n{\n  "a": 1\n}\nDone.\n';
  expect(follow(text).passages).toEqual([`The agent prints: ${text}`]);
});

it("pairs calls that overlap with their results, and shows the one that is left", () => {
  const words = new ActWords(0);
  words.take({ kind: "call", id: "a", tool: "bash", input }, 1);
  words.take({ kind: "call", id: "b", tool: "re\nad", input: { path: "x" } }, 2);
  expect(words.take({ kind: "result", id: "b", text: "", failed: true }, 3)?.heading).toBe("Failure of re_ad (2)");
  expect(words.doing).toMatchObject({ text: "bash npm test", since: 1 });
});
