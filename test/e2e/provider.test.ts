import { describe, expect, it } from "vitest";
import { QUICK_RETRIES, ending, status } from "../support/loops.ts";
import { CLAIM, HANG, PI_LINES, type Reply, bash, stage } from "../support/stage.ts";

const RATE_LIMIT = { status: 429, error: "Rate limit reached" };
const OVERFLOW = { status: 400, error: "This model's maximum context length is 200000 tokens." };
const NO_RETRIES = { retry: { enabled: false } };

/** These replies, one for each request, and then "Done." */
const inTurn =
  (...replies: Reply[]) =>
  ({ n }) =>
    replies[n - 1] ?? "Done.";
const isSummary = ({ tools }) => tools.length === 0;

describe.each(PI_LINES)("provider trouble on the %s Pi", (line) => {
  it("keeps Pi's own retries inside their iteration", async () => {
    const script = inTurn(RATE_LIMIT, RATE_LIMIT, "One.", bash("true"), { status: 500 }, "Two.", CLAIM);
    const { headless, model } = await stage({ line, script, settings: { retry: { baseDelayMs: 100 } } });
    const { code, stderr } = await headless("/loop job");
    expect(code, stderr).toBe(0);
    expect(stderr).toMatch(/Iteration 1\/10.*One\.\nIteration 2\/10.*Two\.\nIteration 3\/10.*\n\? Complete/);
    expect(model.requests).toHaveLength(7);
    expect(model.requests[6].body).toBe(model.requests[0].body);
  });

  it("waits out an outage that outlasts them, for no iteration and no strike", async () => {
    const script = inTurn(...Array(4).fill(RATE_LIMIT), CLAIM);
    const user = await stage({ line, script, settings: QUICK_RETRIES });
    const { code, stderr } = await user.headless("/loop --max 1 --promise COMPLETE job");
    expect(code, stderr).toBe(0);
    expect(stderr).toContain("Waiting 5s for the provider: 429");
    expect(new Set(user.model.requests.map(({ body }) => body)).size).toBe(1);
    expect(await status(user)).toMatchObject({ strikes: 0, loop: { iterations: 1, modelCalls: 1 } });
  });

  it("shows a wait, ends it on /loop, and gives up after --max-wait", async () => {
    const { rpc, model } = await stage({ line, script: () => ({ status: 503 }), settings: NO_RETRIES });
    const pi = rpc();
    await pi.prompt("/loop job");
    await pi.until(() => pi.status() === "loop 1/10 waiting");
    await pi.prompt("/loop");
    expect(await ending(pi)).toContain("Stopped after 0 iterations");
    const sent = model.requests.length;
    await pi.prompt("/loop --max-wait 50ms job");
    expect(await ending(pi, 2)).toMatch(/Error after 0 iterations[^]*still fails after --max-wait 50ms: 503/);
    expect(model.requests).toHaveLength(sent + 2);
  });

  it.each([
    ["a bad key", { status: 401, error: "Incorrect API key provided" }],
    ["an empty account", { status: 429, error: "You exceeded your current quota, please check your plan" }],
  ])("ends at once on %s", async (_, failure) => {
    const { headless, model } = await stage({ line, script: inTurn("One.", failure), settings: NO_RETRIES });
    const { code, stderr } = await headless("/loop job");
    expect(code).toBe(1);
    expect(stderr).toContain("Error after 1 iteration");
    expect(stderr).toContain(failure.error);
    expect(model.requests).toHaveLength(2);
  });

  it("never reads a provider's error from prose or a tool's output", async () => {
    const script = inTurn(bash("echo '429 rate limit exceeded'; touch a"), "Error 429: rate limit exceeded.", CLAIM);
    const { headless } = await stage({ line, script });
    const { stderr } = await headless("/loop job");
    expect(stderr).toContain("Complete (unverified) after 2 iterations");
    expect(stderr).not.toContain("Waiting");
  });

  it("times out a model that never answers, and a command that never returns", async () => {
    const script = inTurn(HANG, bash("echo $$ > pid; exec sleep 600"), CLAIM);
    const { headless, sh, model } = await stage({ line, script });
    const { code, stderr } = await headless("/loop --timeout 5s --promise COMPLETE job");
    expect(code, stderr).toBe(0);
    expect(stderr).toMatch(/Iteration 1\/10.*strike 1: the iteration timed out.*\nIteration 2\/10.*strike 2/);
    expect(model.requests[2].text).toContain("never wait on a command that does not end");
    expect(sh("kill -0 $(cat pid) 2>/dev/null || echo gone")).toBe("gone\n");
  });

  it("lets Pi recover from an overflow within the iteration", async () => {
    const replies = [bash("seq 20000"), bash("seq 20000"), bash("seq 20000"), OVERFLOW, "Recovered.", CLAIM];
    const script = (request) => (isSummary(request) ? "A summary." : replies.shift()!);
    const { headless, model } = await stage({ line, script, settings: { compaction: { keepRecentTokens: 100 } } });
    const { code, stderr } = await headless("/loop job");
    expect(code, stderr).toBe(0);
    expect(stderr).toMatch(/Iteration 1\/10.*Recovered\.\nIteration 2\/10.*\n\? Complete/);
    expect(model.requests.some(isSummary)).toBe(true);
    expect(model.requests.at(-1)!.body).toBe(model.requests[0].body);
  });

  it("ends only the iteration when Pi cannot recover, but the loop when the first request is too big", async () => {
    let opened = 0;
    const script = (request) => {
      if (isSummary(request)) return "A summary.";
      return request.text === "job" ? [bash("ls"), CLAIM][opened++] : OVERFLOW;
    };
    const { headless } = await stage({ line, script });
    expect((await headless("/loop job")).stderr).toMatch(
      /Iteration 1\/10.*context overflow\nIteration 2.*\n\? Complete/,
    );
    const { code, stderr } = await headless("/loop a huge job");
    expect(code).toBe(1);
    expect(stderr).toContain("The first request is already too big");
  });

  it("pays for no summary of an iteration that is over", async () => {
    // Nearly full, and then over the window, which Pi takes for an overflow even though the model replied.
    const script = ({ n }) => ({ text: "Done.", usage: { input: n === 1 ? 195_000 : 250_000 } });
    const { headless, model } = await stage({ line, script, settings: { compaction: { keepRecentTokens: 1 } } });
    expect((await headless("/loop --max 3 job")).code).toBe(0);
    expect(model.requests.map(({ text }) => text)).toEqual(["job", "job", "job"]);
  });

  it("refuses to start without a key", async () => {
    const { rpc, exists } = await stage({ line, apiKey: false });
    const pi = rpc();
    await pi.prompt("/loop job");
    await pi.notice("Pi has no model with an API key");
    expect(pi.status()).toBe("");
    expect(exists(".ralph")).toBe(false);
  });
});
