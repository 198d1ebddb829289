import { describe, expect, it } from "vitest";
import { CLAIM, HANG, bash, inProcess, perRun } from "../../support/in-process.ts";
import { daemon, eventually, isRunning, pidIn } from "../../support/processes.ts";

const hooks = (name: string, command: string) => ({
  ".ralph/config.toml": `[hooks]\n${name} = ${JSON.stringify(command)}\n`,
});

describe("what a loop starts", () => {
  it("ends the agent's daemon before the checks run, and says so", async () => {
    const { loop } = inProcess({ script: perRun([bash(daemon("pid")), CLAIM]) });
    const { code, stderr } = await loop(`--max 1 --until 'test -s pid && ! ps -o stat= -p $(cat pid) | grep -v Z' go`);
    expect([code, stderr]).toEqual([0, expect.stringContaining("Ended what the agent left running: sleep 600.")]);
  });

  it("keeps a server of ralph_start's and a check's daemon, and names both at the end", async () => {
    const files = {
      ...hooks("ralph_start", "sleep 601 >/dev/null 2>&1 & echo $! > ~/server"),
      "check.sh": `test -e ~/daemon || ${daemon("~/daemon")}`,
    };
    const { loop, home } = inProcess({ files, script: () => CLAIM });
    const { stderr } = await loop("--check 'sh check.sh' go");
    const pids = [await pidIn(home.path("daemon")), await pidIn(home.path("server"))];
    expect(pids.map(isRunning)).toEqual([true, true]);
    expect(stderr).toContain(`still running (to end: kill ${pids.toSorted((a, b) => a - b).join(" ")}): sleep 60`);
  });

  it("ends the daemon of a check that is cut short", async () => {
    const { start, home } = inProcess({ files: { "check.sh": `${daemon("~/pid")}; sleep 600` } });
    const loop = start("loop", "--check 'sh check.sh' go");
    const pid = await pidIn(home.path("pid"));
    expect((await loop.stop()).stderr).not.toContain("still running");
    expect(isRunning(pid)).toBe(false);
  });

  it("leaves nothing after kill -9", async () => {
    const files = hooks("ralph_start", daemon("~/server"));
    const { spawn, home } = inProcess({ files, script: perRun([bash(daemon("~/agents")), HANG]) });
    const loop = spawn("loop", "go");
    const pids = [await pidIn(home.path("server")), await pidIn(home.path("agents"))];
    loop.kill("SIGKILL");
    await eventually(() => expect(pids.map(isRunning)).toEqual([false, false]));
  });

  it.each([
    ["pre-commit", "1\n", " M a\nA  mine\n?? b\n"],
    ["post-commit", "2\n", "A  mine\n"],
  ])("ends a commit that kill -9 meets in %s, and a resume finds the index sound", async (hook, commits, status) => {
    const user = inProcess({ files: { a: "1" }, script: perRun([bash("echo 2 > a; echo 2 > b"), "Did."], HANG) });
    user.write(`.git/hooks/${hook}`, "#!/bin/sh\ntrap '' TERM; echo $$ > ~/hook; sleep 600\n");
    user.sh(`chmod +x .git/hooks/${hook}`);
    const loop = user.spawn("loop", "--check true --commit go");
    const pid = await pidIn(user.home.path("hook"));
    loop.kill("SIGKILL");
    await eventually(() => expect(isRunning(pid)).toBe(false));
    user.sh(`rm .git/hooks/${hook}; touch mine; git add mine`);
    user.start("resume");
    await user.model.request(3);
    expect([user.sh("git rev-list --count HEAD"), user.sh("git status --porcelain")]).toEqual([commits, status]);
  });
});
