import { describe, expect, it } from "vitest";
import { ending, status } from "../support/loops.ts";
import { call } from "../support/replies.ts";
import { CLAIM, PI_LINES, bash, perRun, stage } from "../support/stage.ts";

const settings = { retry: { enabled: false } };
const LIMIT = { status: 429, error: "Slow down", headers: { "retry-after": "10800" } };

const PAID_TOOL = `export default (pi) => pi.registerTool({
  name: "paid", label: "paid", description: "Calls a model of its own", parameters: { type: "object", properties: {} },
  execute: async () => ({ content: [{ type: "text", text: "ok" }], details: {}, usage: {
    input: 1, output: 1, cacheRead: 0, cacheWrite: 0, totalTokens: 2,
    cost: { input: 1, output: 1, cacheRead: 0, cacheWrite: 0, total: 2 },
  } }),
});`;

describe.each(PI_LINES)("limits on the %s Pi", (line) => {
  it("waits for retry-after, and tries now on resume", async () => {
    const { rpc, model } = await stage({ line, settings, script: perRun(LIMIT, CLAIM) });
    const pi = rpc();
    await pi.prompt("/loop job");
    await pi.notice(/Waiting 3h, until .*\d\d:\d\d, .* \/ralph resume tries now/);
    expect(model.requests).toHaveLength(1);
    await pi.prompt("/ralph resume");
    expect(await ending(pi)).toContain("after 1 iteration");
  });

  it("refuses an unknown model, falls back to a known one, and leaves the session and the default as they were", async () => {
    const user = await stage({ line, settings, script: perRun(LIMIT, [bash("touch a"), "One."], CLAIM, "Hello.") });
    const saved = user.agent.read("settings.json");
    const pi = user.rpc();
    await pi.prompt("/loop --escalate typo job");
    await pi.notice('Pi knows no model "typo"');
    await pi.prompt("/loop --fallback other job");
    expect(await ending(pi)).toMatch(/after 2 iterations[^]*\(scripted\/other\)/);
    await pi.prompt("hi");
    await user.model.run(4);
    expect(user.model.runs().map(({ model }) => model)).toEqual(["worker", "other", "other", "worker"]);
    expect(user.agent.read("settings.json")).toBe(saved);
  });

  it("tries a filtered reply again, and tells a limit on tokens from an overflow", async () => {
    const perMinute = { status: 429, error: "Tokens per minute limit exceeded - too many tokens processed." };
    const script = perRun({ finish: "content_filter" }, [bash("touch a"), { finish: "length" }], perMinute);
    const { headless } = await stage({ line, script, settings: { ...settings, compaction: { enabled: false } } });
    const { stderr } = await headless("/loop --max-wait 0 job");
    expect(stderr).toMatch(/tried again: .*content_filter\nIteration 1.*scripted\/worker.*context overflow/);
    expect(stderr).toMatch(/still fails after --max-wait 0\w*: 429.*Tokens per minute/);
  });

  it.runIf(line === "new")("counts what a tool spends, before the next request", async () => {
    const user = await stage({ line, script: () => call("paid", {}), agentFiles: { "extensions/paid.ts": PAID_TOOL } });
    expect((await user.headless("/loop --max-cost 1 job")).stderr).toContain("The cost budget of $1.00 ran out");
    expect(user.model.requests).toHaveLength(1);
    expect((await status(user)).loop.costUsd).toBeCloseTo(2, 1);
  });
});
