import { describe, expect, it } from "vitest";
import { status } from "../support/loops.ts";
import { CLAIM, EXTENSION, HANG, PI_LINES, bash, perRun, stage } from "../support/stage.ts";

describe.each(PI_LINES)("ralph loop with the %s Pi on PATH", (line) => {
  it.each([
    ["lacks the extension", {}],
    ["has the extension too", { extensions: [EXTENSION] }],
  ])("runs one guarded loop in a Pi that %s", async (_name, settings) => {
    const prompt = '-x "it\'s" $HOME `ls`  @a\n/second line';
    const script = perRun(
      [bash("git reset --hard"), bash("env | grep -v ^RALPH_MARK_ | grep -c ^RALPH_"), "One."],
      "Two.",
    );
    const { ralph, model, headless } = await stage({ line, script, settings, extensions: [] });
    const { code, stdout, stderr } = await ralph("loop", "--max=2", "--model", "other", "--", prompt);
    expect(code, stderr).toBe(0);
    expect(stdout).toBe("Two.\n");
    expect(stderr.match(/^(Loop started|The guard blocked|Iteration \d|○ Finished)/gm)).toEqual([
      "Loop started",
      "The guard blocked",
      "Iteration 1",
      "Iteration 2",
      "○ Finished",
    ]);
    expect(stderr).toMatch(/^ {2}Next: ralph log/m);
    expect(model.runs().map(({ text, model }) => [text, model])).toEqual(Array(2).fill([prompt, "other"]));
    expect(model.requests[2].last).toMatch(/^0\n/);
    expect((await headless("/ralph log")).stderr.includes("Finished after 2")).toBe("extensions" in settings);
  });

  it("exits with the code of each ending", async () => {
    const replies = { claim: CLAIM, block: "Which port?\n<promise>BLOCKED</promise>", fail: { status: 401 } };
    const { ralph, run } = await stage({ line, script: ({ text }) => replies[text.split("\n")[0]] ?? "Hm." });
    const expectExit = async (running, code, text) =>
      expect(await running).toMatchObject({ code, stderr: expect.stringContaining(text) });
    await expectExit(ralph("loop", "--until", "true", "claim"), 0, "✓ Complete");
    await expectExit(ralph("loop", "--require-verified", "claim"), 6, "this loop is unverified");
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

  it("leaves the loop of another agent program to the terminal", async () => {
    const { ralph, headless } = await stage({ line });
    await ralph("loop", "--agent", "exit 7", "job");
    expect(await headless("/loop resume")).toMatchObject({ code: 2, stderr: expect.stringContaining("in a terminal") });
  });
});
