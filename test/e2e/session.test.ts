import { describe, expect, it } from "vitest";
import { ending, status } from "../support/loops.ts";
import { CLAIM, HANG, PI_LINES, bash, gate, perRun, stage } from "../support/stage.ts";

const SLEEPER = bash("touch work.txt; echo $$ > pid; echo asleep; exec sleep 600");
const SLEEPER_STATE = "kill -0 $(cat pid) 2>/dev/null && echo alive || echo gone";
const untilAsleep = (pi) =>
  pi.until(() =>
    pi.ofType("tool_execution_update").some((event) => JSON.stringify(event.partialResult).includes("asleep")),
  );
const otherExtension = (body: string) => ({ "extensions/other.ts": `export default function (pi) { ${body} }` });

describe.each(PI_LINES)("the session around a loop on the %s Pi", (line) => {
  it("stops on an abort during a tool, and keeps that iteration's work", async () => {
    const { rpc, model, sh, ralph } = await stage({ line, script: perRun(SLEEPER, CLAIM) });
    const pi = rpc();
    await pi.prompt("/loop job");
    await untilAsleep(pi);
    await pi.send({ type: "abort" });
    expect(await ending(pi)).toMatch(/Stopped after 1 iteration[^]*interrupted/);
    expect([pi.status(), model.requests.length, sh(SLEEPER_STATE)]).toEqual(["", 1, "gone\n"]);
    expect((await ralph("diff")).stdout).toContain("work.txt");
    await pi.prompt("/loop job");
    expect(await ending(pi, 2)).toContain("Complete");
  });

  it("stops on an abort during Pi's own back-off", async () => {
    const settings = { retry: { baseDelayMs: 50_000 } };
    const { rpc, model } = await stage({ line, settings, script: () => ({ status: 429 }) });
    const pi = rpc();
    await pi.prompt("/loop job");
    await pi.until(() => pi.ofType("auto_retry_start").length);
    await pi.send({ type: "abort" });
    expect(await ending(pi)).toContain("Stopped after 0 iterations");
    expect(model.requests).toHaveLength(1);
  });

  it("ends with its session, and leaves nothing behind in the next", async () => {
    const user = await stage({ line, script: perRun(SLEEPER, CLAIM) });
    const pi = user.rpc();
    await pi.prompt("/loop old job");
    await untilAsleep(pi);
    await pi.send({ type: "new_session" });
    expect((await status(user)).loop).toMatchObject({ running: false, outcome: "stopped" });
    expect([pi.status(), user.sh(SLEEPER_STATE)]).toEqual(["", "gone\n"]);
    await pi.prompt("/loop new job");
    await pi.notice("Complete");
    expect(user.model.requests.map(({ text }) => text)).toEqual(["old job", "new job"]);
    expect(pi.ofType("extension_error")).toEqual([]);
  });

  it.each([
    ["SIGINT", 130],
    ["SIGTERM", 143],
  ] as const)("ends a headless loop in good order on %s", async (signal, code) => {
    const user = await stage({ line, script: perRun("One.", HANG) });
    const pi = user.startHeadless("/loop job");
    await user.model.run(2);
    pi.kill(signal);
    expect((await pi.finished()).code).toBe(code);
    expect((await status(user)).loop).toMatchObject({ running: false, outcome: "stopped", iterations: 1 });
  });

  it("ends when Pi is closed, and no other session in the folder takes it up", async () => {
    const user = await stage({ line, script: perRun(HANG, "Hello.") });
    const pi = user.rpc();
    await pi.prompt("/loop job");
    await user.model.run(1);
    await user.headless("a question");
    await pi.quit();
    await user.headless("another question", ["--continue"]);
    expect(user.model.requests.map(({ last }) => last)).toEqual(["job", "a question", "another question"]);
    expect((await status(user)).loop).toMatchObject({ running: false, reason: "Pi was closed." });
  });

  it.each(["steer", "followUp"])("delivers a %s, and keeps it for every later iteration", async (streamingBehavior) => {
    const held = gate<string>();
    const { rpc, model } = await stage({ line, script: perRun(held, "Done.") });
    const pi = rpc();
    await pi.prompt("/loop --max 3 job");
    await model.run(1);
    await pi.prompt("use tabs", { streamingBehavior });
    held.open("One.");
    expect(await ending(pi)).toContain("Finished after 3 iterations");
    const noted = "job\n\n---\n\n## Notes from the user\n\n- use tabs";
    expect(model.requests.map(({ text }) => text)).toEqual(["job", "job\nOne.\nuse tabs", noted, noted]);
  });

  it("loses no follow-up that is queued behind a failing request", async () => {
    const held = gate<object>();
    const { rpc, model } = await stage({
      line,
      script: perRun(held, "Done."),
      settings: { retry: { enabled: false } },
    });
    const pi = rpc();
    await pi.prompt("/loop --max 2 job");
    await model.run(1);
    await pi.send({ type: "follow_up", message: "use tabs" });
    held.open({ status: 503 });
    const summary = await ending(pi);
    // Only the new line runs a follow-up after an error.
    if (line === "new") return expect(model.requests.at(-1)!.text).toContain("- use tabs");
    expect(summary).toContain("Messages are still queued");
    expect((await pi.send({ type: "get_state" })).data.pendingMessageCount).toBe(1);
    await pi.prompt("/loop job");
    await pi.notice("Messages are still queued. Send or clear them first.");
    expect(model.requests).toHaveLength(1);
  });

  it("gives way to a run that the user starts between iterations", async () => {
    const { rpc, model, write } = await stage({ line, script: perRun(bash("touch started"), "An answer.") });
    const pi = rpc();
    await pi.prompt("/loop --check 'test ! -e started || until test -e go; do sleep 0.05; done' job");
    await pi.until(() => pi.ofType("agent_end").length && pi.status() === "loop 1/10 checking");
    await pi.prompt("a question");
    await model.run(2);
    write("go", "");
    expect(await ending(pi)).toContain("You started a run of your own");
    const { messages } = (await pi.send({ type: "get_messages" })).data;
    expect(JSON.stringify(messages)).toContain("a question");
    expect(model.runs()).toHaveLength(2);
  });

  it("leaves a steered, aborted or killed iteration out of the next loop's context", async () => {
    const held = gate<string>();
    const look = [bash("echo seen"), HANG];
    const { rpc, model } = await stage({ line, script: perRun(held, "Noted.", look, look, "Done.") });
    const pi = rpc();
    await pi.prompt("/loop --max 1 first job");
    await model.run(1);
    await pi.prompt("use tabs", { streamingBehavior: "steer" });
    held.open("One.");
    await ending(pi);
    await pi.prompt("/loop --max 1 job");
    await model.request(4);
    await pi.send({ type: "abort" });
    await ending(pi, 2);
    await pi.prompt("/loop resume");
    await model.request(6);
    pi.kill("SIGKILL");
    await pi.finished();
    const reopened = rpc(["--continue"]);
    await reopened.prompt("/loop resume");
    await ending(reopened);
    expect(
      model
        .runs()
        .slice(2)
        .map(({ text }) => text),
    ).toEqual(["job", "job", "job"]);
  });

  it("stops for /compact during a run, starts nothing while it lasts, and keeps its summary", async () => {
    const summary = gate<string>();
    const work = perRun("Hello.", [bash("touch a", CLAIM), HANG], "Done.");
    const isSummary = ({ system }) => /summar/i.test(system);
    const { rpc, model } = await stage({
      line,
      settings: { compaction: { keepRecentTokens: 1 } },
      script: (request) => (isSummary(request) ? summary : work(request)),
    });
    const pi = rpc();
    await pi.prompt("a question");
    await pi.until(() => pi.ofType(line === "new" ? "agent_settled" : "agent_end").length);
    await pi.prompt("/loop --max 2 job");
    await model.request(3);
    const compacted = pi.send({ type: "compact" });
    await model.request(isSummary);
    // The new line's run has not settled until the compaction has.
    if (line === "old") {
      await ending(pi);
      await pi.prompt("/loop resume");
      await pi.notice("Pi is busy");
    }
    summary.open("The gist.");
    await compacted;
    expect(await ending(pi)).toContain("Stopped after 1 iteration");
    await pi.prompt("/loop resume");
    await ending(pi, 2);
    expect(model.requests.at(-1)!.text).toMatch(/The gist\.[^]*job$/);
  });

  it("can still be stopped while a resume waits for the user's own run", async () => {
    const held = gate<string>();
    const { rpc, model, ralph } = await stage({ line, script: perRun(held, HANG) });
    const pi = rpc();
    await pi.prompt("/loop job");
    await model.run(1);
    await pi.prompt("/loop pause");
    held.open("One.");
    await pi.notice("Paused.");
    await pi.prompt("a question");
    await model.run(2);
    await pi.prompt("/loop resume");
    // From another process, whose start leaves the loop time to see that the pause is over.
    await ralph("stop");
    expect(await ending(pi)).toContain("Stopped on request");
    expect((await pi.send({ type: "get_state" })).data.isStreaming).toBe(true);
  });

  it("follows a change of model, and warns when the new one has no price", async () => {
    const held = gate<string>();
    const { rpc, model, agent } = await stage({ line, script: perRun(held, "Done.") });
    const models = JSON.parse(agent.read("models.json"));
    delete models.providers.scripted.models[1].cost;
    agent.write("models.json", JSON.stringify(models));
    const pi = rpc();
    await pi.prompt("/loop --max 2 --max-cost 5 job");
    await model.run(1);
    await pi.send({ type: "set_model", provider: "scripted", modelId: "other" });
    held.open("One.");
    expect(await ending(pi)).toContain("other has no price");
    expect(model.requests.map((request) => request.model)).toEqual(["worker", "other"]);
  });

  it.each([
    ["a run", HANG, "agent_start"],
    ["a back-off", { status: 429 }, "auto_retry_start"],
  ])("refuses to start while Pi is busy with %s", async (_what, reply, event) => {
    const { rpc, model } = await stage({ line, settings: { retry: { baseDelayMs: 50_000 } }, script: () => reply });
    const pi = rpc();
    await pi.prompt("a question");
    await model.run(1);
    await pi.until(() => pi.ofType(event).length);
    await pi.prompt("/loop job");
    await pi.notice("Pi is busy");
    expect(model.requests).toHaveLength(1);
  });

  it("says so when another extension swallows the prompt", async () => {
    const agentFiles = otherExtension(
      'pi.on("input", ({ text }) => (text === "job" ? { action: "handled" } : undefined));',
    );
    const { rpc, model } = await stage({ line, agentFiles });
    const pi = rpc();
    await pi.prompt("/loop job");
    expect(await ending(pi)).toMatch(/Error after 0 iterations[^]*swallowed the prompt/);
    expect([pi.status(), model.requests]).toEqual(["", []]);
    await pi.prompt("/loop --max 1 other job");
    expect(await ending(pi, 2)).toContain("Finished");
  });

  it("says so when another extension cancels the reset", async () => {
    const agentFiles = otherExtension('pi.on("session_before_tree", () => ({ cancel: true }));');
    const { rpc, model } = await stage({ line, agentFiles });
    const pi = rpc();
    await pi.prompt("/loop job");
    expect(await ending(pi)).toMatch(/Error after 1 iteration[^]*Could not reset the context: another extension/);
    expect([pi.status(), model.requests.length]).toEqual(["", 1]);
  });

  it("loses no iteration to another extension's slow handlers", async () => {
    const events = '["input", "before_agent_start", "message_end", "agent_end"]';
    const agentFiles = otherExtension(
      `for (const e of ${events}) pi.on(e, () => new Promise((r) => setTimeout(r, 100)));`,
    );
    const { headless, model } = await stage({ line, agentFiles, script: perRun("One.", "Two.", CLAIM) });
    expect((await headless("/loop job")).stderr).toMatch(/One\.\n.*Two\.\n.*\n\? Complete/);
    expect(model.requests.map(({ text }) => text)).toEqual(["job", "job", "job"]);
  });
});
