import { describe, expect, it } from "vitest";
import { ending, status } from "../support/loops.ts";
import { PI_LINES, bash, perRun, stage } from "../support/stage.ts";

describe.each(PI_LINES)("a loop's history on the %s Pi", (line) => {
  it("reads the same in Pi and in the terminal, and after an undo the loop can be resumed", async () => {
    const script = perRun(
      [bash("echo two >> a.txt"), "Added a line."],
      [bash("rm a.txt; echo b > 'b c.txt'; touch done"), "Replaced \x1b[31mit."],
      [bash("touch done"), "Kept it."],
    );
    const { rpc, ralph, model, read, exists, sh } = await stage({ line, script, files: { "a.txt": "one\n" } });
    const pi = rpc();
    const inPi = async (command, answer) => {
      const earlier = pi.notices().length;
      await pi.prompt(command);
      return pi.until(() => pi.notices().find((notice, index) => index >= earlier && notice.includes(answer)));
    };
    const inTerminal = async (...args) => (await ralph(...args)).stdout.trimEnd();
    await pi.prompt('/loop --until "ls | grep -q ^done" job');
    await ending(pi);

    const log = await inPi("/loop log", "Added a line.");
    expect(log).toMatch(
      /Complete after 2 iterations.*\n.*\n\s*1 +FAIL +1 +\+1 -0 .*\n\s*2 +pass +3 +\+1 -2 .*Replaced it\.$/,
    );
    expect(await inTerminal("log")).toBe(log);
    const diff = await inPi("/ralph diff 1", "diff --git");
    expect(diff).toMatch(/a\.txt\n@@.*\n one\n\+two$/);
    expect(await inTerminal("diff", "1")).toBe(diff);
    const json = JSON.parse(await inPi("/ralph status --json", "runId"));
    expect(json).toMatchObject({ runId: 1, strikes: 0, paused: false, tasks: null, stateDoc: null });
    expect(json.loop).toMatchObject({ running: false, outcome: "complete", verified: true, iterations: 2 });
    expect(await status({ ralph })).toEqual(json);
    await inPi("/ralph resume", "The last loop is complete, so there is nothing to resume.");
    await inPi("/loop undo 7", 'There is no iteration "7"');

    expect(await inPi("/loop undo", "put back")).toMatch(
      /3 files: a\.txt, b c\.txt, done\nThat removes b c\.txt, done\.\n.*\/ralph restore s1/,
    );
    expect(read("a.txt")).toBe("one\ntwo\n");
    await inPi("/loop undo 1", "saved as s2");
    expect(sh("git status --porcelain")).toBe("");
    await inPi("/ralph restore s1", "saved as s3");
    expect(["a.txt", "b c.txt"].filter(exists)).toEqual(["b c.txt"]);
    await ralph("restore", "1");
    expect(model.requests).toHaveLength(4);

    await pi.prompt("/ralph resume");
    expect(await ending(pi, 2)).toContain("Complete after 3 iterations");
    expect(sh("git status --porcelain")).toBe(" M a.txt\n?? done\n");
    // The work that was taken back must not be handed on as though it were in place.
    expect(model.runs()[2].last).not.toContain("Replaced");
    expect(model.runs()[2].last).toContain("The user put back an earlier state of: a.txt, b c.txt, done");
  });
});
