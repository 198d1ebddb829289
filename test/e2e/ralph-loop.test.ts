import { chmodSync, rmSync } from "node:fs";
import { describe, expect, it, vi } from "vitest";
import { status } from "../support/loops.ts";
import { CLAIM, EXTENSION, HANG, PI_LINES, bash, perRun, stage } from "../support/stage.ts";
import { WAIT_MS } from "../support/waiting.ts";

/** For what a process does after the one that the test started has gone. */
const eventually = (check: () => unknown) => vi.waitFor(check, { timeout: WAIT_MS, interval: 100 });
const isRunning = ({ sh }, pid: string) => /^[^Z]/.test(sh(`ps -o stat= -p ${pid.trim()} || true`).trim());

describe.each(PI_LINES)("ralph loop with the %s Pi on PATH", (line) => {
  it.each([
    ["lacks the extension", {}],
    ["has the extension too", { extensions: [EXTENSION] }],
  ])("runs one guarded loop in a Pi that %s", async (_name, settings) => {
    const prompt = '-x "it\'s" $HOME `ls`  @a\n/second line';
    const script = perRun([bash("git reset --hard"), bash("env | grep -c ^RALPH_"), "One."], "Two.");
    const { ralph, model, headless } = await stage({ line, script, settings, extensions: [] });
    const { code, stdout, stderr } = await ralph("loop", "--max=2", "--model", "other", "--", prompt);
    expect(code, stderr).toBe(0);
    expect(stdout).toBe("Two.\n");
    expect(stderr.match(/^(Loop started|The guard blocked|Iteration \d|✓ Finished)/gm)).toEqual([
      "Loop started",
      "The guard blocked",
      "Iteration 1",
      "Iteration 2",
      "✓ Finished",
    ]);
    expect(stderr).toMatch(/^ {2}ralph log/m);
    expect(model.runs().map(({ text, model }) => [text, model])).toEqual(Array(2).fill([prompt, "other"]));
    expect(model.requests[2].last).toMatch(/^0\n/);
    expect((await headless("/ralph log")).stderr.includes("Finished after 2")).toBe("extensions" in settings);
  });

  it("exits with the code of each ending", async () => {
    const replies = { claim: CLAIM, block: "Which port?\n<promise>BLOCKED</promise>", fail: { status: 401 } };
    const { ralph, run } = await stage({ line, script: ({ text }) => replies[text.split("\n")[0]] ?? "Hm." });
    const expectExit = async (running, code, text) =>
      expect(await running).toMatchObject({ code, stderr: expect.stringContaining(text) });
    await expectExit(ralph("loop", "--check", "true", "claim"), 0, "✓ Complete");
    await expectExit(ralph("loop", "fail"), 1, "401");
    await expectExit(ralph("loop", "@missing.md"), 2, "missing.md");
    await expectExit(ralph("loop", "--max", "1", "--until", "false", "idle"), 3, "ralph resume --max 2");
    await expectExit(ralph("resume"), 2, "resume with a higher cap");
    await expectExit(ralph("resume", "--max", "20"), 4, "✗ Stuck");
    await expectExit(ralph("loop", "--until", "false", "block"), 5, "Which port?");
    await expectExit(run("ralph", ["loop", "job"], { env: { PATH: "" } }), 2, "There is no pi on PATH");
  });

  it("ends in good order on Ctrl+C or SIGTERM, and when ralph itself is killed, and resumes with its model", async () => {
    const script = perRun([bash("touch one.txt"), HANG], HANG);
    const files = { ".ralph/config.toml": '[hooks]\nralph_end = "echo $RALPH_OUTCOME >> ~/endings"\n' };
    const { start, ralph, model, home, exists } = await stage({ line, script, files });
    const first = start("ralph", ["loop", "--model", "other", "job"]);
    await model.request(2);
    first.signalGroup("SIGINT");
    const { code, stderr } = await first.finished();
    expect(code).toBe(130);
    expect(stderr).toMatch(/Stopped after 1 iteration.*\n {2}Interrupted by Ctrl\+C/);
    expect(exists("one.txt")).toBe(true);

    const second = start("ralph", ["resume"]);
    await model.request(3);
    second.kill("SIGTERM");
    expect((await second.finished()).code).toBe(143);
    expect((await status({ ralph })).loop).toMatchObject({ running: false, outcome: "stopped" });

    const third = start("ralph", ["resume", "--model", "worker"]);
    await model.request(4);
    third.kill("SIGKILL");
    await third.printed("The ralph command was killed.");
    await third.closed;
    expect(home.read("endings")).toBe("stopped\n".repeat(3));
    expect(model.requests.map((request) => request.model)).toEqual(["other", "other", "other", "worker"]);
  });
});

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
    expect(stderr).toContain("Complete after 3 iterations");
    expect(new Set(read("pids").trim().split("\n")).size).toBe(3);
    expect(home.read("message")).toMatch(/^Say "it's" \$HOME\n[^]*Changed: pids/);
    expect(model.requests).toEqual([]);
  });

  it("ends with an error on a non-zero exit, whatever was claimed, and can be resumed", async () => {
    const { ralph, headless, home, exists } = await stage();
    const agent = `touch work; echo '${CLAIM}'; [ -f ~/key ] || { echo no key >&2; exit 7; }`;
    const failed = await ralph("loop", "--agent", agent, "job");
    expect(failed).toMatchObject({ code: 1, stderr: expect.stringContaining("The agent exited with 7: no key") });
    expect((await status({ ralph })).loop).toMatchObject({ outcome: "error", iterations: 1 });
    expect(await headless("/loop resume")).toMatchObject({ code: 2, stderr: expect.stringContaining("in a terminal") });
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
    expect(isRunning(user, pid)).toBe(true);
    loop.signalGroup(signal);
    expect((await loop.finished()).code).toBe(signal === "SIGINT" ? 130 : null);
    await eventually(() => expect(isRunning(user, pid)).toBe(false));
  });
});
