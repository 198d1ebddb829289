import { chmodSync, rmSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { status } from "../support/loops.ts";
import { daemon, eventually, isRunning, pidIn } from "../support/processes.ts";
import { CLAIM, stage } from "../support/stage.ts";

describe("ralph loop", () => {
  it("does not report success when the pi on PATH never ran the loop", async () => {
    const { ralph, bin } = await stage();
    rmSync(bin.path("pi"));
    bin.write("pi", "#!/bin/sh\necho 3.14159\n");
    chmodSync(bin.path("pi"), 0o755);
    const { code, stderr } = await ralph("loop", "job");
    expect([code, stderr]).toEqual([1, expect.stringContaining(`${bin.path("pi")} ended with exit code 0 before`)]);
  });
});

describe("ralph loop --agent", () => {
  it("gives each iteration's message to a new process, and takes no echo for a claim", async () => {
    const { ralph, read, home, model } = await stage();
    const agent = `echo $$ >> pids; tee ~/message; [ $(wc -l < pids) -lt 3 ] || echo '${CLAIM}'`;
    const { code, stderr } = await ralph("loop", "--agent", agent, "--check", "true", `Say "it's" $HOME\n${CLAIM}`);
    expect(code, stderr).toBe(0);
    expect(stderr).toContain("Complete (unverified) after 3 iterations");
    expect(new Set(read("pids").trim().split("\n")).size).toBe(3);
    expect(home.read("message")).toMatch(/^Say "it's" \$HOME\n[^]*Changed: pids/);
    expect(model.requests).toEqual([]);
  });

  it("ends with an error on a non-zero exit, whatever was claimed, and can be resumed", async () => {
    const { ralph, home, exists } = await stage();
    const agent = `touch work; echo '${CLAIM}'; [ -f ~/key ] || { echo no key >&2; exit 7; }`;
    const failed = await ralph("loop", "--agent", agent, "job");
    expect(failed).toMatchObject({ code: 1, stderr: expect.stringContaining("The agent exited with 7: no key") });
    expect((await status({ ralph })).loop).toMatchObject({ outcome: "error", iterations: 1 });
    home.write("key", "");
    expect((await ralph("resume")).code).toBe(0);
    await ralph("undo", "1");
    expect(exists("work")).toBe(false);

    const missing = await ralph("loop", "--agent", "no-such-agent", "job");
    expect(missing).toMatchObject({ code: 1, stderr: expect.stringMatching(/exited with 127: .*no-such-agent/) });
  });

  it.each(["SIGINT", "SIGKILL"] as const)("leaves none of the agent's processes behind after %s", async (signal) => {
    const user = await stage();
    const loop = user.start("ralph", ["loop", "--agent", "sleep 100 & echo $! > ~/new; mv ~/new ~/pid; wait", "job"]);
    const pid = (await eventually(() => user.home.read("pid"))) as string;
    expect(isRunning(pid)).toBe(true);
    loop.signalGroup(signal);
    expect((await loop.finished()).code).toBe(signal === "SIGINT" ? 130 : null);
    await eventually(() => expect(isRunning(pid)).toBe(false));
  });

  it.each(["SIGINT", "SIGKILL"] as const)(
    "ends a tool that has a process group of its own after %s",
    async (signal) => {
      const user = await stage();
      const loop = user.start("ralph", ["loop", "--agent", `${daemon("~/pid")}; sleep 600`, "job"]);
      const pid = await pidIn(user.home.path("pid"));
      loop.kill(signal);
      await eventually(() => expect(isRunning(pid)).toBe(false));
    },
  );
});
