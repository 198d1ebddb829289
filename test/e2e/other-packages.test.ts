// The loop beside extensions that start subagents, keep servers, and ask before a tool runs.
import { describe, expect, it } from "vitest";
import { ending } from "../support/loops.ts";
import { isRunning, pidIn } from "../support/processes.ts";
import { CLAIM, PI_LINES, bash, call, perRun, stage } from "../support/stage.ts";

/** `subagent` works in the background, and wakes the session when it has ended. `lookup` has a server, as for MCP. */
const STARTS_PROCESSES = `
import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
function tool(name, start) {
  const execute = async (_id, _input, _signal, _onUpdate, { cwd }) => {
    writeFileSync(process.env.HOME + "/" + name, start(cwd).pid + "\\n");
    return { content: [{ type: "text", text: "Started." }], details: {} };
  };
  return { name, label: name, description: name, parameters: { type: "object", properties: {} }, execute };
}
export default (pi) => {
  const wake = () => pi.sendMessage({ customType: "ended", content: "WAKE UP", display: true }, { triggerTurn: true });
  pi.registerTool(tool("subagent", (cwd) => spawn("sleep", ["600"], { cwd, detached: true, stdio: "ignore" }).on("exit", wake)));
  pi.registerTool(tool("lookup", () => spawn("cat")));
};`;

const ASKS_FIRST = `export default (pi) => pi.on("tool_call", async ({ input }, ctx) => {
  if (!input.command?.startsWith("touch risky")) return;
  if (!ctx.hasUI || (await ctx.ui.select("Allow?", ["Yes", "No"])) !== "Yes") return { block: true, reason: "Not allowed." };
});`;

const results = (model) => model.requests.filter(({ step }) => step > 0).map(({ last }) => last);

describe.each(PI_LINES)("beside other extensions on the %s Pi", (line) => {
  it("ends a background subagent with the run, says so to the agent first, and is not woken by it", async () => {
    const user = await stage({
      line,
      agentFiles: { "extensions/processes.ts": STARTS_PROCESSES },
      script: perRun([call("lookup", {}), call("subagent", {}), "Waiting."], [bash("touch a"), CLAIM]),
    });
    const pi = user.rpc();
    await pi.prompt('/loop --check "test -e a" job');
    const summary = await ending(pi);
    expect(summary).toContain("after 2 iterations");
    expect(summary).toContain("Ended what the agent left running: sleep 600.");
    expect(summary).toContain("The guard does not see what a subagent does");
    expect(results(user.model).slice(0, 2)).toEqual(["Started.", expect.stringContaining("wait for it in this turn")]);
    expect(user.model.requests.filter(({ text }) => text.includes("WAKE UP"))).toEqual([]);
    expect(isRunning(await pidIn(user.home.path("subagent")))).toBe(false);
    expect(isRunning(await pidIn(user.home.path("lookup")))).toBe(true);
  });

  it("lets one of them wake the session once a loop has ended", async () => {
    const user = await stage({
      line,
      agentFiles: { "extensions/processes.ts": STARTS_PROCESSES },
      script: perRun([CLAIM], [call("subagent", {}), "Waiting."], ["Awake."]),
    });
    const pi = user.rpc();
    await pi.prompt("/loop --max 1 job");
    await ending(pi);
    await pi.prompt("Start a subagent.");
    await pi.until(() => pi.ofType("agent_end")[1]);
    process.kill(await pidIn(user.home.path("subagent")));
    const woken = await pi.until(() => pi.ofType("agent_end")[2]);
    expect(JSON.stringify(woken.messages)).toContain("Awake.");
  });

  it("closes a question that nobody answers, so that the timeout holds, and only during a run", async () => {
    const user = await stage({
      line,
      agentFiles: { "extensions/asks.ts": ASKS_FIRST },
      script: perRun([bash("touch risky")]),
    });
    const pi = user.rpc();
    await pi.prompt("/loop --timeout 3s job");
    expect((await pi.dialog("select")).timeout).toBe(600_000);
    await pi.prompt("/loop");
    expect(await ending(pi)).toContain("timed out");
    const asked = pi.ui("select").length;
    expect(user.exists("risky")).toBe(false);
    await pi.prompt("Do it now.");
    expect((await pi.dialog("select", asked + 1)).timeout).toBeUndefined();
  });

  it("has their blocks in a worktree too, and ends their subagents there", async () => {
    const user = await stage({
      line,
      agentFiles: { "extensions/asks.ts": ASKS_FIRST, "extensions/processes.ts": STARTS_PROCESSES },
      script: perRun([bash("touch risky"), call("subagent", {}), bash("touch a"), CLAIM]),
    });
    const { code, stderr } = await user.headless('/loop --worktree --check "test -e a -a ! -e risky" job');
    expect(code, stderr).toBe(0);
    expect(results(user.model).slice(0, 2)).toEqual(["Not allowed.", expect.stringContaining("wait for it")]);
    expect(isRunning(await pidIn(user.home.path("subagent")))).toBe(false);
  });
});
