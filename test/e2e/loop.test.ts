import { describe, expect, it } from "vitest";
import { ending } from "../support/loops.ts";
import { CLAIM, EXTENSION, PI_LINES, bash, gate, perRun, stage } from "../support/stage.ts";

describe.each(PI_LINES)("a plain loop on the %s Pi", (line) => {
  it("sends ten identical requests, which hold nothing of earlier iterations and nothing of ours", async () => {
    const prompt = 'Review "it" for $HOME, `ls` and (Bob\'s) [brackets]\nwith tsc --noEmit too';
    const script = ({ step, run }) => (step === 0 ? bash(`echo output-${run}`) : `Reply ${run}.`);
    const { headless, run, model, sh } = await stage({ line, script });
    const { code, stdout, stderr } = await headless(`/loop ${prompt}`);
    expect(code, stderr).toBe(0);
    expect(stdout.trim()).toBe("Reply 10.");
    expect(stderr.match(/^Iteration \d+\/10/gm)).toHaveLength(10);
    expect(stderr).toContain("Finished after 10 iterations");
    expect(sh("git status --porcelain")).toBe("");
    expect(model.runs().map(({ text }) => text)).toEqual(Array(10).fill(prompt));

    await run("pi", ["-p", prompt]);
    await run("pi", ["-e", EXTENSION, "-p", prompt]);
    expect(model.runs()).toHaveLength(12);
    expect(new Set(model.runs().map(({ body }) => body)).size).toBe(1);
  });

  it("keeps the chat from before, stays on the last iteration, and never sends its summary", async () => {
    const { rpc, model } = await stage({ line, script: ({ n }) => `Reply ${n}.` });
    const pi = rpc();
    const chat = async (text) => {
      const ends = pi.ofType("agent_end").length;
      await pi.prompt(text, { streamingBehavior: "followUp" });
      await pi.until(() => pi.ofType(line === "new" ? "agent_settled" : "agent_end").length > ends);
    };
    await chat("earlier");
    await pi.prompt("/loop --max 2 job");
    await ending(pi);
    expect(pi.ui("setStatus").map(({ statusText }) => statusText)).toEqual(
      expect.arrayContaining(["loop 1/2", "loop 2/2"]),
    );
    expect(pi.status()).toBe("");
    await chat("why?");
    await pi.prompt("/loop --fresh --max=2 blank");
    await ending(pi, 2);
    expect(model.requests.map(({ text }) => text.split("\n"))).toEqual([
      ["earlier"],
      ["earlier", "Reply 1.", "job"],
      ["earlier", "Reply 1.", "job"],
      ["earlier", "Reply 1.", "job", "Reply 3.", "why?"],
      ["blank"],
      ["blank"],
    ]);
  });

  it("stops after the current iteration on /loop, whose text starts nothing", async () => {
    const held = gate<string>();
    const { rpc, model } = await stage({ line, script: perRun("One.", held) });
    const pi = rpc();
    await pi.prompt("/loop");
    expect(await pi.notice("Usage: /loop")).not.toContain("Last loop");
    await pi.prompt("/loop stop the memory leak");
    await model.run(2);
    await pi.prompt("/loop another job");
    await pi.notice("started nothing");
    held.open("Two.");
    expect(await ending(pi)).toMatch(/Stopped after 2 iterations[^]*\/ralph resume/);
    await pi.prompt("/loop");
    await pi.notice("Last loop: ■ Stopped after 2 iterations");
    expect(model.requests.map(({ text }) => text)).toEqual(["stop the memory leak", "stop the memory leak"]);
    expect(pi.status()).toBe("");
  });

  it("takes only a marker that stands by itself in the final text, also on the last allowed iteration", async () => {
    const script = perRun(
      `I will print ${CLAIM} once the tests pass.`,
      `\`\`\`\n${CLAIM}\n\`\`\``,
      "COMPLETE",
      [bash(`echo '${CLAIM}'`, CLAIM), { thinking: CLAIM, text: "Not yet." }],
      [bash("true"), ""],
      [bash("true"), `All done.\n\n**${CLAIM}**`],
    );
    const { headless, model } = await stage({ line, script });
    const { code, stderr } = await headless("/loop job --max-iterations=6");
    expect(code, stderr).toBe(0);
    expect(stderr).toContain("Complete (unverified) after 6 iterations");
    expect(model.runs().map(({ text }) => text)).toEqual(Array(6).fill("job"));
  });

  it("reads @file again for every iteration, and fills in templates and skills", async () => {
    const user = await stage({
      line,
      files: { "my job.md": "first\n" },
      agentFiles: {
        "prompts/fix.md": "---\ndescription: Fix\n---\nFix $1 in $2. All: $@",
        "skills/tidy/SKILL.md": "---\nname: tidy\ndescription: Tidy up\n---\nKeep it tidy.",
      },
      script: perRun(bash("echo second > 'my job.md'"), "Done."),
    });
    const pi = user.rpc();
    const lines = ['--max 2 @"my job.md"', '--max 1 /fix "the bug" a.js', "--max 1 /skill:tidy src"];
    for (const [index, typed] of lines.entries()) {
      await pi.prompt(`/loop --fresh ${typed}`);
      await ending(pi, index + 1);
    }
    await user.run("pi", ["-p", '/fix "the bug" a.js']);
    await user.run("pi", ["-p", "/skill:tidy src"]);
    const [first, second, template, skill, ...byPi] = user.model.runs().map(({ text }) => text);
    expect([first, second, template]).toEqual(["first\n", "second\n", "Fix the bug in a.js. All: the bug a.js"]);
    expect([template, skill]).toEqual(byPi);
    await pi.prompt("/ralph context /fix it b.js");
    await pi.notice("Fix it in b.js. All: it b.js");
  });

  it("names the cause of bad input, and calls no model", async () => {
    const { rpc, headless, model, write, exists } = await stage({ line, files: { "empty.md": " \n" } });
    const pi = rpc();
    const refusals = {
      "--max 0 job": '--max needs a whole number from 1 to 1000, not "0"',
      "--mxa 3 job": "Unknown flag --mxa. Did you mean --max?",
      "--timeout 20 job": "--timeout needs a time with a unit",
      "--max 3": "There is no prompt",
      "--until npm test fix it": "can be read two ways",
      "--minimize job": "--minimize needs --score",
      "--tasks": "No task list was found",
      "@missing.md": "missing.md does not exist",
      "@empty.md": "empty.md is empty",
      "@.git": "Cannot read the prompt file .git",
      "/nothing here": "/nothing is not a prompt template or a skill",
    };
    for (const [typed, cause] of Object.entries(refusals)) {
      await pi.prompt(`/loop ${typed}`);
      await pi.notice(cause);
    }
    expect(exists(".ralph")).toBe(false);
    write(".ralph/config.toml", "# limits\nmaxIterations = 'many'\n");
    const { code, stderr } = await headless("/loop job");
    expect([code, stderr]).toEqual([2, expect.stringContaining(".ralph/config.toml:2: maxIterations needs")]);
    expect(model.requests).toEqual([]);
    expect(pi.status()).toBe("");
  });

  it("gives a headless run the exit code of its ending", async () => {
    const replies = {
      limit: "Not yet.",
      blocked: "I need the API key for staging.\n\n<promise>BLOCKED</promise>",
      error: { status: 400, error: "No such model" },
      complete: "<promise>SHIPPED</promise>",
    };
    const { headless } = await stage({ line, script: ({ text }) => replies[text.split("\n")[0]] });
    const results = [];
    for (const job of Object.keys(replies)) results.push(await headless(`/loop --max 2 --promise SHIPPED ${job}`));
    expect(results.map(({ code }) => code)).toEqual([3, 5, 1, 0]);
    expect(results[0].stderr).toContain("ralph resume --max 4");
    expect(results[1].stderr).toContain("The agent needs a person: I need the API key for staging.");
    expect(results[2].stderr).toContain("No such model");
    expect((await headless("/loop --max 1 --promise SHIPPED limit", ["--mode", "json"])).code).toBe(3);
  });
});
