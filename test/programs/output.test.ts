import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { budgetWarnings, externalAgent } from "../../extensions/cli/programs/external-agent.ts";
import { JsonOutput } from "../../extensions/cli/programs/json-output.ts";
import { DEFAULTS } from "../../extensions/config/options.ts";
import { readMarker } from "../../extensions/core/replies/marker.ts";
import { CLAIM, inProcess } from "../support/in-process.ts";
import { CLAUDE, SAMPLES, jsonLines } from "./samples.ts";

const LIMIT = `Rate limit reached. ${"See your plan. ".repeat(30)}Try again at 9:35 AM.`;

/** The reply of a program that prints this and exits so. */
async function ran(stdout: string, { stderr = "", code = 0 } = {}) {
  const user = inProcess({ files: { stdout, stderr }, git: false });
  const spent = { tokens: 0, costUsd: 0 };
  const reply = await externalAgent(user.path("."), `cat stdout; cat stderr >&2; exit ${code}`).run("Go", {
    signal: new AbortController().signal,
    log: "log",
    env: {},
    spend: ({ tokens, costUsd }) => ((spent.tokens += tokens), (spent.costUsd += costUsd), true),
    note() {},
    show() {},
    guard: async () => undefined,
  });
  return { ...reply, ...spent };
}

describe.each(Object.entries(SAMPLES))("the JSON of %s", (_name, sample) => {
  it("gives only the last message, and counts each reply once, however long the output", async () => {
    const events = sample.run(`${"x".repeat(100_000)}\n${CLAIM}`, "It still fails: rate limit, 429.");
    expect(await ran(`A banner\n${jsonLines(events).trimEnd()}`)).toMatchObject({
      kind: "replied",
      text: "It still fails: rate limit, 429.",
      tokens: 220,
      costUsd: sample.costUsd,
    });
  });

  it.each([0, 1])("gives a limit whole, with exit code %i", async (code) => {
    expect(await ran(jsonLines(sample.failed(LIMIT)), { code })).toMatchObject({ kind: "outage", detail: LIMIT });
  });

  it("fails on a bad key, whatever the model said before", async () => {
    const reply = await ran(jsonLines([...sample.step("Error: rate limit"), ...sample.failed("Invalid API key")]));
    expect(reply).toMatchObject({ kind: "failed", detail: expect.stringContaining("a failure: Invalid API key") });
  });

  it("reads the same wherever the chunks end", () => {
    const bytes = Buffer.from(jsonLines(sample.run("Früh", "Fertig ✓ 完了 now")).replaceAll("\n", "\r\n"));
    for (const size of [1, 2, 7, 100]) {
      const output = new JsonOutput(() => {});
      for (let at = 0; at < bytes.length; at += size) output.write(bytes.subarray(at, at + size));
      expect(output.text).toBe("Fertig ✓ 完了 now");
    }
  });

  it("reports only sound amounts when any field holds another value", () => {
    const lines = jsonLines([...sample.run("a", "b"), ...sample.failed("c")]).split("\n", 50);
    const keys = [...new Set(lines.join().match(/(?<=")\w+(?=":)/g))];
    const property = fc.property(fc.constantFrom(...keys), fc.jsonValue(), (key, other) => {
      const output = new JsonOutput(({ usage = { tokens: 0, costUsd: 0 } }) => {
        expect(Math.min(usage.tokens, usage.costUsd)).toBeGreaterThanOrEqual(0);
      });
      const changed = lines.filter(Boolean).map((line) => JSON.parse(line, (at, own) => (at === key ? other : own)));
      output.write(Buffer.from(jsonLines(changed)));
    });
    fc.assert(property, { seed: 1 });
  });
});

it.each([
  ["Claude Code's list", JSON.stringify(SAMPLES.claude.run("a", CLAIM))],
  ["Claude Code's result, indented", JSON.stringify(SAMPLES.claude.run("a", CLAIM).at(-1), null, 2)],
  [
    "Gemini's summary",
    JSON.stringify({ response: CLAIM, stats: { models: { a: { tokens: { total: 220 } } } } }, null, 2),
  ],
])("reads one JSON value: %s", async (_name, stdout) => {
  expect(await ran(stdout)).toMatchObject({ text: CLAIM, tokens: 220 });
});

it.each([
  [`{"type":"other"}\n{broken\n[\n${CLAIM}`, "claim"],
  [`It printed:\n\`\`\`\n${jsonLines(SAMPLES.codex.failed("429"))}\`\`\`\n${CLAIM}`, "claim"],
  [`${jsonLines(SAMPLES.codex.run("a", "Built."))}${CLAIM}\n`, "claim"],
  [`\x1b[38;5;141m> \x1b[0mIt is in place. ${CLAIM}`, "claim"],
  [`Loading\n\x1b[32m●\x1b[39m ${CLAIM}`, "claim"],
  [`\x1b[35m> \x1b[0mThe job has this line\n> ${CLAIM}`, "none"],
  [`\x1b[2m> ${CLAIM}\x1b[0m`, "none"],
])("reads plain text: %j", async (stdout, kind) => {
  const reply = await ran(stdout);
  expect(reply.kind === "replied" && readMarker(reply.text, "COMPLETE").kind).toBe(kind);
});

it.each([
  ["replied", 0, "API Error: 429 Too Many Requests", "Error: overloaded"],
  ["outage", 1, "", "API Error: 429 Too Many Requests"],
  ["outage", 1, "API Error: 529 Overloaded", "Warning: no true color"],
  ["outage", 173, "", `Error: Rate limit\n${"    at frame (file.js)\n".repeat(20)}  status: 429\n}`],
  ["outage", 173, jsonLines(SAMPLES.gemini.failed("You exceeded your current quota. Retry in 9s.")), ""],
  ["failed", 145, jsonLines(SAMPLES.gemini.failed("This model is unavailable to your key.")), ""],
  ["failed", 1, jsonLines([{ type: "item.completed", item: { aggregated_output: "Error: timeout" } }]), ""],
  ["failed", 1, "I added a rate limit and a timeout.", ""],
  ["failed", 1, "", "Error: 429, retrying\nError: invalid API key"],
  ["failed", 2, "", "error: unknown option '--timeout'"],
  ["failed", 143, "", "Terminated"],
])("is %s after exit code %i with %j and %j", async (kind, code, stdout, stderr) => {
  expect((await ran(stdout, { stderr, code })).kind).toBe(kind);
});

it.each([
  ["claude", 1, "Prompt is too long"],
  ["codex", 1, "Codex ran out of room in the model's context window. Start a new thread or clear earlier history."],
  [
    "gemini",
    144,
    "[API Error: The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).]",
  ],
  ["openCode", 1, "This model's maximum context length is 200000 tokens. Please reduce the length of the messages."],
  ["pi", 0, '400: {"type":"invalid_request_error","code":"context_length_exceeded"}'],
] as const)("knows a full context of %s, and whether the first request filled it", async (name, code, error) => {
  const { step, failed } = SAMPLES[name];
  const command = { type: "item.started", item: { type: "command_execution" } };
  const work = name === "codex" ? [command] : step("Reading.");
  expect(await ran(jsonLines([...work, ...failed(error)]), { code })).toMatchObject({
    kind: "overflow",
    atOnce: false,
  });
  expect(await ran(jsonLines(failed(error)), { code })).toMatchObject({ kind: "overflow", atOnce: true });
});

const afterATool = (event: object) => jsonLines([...SAMPLES.claude.step("Building."), event]);
const AT_COST_CAP = CLAUDE.error("error_max_budget_usd", "Reached maximum budget ($0.005)");

it.each([
  ["capped", 1, afterATool(CLAUDE.error("error_max_turns", "Reached maximum number of turns (2)"))],
  ["capped", 1, afterATool(AT_COST_CAP)],
  ["replied", 1, jsonLines([CLAUDE.says("a", CLAIM), AT_COST_CAP])],
  ["capped", 53, jsonLines(SAMPLES.gemini.failed("Reached max session turns for this session."))],
  ["capped", 1, "Error: Reached max turns (1)"],
  ["capped", 1, "Error: Exceeded USD budget (0.001)"],
  ["overflow", 1, "Prompt is too long"],
  ["replied", 0, "Prompt is too long"],
  ["failed", 1, afterATool(CLAUDE.error("error_during_execution", "It broke."))],
])("is %s after exit code %i with %j", async (kind, code, stdout) => {
  expect((await ran(stdout, { code, stderr: "A notice about the model." })).kind).toBe(kind);
});

describe("Claude Code", () => {
  const { init, says, result } = CLAUDE;

  it.each([
    [
      "the first result, and not its remark on a background command",
      [says("a", "Yes"), result("Yes"), init(), says("b", "No"), result("No", 0.02)],
    ],
    [
      "its last words, where results waited for a subagent",
      [says("a", "No"), says("b", "Yes"), result("No", 0.02), result("Yes", 0.02)],
    ],
    ["the second of two sessions", [says("a", "No"), result("No"), init("t"), says("b", "Yes"), result("Yes")]],
  ])("is judged by %s, and all is counted", async (_name, events) => {
    expect(await ran(jsonLines([init(), ...events]))).toMatchObject({ kind: "replied", text: "Yes", costUsd: 0.02 });
  });

  it("counts a reply's output from the end of its stream", async () => {
    const streamed = (event: object) => ({ type: "stream_event", event });
    const start = streamed({ type: "message_start", message: { id: "a" } });
    const end = streamed({ type: "message_delta", usage: { output_tokens: 50 } });
    expect((await ran(jsonLines([init(), start, ...SAMPLES.claude.step("Building."), end]))).tokens).toBe(150);
  });
});

it.each([
  ["claude -p --output-format stream-json --verbose", { maxCost: 1 }, /^$/],
  ["claude -p --output-format json", { maxCost: 1, parallel: 2 }, /the runs under way can go over/],
  ["npx claude -p --output-format json", { maxCost: 1 }, /the runs under way can go over/],
  ["claude -p --output-format stream-json", { maxTokens: 1 }, /output tokens are counted only after each run/],
  ["opencode run --format=json", { maxCost: 1 }, /subagents are counted every 10 seconds.*--title saves it/],
  ["ssh box opencode run --format json --title t", { maxCost: 1 }, /subagents go uncounted, .* opencode\.$/],
  ["pi -p --mode json", { maxCost: 1 }, /^$/],
  ["codex exec --json", { maxTokens: 1 }, /tokens are counted every 10 seconds/],
  ["codex exec --json --ephemeral", { maxTokens: 1 }, /subagents and runs that fail or are cut off go uncounted/],
  ["codex exec --json", { maxCost: 1 }, /^Codex reports no cost, so the loop will end after two runs/],
  ["codex exec --json", { maxCost: 1, maxTokens: 1 }, /^Codex reports no cost, so only --max-tokens holds/],
  ["gemini -o stream-json", { maxTokens: 1 }, /one that is cut off goes uncounted/],
  ["gemini -o stream-json", { maxCost: 1 }, /^Gemini CLI reports no cost/],
  ["claude -p", { maxTokens: 1 }, /only the time budget holds/],
  ["claude -p", {}, /^$/],
])("says at the start what %s cannot count of %j", (command, budget, warning) => {
  expect(budgetWarnings(command, { ...DEFAULTS, ...budget }).join()).toMatch(warning);
});
