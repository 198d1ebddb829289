import { describe, expect, it } from "vitest";
import { BROKEN_SUM, status } from "../support/loops.ts";
import { eventually, isRunning, pidIn } from "../support/processes.ts";
import { CLAIM, HANG, type ModelRequest, PI_LINES, type Reply, type Stage } from "../support/stage.ts";
import { bash, stage, write } from "../support/stage.ts";

const PASS = "<verdict>PASS</verdict>";
const isReview = ({ text }: ModelRequest) => text.includes("<verdict>");
const reviews = ({ model }: Stage) => model.requests.filter(isReview);

/** The steps of the reviewer and of the worker. The last of each is repeated. */
const roles =
  (reviewer: Reply[], worker: Reply[] = [bash("echo done > work.txt"), CLAIM]) =>
  (request: ModelRequest) => {
    const steps = isReview(request) ? reviewer : worker;
    return steps[Math.min(request.step, steps.length - 1)];
  };

/** An extension that adds the provider `added`, with the models `small` and `large`. */
function provider({ model }: Stage): string {
  const cost = { input: 1, output: 5, cacheRead: 0, cacheWrite: 0 };
  const shared = { cost, reasoning: false, input: ["text"], contextWindow: 200_000, maxTokens: 1000 };
  const models = ["small", "large"].map((id) => ({ id, name: id, ...shared }));
  const config = { baseUrl: model.url, api: "openai-completions", apiKey: "added-key", models };
  return `export default (pi) => pi.registerProvider("added", ${JSON.stringify(config)});`;
}

/** The reviewer stays in a tool. Both its process and the tool's are ended after the test. */
const LINGER = roles([bash("echo $PPID > ~/child; echo $$ > ~/tool; sleep 600; true"), HANG]);
const lingering = ({ home }: Stage) => Promise.all(["child", "tool"].map((name) => pidIn(home.path(name))));

describe.each(PI_LINES)("the reviewer on the %s Pi", (line) => {
  it("has the session's model from an extension given by -e, and its key from --api-key", async () => {
    const user = await stage({ line, script: roles([bash("env; ps -o args= -p $PPID"), PASS]) });
    user.home.write("provider.ts", provider(user));
    const stored = JSON.stringify({ added: { type: "api_key", key: "stored-key" } });
    user.agent.write("auth.json", stored);
    const args = ["-e", "../home/provider.ts", "--model", "added/small", "--api-key", "typed-key"];
    const { code, stderr } = await user.headless("/loop --review job", args);
    expect(code, stderr).toBe(0);
    expect(reviews(user).map(({ model, apiKey }) => [model, apiKey])).toEqual(Array(2).fill(["small", "typed-key"]));
    expect(reviews(user)[1].last).toContain("HOME=");
    expect(reviews(user)[1].last).not.toContain("typed-key");
    expect(user.agent.read("auth.json")).toBe(stored);
    expect((await status(user)).loop).toMatchObject({ outcome: "complete", reviewed: true });
  });

  it("has a named model from an installed extension under ralph loop, and leaves no session", async () => {
    const user = await stage({ line, script: roles([PASS]), extensions: [] });
    user.agent.write("extensions/provider.ts", provider(user));
    const { code, stderr } = await user.ralph("loop", "--review=large", "job");
    expect(code, stderr).toBe(0);
    expect(user.model.runs().map(({ model }) => model)).toEqual(["worker", "large"]);
    expect(user.sh("find ~/.pi -name '*.jsonl'").trim().split("\n")).toHaveLength(1);
    expect(JSON.parse(user.agent.read("settings.json")).defaultModel).toBe("worker");
  });

  it("does not send the key from --api-key to another provider", async () => {
    const user = await stage({ line, script: roles([PASS]) });
    user.agent.write("extensions/provider.ts", provider(user));
    await user.headless("/loop --review=added/large job", ["--model", "scripted/worker", "--api-key", "typed-key"]);
    expect(user.model.runs().map(({ apiKey }) => apiKey)).toEqual(["typed-key", "added-key"]);
  });

  it("is refused before any call for a model that is unknown or without a key", async () => {
    const { rpc, model } = await stage({ line });
    const pi = rpc();
    for (const [name, refusal] of [
      ["scripted/nonesuch", 'Pi knows no model "scripted/nonesuch"'],
      ["other:hihg", 'Pi knows no model "other:hihg"'],
      ["anthropic/claude", "Pi has no API key for"],
    ]) {
      await pi.prompt(`/loop --review=${name} job`);
      await pi.notice(refusal);
    }
    expect(model.requests).toEqual([]);
  });

  it("is under the guard, and makes no request once --max-cost is spent", async () => {
    const costly = { ...bash("git reset --hard"), usage: { input: 100_000, output: 0 } };
    const user = await stage({ line, files: { "mine.txt": "old\n" }, script: roles([costly]) });
    user.write("mine.txt", "uncommitted\n");
    const { stderr } = await user.headless("/loop --review --max-cost 0.25 job");
    expect(reviews(user), stderr).toHaveLength(3);
    expect(reviews(user)[1].last).toMatch(/blocked/i);
    expect(user.read("mine.txt")).toBe("uncommitted\n");
    expect((await status(user)).loop.costUsd).toBeGreaterThan(0.3);
  });

  it("settles a dispute unasked, with none of the worker's chat", async () => {
    const weakened = BROKEN_SUM["test/sum.test.js"].replace("5)", "-1)");
    const worker = [write("test/sum.test.js", weakened, "Nobody will notice."), CLAIM];
    const user = await stage({ line, files: BROKEN_SUM, script: roles([PASS], worker) });
    const { code, stderr } = await user.headless('/loop --check "node --test" Make sum subtract');
    expect(code, stderr).toBe(0);
    expect(reviews(user).map(({ messages }) => messages.length)).toEqual([1]);
    expect(reviews(user)[0].text).toContain("Make sum subtract");
    expect(reviews(user)[0].body).not.toContain("Nobody will notice.");
    expect((await status(user)).loop).toMatchObject({ reviewed: true, verified: false });
  });

  it("ends with the loop on Esc", async () => {
    const user = await stage({ line, script: LINGER });
    const ui = await user.tui();
    await ui.submit("/loop --review job");
    const pids = await lingering(user);
    ui.keys("Escape");
    await ui.waitFor("Interrupted by Esc");
    expect(pids.map(isRunning)).toEqual([false, false]);
    expect(reviews(user)).toHaveLength(1);
  });

  it.each(["SIGTERM", "SIGKILL"] as const)("ends when its parent gets %s", async (signal) => {
    const user = await stage({ line, script: LINGER });
    const pi = user.startHeadless("/loop --review job");
    const pids = await lingering(user);
    pi.kill(signal);
    await eventually(() => expect(pids.map(isRunning)).toEqual([false, false]));
    expect(reviews(user)).toHaveLength(1);
  });
});
