import { describe, expect, it } from "vitest";
import { ending } from "../support/loops.ts";
import { eventually, isRunning, pidIn } from "../support/processes.ts";
import { CLAIM, HANG, PI_LINES, bash, gate, perRun, stage } from "../support/stage.ts";
import { EXTENSION } from "../support/hosts.ts";

const server = (name: string) => `sleep 600 >/dev/null 2>&1 & echo $! > ~/${name}`;

describe.each(PI_LINES)("servers started through the shell of the %s Pi", (line) => {
  it("ends the agent's, but not one from the user's own command or from a chat in a pause", async () => {
    const held = gate<string>();
    const script = perRun([bash(server("agents")), held], [bash(server("chats")), "Started."], CLAIM);
    const { rpc, home, write, model } = await stage({ line, script });
    const pi = rpc();
    await pi.prompt("/loop --check true job");
    await model.request(2);
    await pi.send({ type: "bash", command: server("users") });
    write(".ralph/PAUSE", "");
    held.open("Did.");
    await pi.notice("Paused");
    await pi.prompt("start a server");
    await pi.until(() => pi.ofType("agent_end").length === 2);
    await pi.prompt("/loop resume");
    const summary = await ending(pi);
    expect(summary).toContain("Ended what the agent left running: sleep 600.");
    expect(summary).not.toContain("still running");
    const pids = await Promise.all(["agents", "users", "chats"].map((name) => pidIn(home.path(name))));
    expect(pids.map(isRunning)).toEqual([false, true, true]);
    expect(JSON.stringify([model.requests, pi.ofType("message_end")])).not.toContain("RALPH_MARK");
  });

  it("ends them, and the tool that is running, after kill -9", async () => {
    const script = perRun([bash(server("first")), bash("echo $$ > ~/tool; sleep 600; true"), HANG]);
    const { startHeadless, home } = await stage({ line, script });
    const pi = startHeadless("/loop job");
    const pids = [await pidIn(home.path("first")), await pidIn(home.path("tool"))];
    pi.kill("SIGKILL");
    await eventually(() => expect(pids.map(isRunning)).toEqual([false, false]));
  });

  it("lets a later extension see the command as written, and change it", async () => {
    const user = await stage({ line, extensions: [], script: perRun([bash("original"), CLAIM]) });
    const change = `if (input.command === "original") input.command = ${JSON.stringify(server("pid"))};`;
    user.home.write("later.ts", `export default (pi) => pi.on("tool_call", ({ input }) => { ${change} });`);
    const { stderr } = await user.headless("/loop --max 1 job", ["-e", EXTENSION, "-e", user.home.path("later.ts")]);
    expect(stderr).toContain("Ended what the agent left running");
    expect(isRunning(await pidIn(user.home.path("pid")))).toBe(false);
  });
});
