import { describe, expect, it } from "vitest";
import { CLAIM, bash, inProcess, perRun, write } from "../support/in-process.ts";
import { BROKEN_SUM, FIXED_SUM, status } from "../support/loops.ts";

const RED = "--until 'echo Error: still red; test -e done'";

describe("strikes", () => {
  it("climb the ladder to a blank context, and then end the loop as stuck", async () => {
    const user = inProcess({ files: { "PRD.md": "# Ship the widget\n" }, script: ({ n }) => `Thought ${n}.` });
    const { code, stderr } = await user.loop(`${RED} Fix it`);
    expect(code, stderr).toBe(4);
    expect(stderr).toMatch(/Stuck after 6 iterations[^]*Last failure: Error: still red[^]*1-6 +FAIL +no change/);

    const [first, second, third, afterReset] = user.model.runs();
    expect(second.text).toContain("single smallest change");
    expect(third.text).toContain("Diagnose before you change anything");
    for (const text of [afterReset.text, user.read(".ralph/subagent_context.md")]) {
      for (const kept of ["Fix it", "Ship the widget", "still red", "git status"]) expect(text).toContain(kept);
      // Of all that was said, only the last explanation is kept.
      expect(text.match(/Thought|Strike \d/g)).toEqual(["Thought"]);
    }
    expect([first.blank, third.blank, afterReset.blank]).toEqual([false, false, true]);
    expect(await status(user)).toMatchObject({ runId: 2, strikes: 3, loop: { outcome: "stuck" } });
    expect(user.sh("find .ralph/archive -name '1-check-*'")).not.toBe("");
  });

  const oneCommand = (command: (run: number) => string, words = "Went on.") =>
    perRun([({ run }) => bash(command(run)), words]);

  it.each([
    ["on one file", (run) => `echo ${run} >> work.txt`],
    ["that is committed", (run) => `echo ${run} > ${run}.txt; git add -A; git commit -qm step`],
  ])("never end slow, honest work %s", async (_, command) => {
    const script = oneCommand((run) => (run < 9 ? command(run) : "touch done"), 'I am stuck. {"is_error":false}');
    const { code, stderr } = await inProcess({ script }).loop(`${RED} job`);
    expect([code, stderr]).toEqual([0, expect.stringContaining("Complete (unverified) after 9 iterations")]);
  });

  it("end a loop that goes back and forth, or only writes to its state files", async () => {
    const flipping = inProcess({ files: { a: "0\n" }, script: oneCommand((run) => `echo ${run % 2} > a`) });
    const { code, stderr } = await flipping.loop(`${RED} job`);
    expect([code, stderr]).toEqual([4, expect.stringContaining("back as they were before iteration 1")]);
    const journalling = inProcess({ script: oneCommand((run) => `echo ${run} >> progress.txt`) });
    expect((await journalling.loop(`${RED} job`)).code).toBe(4);
  });

  it("are cleared by progress, and a new loop inherits only those given by hand", async () => {
    const script = perRun("No.", "No.", [write("sum.js", FIXED_SUM)], "No.");
    const user = inProcess({ files: BROKEN_SUM, script });
    const { stderr } = await user.loop(`--max 5 ${RED} job`);
    expect(stderr.match(/^Iteration.*$/gm)!.map((row) => /strike (\d)/.exec(row)?.[1])).toEqual([
      "1",
      "2",
      undefined,
      "1",
      "2",
    ]);
    await user.loop("--max 1 job");
    await user.ralph("strike", "mind the cache");
    await user.loop("--max 1 job");
    expect(
      user.model
        .runs()
        .slice(-2)
        .map(({ text }) => text),
    ).toEqual(["job", expect.stringMatching(/Strike 1 of 3[^]*mind the cache/)]);
  });

  it("are off with --no-strikes", async () => {
    const { code, stderr } = await inProcess().loop(`--no-strikes --max 7 ${RED} job`);
    expect(code).toBe(3);
    expect(stderr).not.toMatch(/strike \d|Hard reset/);
  });

  it("in a loop with no goal need a failure phrase that the agent says of itself", async () => {
    const script = perRun("The parser is unable to read tabs.", "I cannot find the file.", CLAIM);
    const { stderr } = await inProcess({ script }).loop("review");
    expect(stderr.match(/^Iteration.*$/gm)!.map((row) => row.includes("strike 1"))).toEqual([false, true, false]);
  });

  it("have subcommands that read a text and print the reset context", async () => {
    const { ralph, read } = inProcess({ files: { "PRD.md": "# Ship the widget\n" } });
    expect(await ralph("check", "I cannot go on; same error")).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/I cannot.*same error/i),
    });
    expect((await ralph("check", "All is well")).code).toBe(0);
    const { stdout } = await ralph("subagent", "--error", "E42");
    expect(stdout).toMatch(/Ship the widget[^]*E42/);
    await ralph("subagent", "--error", "E42", "--output", "context.md");
    expect(read("context.md")).toBe(stdout);
  });
});

it("a loop with no goal ends early once the work has settled, unless --no-strikes", async () => {
  const script = ({ run, step }) => (step === 0 && (run === 1 || run === 4) ? bash(`touch ${run}.txt`) : "Done.");
  const { loop } = inProcess({ script });
  expect((await loop("job")).stderr).toMatch(/Finished after 3 iterations[^]*settled/);
  expect((await loop("--no-strikes --max 5 job")).stderr).toContain("Finished after 5 iterations");
});
