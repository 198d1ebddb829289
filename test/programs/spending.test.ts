// Stand-ins that print and store what the real programs did against a scripted model.
import { chmodSync } from "node:fs";
import { expect, it } from "vitest";
import { CLAIM, inProcess } from "../support/in-process.ts";
import { status } from "../support/loops.ts";
import { CLAUDE, SAMPLES, jsonLines } from "./samples.ts";

/** Each call of the program adds its arguments to ~/calls. */
function withProgram(name: string, script: string, files: Record<string, string> = {}) {
  const program = `#!/usr/bin/env node
    const fs = require("node:fs");
    const args = process.argv.slice(2);
    const print = (file) => fs.writeSync(1, fs.readFileSync(file));
    const stay = () => setInterval(() => {}, 1000);
    fs.appendFileSync(process.env.HOME + "/calls", args.join(" ") + "\\n");
    ${script}`;
  const user = inProcess({ files: { ...files, [name]: program } });
  chmodSync(user.path(name), 0o755);
  return {
    ...user,
    calls: () => user.home.read("calls").split("\n").slice(0, -1),
    go: (agent: string, ...flags: string[]) => user.ralph("loop", "--agent", agent, "--until", "false", ...flags, "Go"),
  };
}

const CLAUDE_LINE = "./claude -p --output-format stream-json";

it("hands Claude Code what is left of the cost budget", async () => {
  const user = withProgram("claude", 'print("out")', { out: jsonLines([CLAUDE.result("Half.", 0.25)]) });
  expect((await user.go(CLAUDE_LINE, "--max-cost", "0.375")).stderr).toContain("ran out");
  expect(user.calls()).toEqual(
    ["0.375001", "0.125001"].map((left) => `--max-budget-usd ${left} -p --output-format stream-json`),
  );
});

it("leaves Claude Code's cap as the user set it", async () => {
  const user = withProgram("claude", 'print("out")', { out: jsonLines([CLAUDE.result("Half.", 0.25)]) });
  await user.go(`${CLAUDE_LINE} --max-budget-usd 9`, "--max-cost", "0.1");
  expect(user.calls()).toEqual(["-p --output-format stream-json --max-budget-usd 9"]);
});

it("has Claude Code tell its cost when it is cut off, through a pipe too", async () => {
  const user = withProgram(
    "claude",
    'process.on("SIGINT", () => (print("last"), process.exit())); print("out"); stay()',
    {
      out: jsonLines(SAMPLES.claude.step("Building.")),
      last: jsonLines([CLAUDE.error("error_during_execution", "[ede_diagnostic]")]),
    },
  );
  expect((await user.go(`${CLAUDE_LINE} | cat`, "--max-tokens", "50")).stderr).toContain("budget of 50 tokens ran out");
  expect((await status(user)).loop.costUsd).toBe(0.01);
});

const OPENCODE_TASK = jsonLines([
  ...SAMPLES.openCode.step("Delegating."),
  { type: "tool_use", part: { tool: "task", callID: "a", state: { status: "completed" } } },
]);

it("stops OpenCode in mid-run for what its subagents spent, and counts that once", async () => {
  const user = withProgram("opencode", 'if (args[0] === "db") print("sums"); else print("out"), stay()', {
    out: OPENCODE_TASK,
    sums: JSON.stringify([{ cost: 0.5, tokens: 1000 }], null, 2),
  });
  expect((await user.go("./opencode run --format json", "--max-cost", "0.3")).stderr).toContain("$0.30 ran out");
  expect((await status(user)).loop).toMatchObject({ costUsd: 0.51, tokens: 1110 });
  expect(user.calls()[1]).toMatch(/^db --pure --format json .*SELECT 's'/);
});

it("counts Codex's failed run and its subagents from its session files, and no other session", async () => {
  const request = (session_id: string, thread_id: string, response_id: string) => ({
    type: "token_usage_record",
    timestamp: "NOW",
    payload: { session_id, thread_id, response_id, usage: { total_tokens: 100 } },
  });
  const store = `
    const folder = process.env.HOME + "/.codex/sessions/" + new Date().toLocaleDateString("sv").replaceAll("-", "/");
    fs.mkdirSync(folder, { recursive: true });
    for (const name of ["own", "sub", "other"])
      fs.writeFileSync(folder + "/" + name, fs.readFileSync(name, "utf8").replaceAll("NOW", new Date().toISOString()));
    print("out");`;
  const earlier = { ...request("s", "s", "r0"), timestamp: "2020-01-01T00:00:00Z" };
  const files = {
    own: jsonLines([earlier, request("s", "s", "r1")]),
    sub: `${jsonLines([request("s", "s", "r1"), request("s", "sub", "r2")])}{"type":"token_usage_record","torn`,
    other: jsonLines([request("t", "t", "r3")]),
  };
  const started = { type: "thread.started", thread_id: "s" };
  for (const last of [
    SAMPLES.codex.failed("Invalid API key")[0],
    { type: "turn.completed", usage: { input_tokens: 100 } },
  ]) {
    const user = withProgram("codex", store, { ...files, out: jsonLines([started, last]) });
    await user.go("./codex exec --json", "--max", "1");
    expect((await status(user)).loop.tokens).toBe(200);
  }
});

it.each([
  ["plain text", "Working.\n"],
  ["a program that tells only tokens", jsonLines(SAMPLES.codex.run("a", "b"))],
  ["runs that end with no result", jsonLines(SAMPLES.claude.step("Building."))],
  ["subagents that cannot be asked about", OPENCODE_TASK],
])("ends after two runs whose cost is not counted: %s", async (_name, out) => {
  const user = withProgram("agent", 'print("out")', { out });
  const { code, stderr } = await user.go("./agent", "--max-cost", "5");
  expect([code, user.calls().length], stderr).toEqual([3, 2]);
  expect(stderr).toContain("A second such run ends the loop");
  expect(stderr).toContain("The cost budget of $5.00 cannot hold");
});

const TOKENS_ONLY = { out: jsonLines(SAMPLES.codex.run("a", "b")) };

it("offers a budget for tokens where cost is not counted, and can be resumed", async () => {
  const user = withProgram("agent", 'print("out")', TOKENS_ONLY);
  expect((await user.go("./agent", "--max-cost", "5")).stderr).toContain("ralph resume --max-tokens 4400");
  expect((await user.ralph("resume", "--max", "3")).stderr).toContain("Limit reached after 3 iterations");
});

it("goes on without a cost while a budget for tokens holds", async () => {
  const user = withProgram("agent", 'print("out")', TOKENS_ONLY);
  const { stderr } = await user.go("./agent", "--max-cost", "5", "--max-tokens", "600");
  expect(stderr).toContain("reported no cost, so only --max-tokens holds");
  expect(stderr).toContain("600 tokens ran out");
  expect(user.calls()).toHaveLength(3);
});

it("takes a limit that came before any reply for no uncounted run", async () => {
  const script = 'fs.appendFileSync("../tries", "."); print(fs.statSync("../tries").size < 4 ? "limit" : "out")';
  const user = withProgram("agent", script, {
    limit: jsonLines(SAMPLES.claude.failed("API Error: 429 Too Many Requests")),
    out: jsonLines([CLAUDE.result(CLAIM)]),
  });
  const { code, stderr } = await user.ralph("loop", "--agent", "./agent", "--max-cost", "5", "Go");
  expect(code, stderr).toBe(0);
});
