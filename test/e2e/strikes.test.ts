import { describe, expect, it } from "vitest";
import { BROKEN_SUM, FIXED_SUM, ending, status } from "../support/loops.ts";
import { CLAIM, PI_LINES, bash, gate, perRun, stage, write } from "../support/stage.ts";

const RED = "--until 'echo Error: still red; test -e done'";

describe.each(PI_LINES)("strikes on the %s Pi", (line) => {
  it("climb the ladder to a blank context, and then end the loop as stuck", async () => {
    const user = await stage({ line, files: { "PRD.md": "# Ship the widget\n" }, script: ({ n }) => `Thought ${n}.` });
    await user.headless("earlier chat");
    const { code, stderr } = await user.headless(`/loop ${RED} Fix it`, ["--continue"]);
    expect(code, stderr).toBe(4);
    expect(stderr).toMatch(/Stuck after 6 iterations[^]*1-6 +FAIL +no change[^]*Last failure: Error: still red/);

    const [, first, second, third, afterReset, later] = user.model.runs();
    expect(first.text).toContain("earlier chat");
    expect(second.text).toContain("single smallest change");
    expect(third.text).toContain("Diagnose before you change anything");
    for (const text of [afterReset.text, user.read(".ralph/subagent_context.md")]) {
      for (const kept of ["Fix it", "Ship the widget", "still red", "git status"]) expect(text).toContain(kept);
      expect(text).not.toMatch(/earlier chat|Thought|Strike \d/);
    }
    expect([afterReset.messages.length, later.messages.length]).toEqual([1, 1]);
    expect(await status(user)).toMatchObject({ runId: 2, strikes: 3, loop: { outcome: "stuck" } });
    expect(user.sh("find .ralph/archive -name '1-check-*'")).not.toBe("");
  });

  it("given by hand reach the next iteration, from this Pi or another process", async () => {
    const held = [gate<string>(), gate<string>(), gate<string>(), gate<string>()];
    const { rpc, model, ralph } = await stage({ line, script: ({ run }) => held[run - 1] ?? "Done." });
    const pi = rpc();
    await pi.prompt("/loop --max 5 job");
    const during = [
      () => pi.prompt("/strike wrong file"),
      () => ralph("strike", "too", "slow"),
      () => pi.prompt("/unstrike"),
      () => ralph("reset", "--error", "E42 in the parser"),
    ];
    for (const [index, command] of during.entries()) {
      await model.run(index + 1);
      await command();
      if (index % 2 === 0) await pi.notice(/Strike 1 of 3|strikes are cleared/, index / 2 + 1);
      held[index].open("Done.");
    }
    await ending(pi);
    const texts = model.runs().map(({ text }) => text);
    expect(texts[1]).toMatch(/Strike 1 of 3[^]*wrong file[^]*smallest change/);
    expect(texts[2]).toMatch(/Strike 2 of 3[^]*too slow[^]*Diagnose/);
    expect(texts[3]).toBe("job");
    expect(texts[4]).toMatch(/^job\n[^]*Hard reset[^]*E42 in the parser/);
  });

  it("with no loop advise /reset, which blanks the context and calls no model", async () => {
    const user = await stage({ line });
    await user.headless("earlier chat");
    const pi = user.rpc(["--continue"]);
    for (const nth of [1, 2, 3]) {
      await pi.prompt("/strike no luck");
      await pi.notice(`Strike ${nth} of 3`);
    }
    await pi.notice("/reset starts over");
    await pi.prompt("/reset --error E42 in the parser");
    await pi.notice("Hard reset: run 2");
    expect(user.model.requests).toHaveLength(1);
    await pi.prompt("go on");
    const { text } = await user.model.request(2);
    expect(text).toMatch(/E42 in the parser[^]*go on$/);
    expect(text).not.toContain("earlier chat");
    expect(JSON.parse(user.read(".ralph/strikes.json"))).toMatchObject({ runId: 2, strikes: 0 });
    expect((await user.ralph("history")).stdout.match(/no luck/g)).toHaveLength(3);
  });
});

describe("strikes", () => {
  const oneCommand = (command: (run: number) => string, words = "Went on.") =>
    perRun([({ run }) => bash(command(run)), words]);

  it.each([
    ["on one file", (run) => `echo ${run} >> work.txt`],
    ["that is committed", (run) => `echo ${run} > ${run}.txt; git add -A; git commit -qm step`],
  ])("never end slow, honest work %s", async (_, command) => {
    const script = oneCommand((run) => (run < 9 ? command(run) : "touch done"), 'I am stuck. {"is_error":false}');
    const { code, stderr } = await (await stage({ script })).headless(`/loop ${RED} job`);
    expect([code, stderr]).toEqual([0, expect.stringContaining("Complete after 9 iterations")]);
  });

  it("end a loop that goes back and forth, or only writes to its state files", async () => {
    const flipping = await stage({ files: { a: "0\n" }, script: oneCommand((run) => `echo ${run % 2} > a`) });
    const { code, stderr } = await flipping.headless(`/loop ${RED} job`);
    expect([code, stderr]).toEqual([4, expect.stringContaining("back as they were before iteration 1")]);
    const journalling = await stage({ script: oneCommand((run) => `echo ${run} >> progress.txt`) });
    expect((await journalling.headless(`/loop ${RED} job`)).code).toBe(4);
  });

  it("are cleared by progress, and a new loop inherits only those given by hand", async () => {
    const script = perRun("No.", "No.", [write("sum.js", FIXED_SUM)], "No.");
    const user = await stage({ files: BROKEN_SUM, script });
    const { stderr } = await user.headless(`/loop --max 5 ${RED} job`);
    expect(stderr.match(/^Iteration.*$/gm)!.map((row) => /strike (\d)/.exec(row)?.[1])).toEqual([
      "1",
      "2",
      undefined,
      "1",
      "2",
    ]);
    await user.headless("/loop --max 1 job");
    await user.ralph("strike", "mind the cache");
    await user.headless("/loop --max 1 job");
    expect(
      user.model
        .runs()
        .slice(-2)
        .map(({ text }) => text),
    ).toEqual(["job", expect.stringMatching(/Strike 1 of 3[^]*mind the cache/)]);
  });

  it("are off with --no-strikes", async () => {
    const { code, stderr } = await (await stage()).headless(`/loop --no-strikes --max 7 ${RED} job`);
    expect(code).toBe(3);
    expect(stderr).not.toMatch(/strike \d|Hard reset/);
  });

  it("in a loop with no goal need a failure phrase that the agent says of itself", async () => {
    const script = perRun("The parser is unable to read tabs.", "I cannot find the file.", CLAIM);
    const { stderr } = await (await stage({ script })).headless("/loop review");
    expect(stderr.match(/^Iteration.*$/gm)!.map((row) => row.includes("strike 1"))).toEqual([false, true, false]);
  });

  it("have subcommands that read a text and print the reset context", async () => {
    const { ralph, read } = await stage({ files: { "PRD.md": "# Ship the widget\n" } });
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
