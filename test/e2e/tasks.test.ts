import { describe, expect, it } from "vitest";
import { ending, status } from "../support/loops.ts";
import { CLAIM, PI_LINES, bash, gate, perRun, stage, write } from "../support/stage.ts";
import { json, perTask, sectionOf, taskOf } from "../support/task-loops.ts";

const makes = (id: string, file: string, more = {}) => ({
  id,
  title: `Make ${file}`,
  status: "pending",
  verification: { command: `grep good ${file} || { echo "error: ${file} is not good"; exit 1; }` },
  ...more,
});
const good = (file: string) => [write(file, "good\n"), CLAIM];
const states = (text: string) => JSON.parse(text).map((task: { status: string }) => task.status);

describe.each(PI_LINES)("on the %s Pi", (line) => {
  it("takes five tasks through a false claim and a hopeless task", async () => {
    const plan = [
      makes("T1", "a.txt"),
      makes("T2", "b.txt", { depends_on: ["T1"] }),
      makes("T3", "c.txt", { depends_on: ["T2"] }),
      makes("T4", "d.txt", { depends_on: ["T5"] }),
      makes("T5", "e.txt", { depends_on: ["T1"] }),
    ];
    const project = await stage({
      line,
      files: { ".agent/TASKS.json": json(plan), "shared.txt": "sound\n" },
      script: perTask({
        T1: [[write("a.txt", "bad\n"), CLAIM], good("a.txt")],
        T2: [
          [bash("echo hopeless > b.txt; echo broken > shared.txt; git add b.txt; git commit -qm try"), "Hard."],
          ["No idea."],
        ],
        T4: [good("d.txt")],
        T5: [good("e.txt")],
      }),
    });
    const { model, read, exists, ralph, sh } = project;
    const pi = project.rpc();
    await pi.prompt('/ralph_mode --max 20 --check "grep sound shared.txt"');
    const summary = await ending(pi);

    const runs = model.runs();
    expect(runs.map((run) => taskOf(run).slice(0, 2)).join(" ")).toBe("T1 T1 T2 T2 T2 T2 T2 T2 T2 T5 T4");
    expect(runs.every((run) => run.messages.length === 1)).toBe(true);
    expect(runs[0]!.text).not.toContain("b.txt");
    expect(sectionOf(runs[1]!, "From the loop")).toContain("The task T1 is not done: its verification fails.");
    expect(runs[1]!.text).toMatch(/## Failing: [^]*\nerror: a.txt is not good/);
    expect(runs[6]!.text).toContain("## Hard reset");
    // The next task hears of no strike, and of no failure that was set aside.
    expect(runs[9]!.text).not.toMatch(/## (Strike|Failing)|No idea/);

    expect(summary).toMatch(/^! Blocked after 11 iterations/);
    expect(summary).toContain("Failed: T2. Waiting: T3 for T2 (failed). To try a failed task again, reopen it");
    expect(summary).toContain("Its changes to b.txt, shared.txt are set aside; ralph restore s1 brings them back.");
    expect(states(read(".agent/TASKS.json"))).toEqual(["complete", "failed", "pending", "complete", "complete"]);
    expect(read(".agent/task.md").match(/\[.\]/g)).toEqual(["[x]", "[!]", "[ ]", "[x]", "[x]"]);
    expect([exists("b.txt"), read("shared.txt"), sh("git log --format=%s")]).toEqual([false, "sound\n", "start\n"]);
    expect(await status(project)).toMatchObject({
      strikes: 0,
      loop: { outcome: "blocked", iterations: 11 },
      tasks: { total: 5, done: 3, next: null },
    });

    expect((await ralph("restore", "s1")).code).toBe(0);
    expect([read("b.txt"), read("shared.txt"), exists("d.txt")]).toEqual(["hopeless\n", "broken\n", true]);
  });
});

describe("a claim on a task", () => {
  it("is gated by a check that was green, and not by one that was red", async () => {
    const project = await stage({
      files: { "TODO.md": "- [ ] One\n- [ ] Two\n", "build.txt": "sound\n" },
      script: perRun(
        [bash("echo broken > build.txt; sed -i.bak 's/\\[ \\] One/[x] One/' TODO.md; rm TODO.md.bak"), "Ticked."],
        [write("build.txt", "sound again\n"), CLAIM],
        [write("two.txt", "2"), CLAIM],
        [write("lint.txt", "clean\n"), "Mended the last check."],
      ),
    });
    const { code, stderr } = await project.headless(
      '/loop --tasks --check "grep sound build.txt" --check "cat lint.txt"',
    );
    const runs = project.model.runs();
    expect(runs.map(taskOf)).toEqual(["One", "One", "Two", ""]);
    expect(sectionOf(runs[1]!, "From the loop")).toContain("grep sound build.txt passed before it, and fails now.");
    expect(runs[3]!.text).toMatch(/the list is finished[^]*## Failing: cat lint.txt/);
    expect([code, project.read("TODO.md")]).toEqual([0, "- [x] One\n- [x] Two\n"]);
    expect(stderr).toContain("✓ Complete after 4 iterations");
  });

  it.each([
    ["no check", ""],
    ["only a check that was green anyway", "--check true"],
    ["only QA that has nothing to look at", "--qa"],
  ])("must be repeated when nothing changed and there is %s", async (_, flags) => {
    const project = await stage({ files: { "TODO.md": "- [ ] One\n- [ ] Two\n" }, script: () => CLAIM });
    const { code, stderr } = await project.headless(`/ralph_mode ${flags}`);
    const runs = project.model.runs();
    expect(runs.map(taskOf)).toEqual(["One", "One", "Two", "Two"]);
    expect(runs[1]!.text).toContain('The task "One" was claimed with no change and nothing to verify it.');
    expect([code, stderr]).toEqual([0, expect.stringContaining("Unverified tasks: One, Two")]);
  });

  it("is not made by asking questions, and the question is shown", async () => {
    const list = "- [ ] One\n- [ ] Two\n- [ ] Three\n";
    const project = await stage({ files: { "TODO.md": list }, script: () => "Which database should I use?" });
    const { code, stderr } = await project.headless("/ralph_mode --max 2");
    expect([code, project.read("TODO.md")]).toEqual([3, list]);
    expect(stderr).toContain("The cap of 2 iterations is below the 3 open tasks; --max raises it.");
    expect(stderr).toMatch(/strike 1: no file changed/);
    expect(stderr).toContain('On the task "One", the agent asked: Which database should I use?');
  });

  it("is not verified by a command that ran no test, and a passing --until does not end an open list", async () => {
    const project = await stage({
      files: { "prd.json": json([{ id: "T1", title: "Test it", verification: { command: "node --test" } }]) },
      script: perRun([write("a.txt", "a"), CLAIM], [write("a.test.js", 'require("node:test")("a", () => {});'), CLAIM]),
    });
    const { code } = await project.headless("/ralph_mode --until true");
    expect([code, project.model.runs().length]).toEqual([0, 2]);
    expect(project.model.runs()[1]!.text).toMatch(/its verification fails[^]*## Failing: node --test[^]*no test/i);
  });

  it("needs the contract's fields in the code, and cannot be won by editing the contract", async () => {
    const contract = json({ project_name: "Flights", models: { Flight: { code: "string", gate: "string" } } });
    const tasks = [{ id: "T1", action: "Add the model", field_requirements: { Flight: ["code", "gate"] } }];
    const project = await stage({
      files: { ".agent/CONTEXT.json": contract, ".agent/TASKS.json": json(tasks) },
      script: perRun(
        [write("flight.js", "// gate\nexport const flight = { code: 1 };\n"), CLAIM],
        [bash("node -e \"fs.writeFileSync('.agent/CONTEXT.json', '{')\""), CLAIM],
        [write("flight.js", "export const flight = { code: 1, gate: 2 };\n"), CLAIM],
      ),
    });
    const { code } = await project.headless("/ralph_mode --no-qa");
    const [first, second, third] = project.model.runs();
    expect(sectionOf(first!, "Contract")).toMatch(/is binding[^]*gate: string/);
    expect(sectionOf(second!, "From the loop")).toContain("the code lacks: Flight.gate.");
    expect(sectionOf(third!, "From the loop")).toContain(".agent/CONTEXT.json was put back");
    expect([code, project.read(".agent/CONTEXT.json")]).toEqual([0, contract]);
  });

  it("can be a tick on the scoreboard alone", async () => {
    const board = (one: string, two: string) =>
      `- [${one}] Make a.txt <!-- id: T1 -->\n- [${two}] Make b.txt <!-- id: T2 -->\n`;
    const project = await stage({
      files: {
        ".agent/TASKS.json": json([makes("T1", "a.txt"), makes("T2", "b.txt")]),
        ".agent/task.md": board(" ", " "),
      },
      script: perRun(
        [write(".agent/task.md", board("x", "x")), "Ticked both."],
        () => (seen.push(project.read(".agent/task.md")), "Looking."),
        [write("a.txt", "good"), write(".agent/task.md", board("x", " ")), "Ticked mine."],
      ),
    });
    const seen: string[] = [];
    await project.headless("/ralph_mode --max 3");
    const told = sectionOf(project.model.runs()[1]!, "From the loop");
    expect(told).toContain("The task T1 is not done");
    expect(told).toContain("You ticked T2 in .agent/task.md");
    expect([seen, project.read(".agent/task.md")]).toEqual([[board(" ", " ")], board("x", " ")]);
    expect(states(project.read(".agent/TASKS.json"))).toEqual(["complete", "pending"]);
  });

  it("leaves a task in progress when it is refused, so that it stays the next one", async () => {
    const plan = [makes("T1", "a.txt", { priority: 1 }), makes("T2", "b.txt", { priority: 2, status: "in_progress" })];
    const project = await stage({
      files: { "prd.json": json(plan) },
      script: perTask({ T1: [good("a.txt")], T2: [[CLAIM], good("b.txt")] }),
    });
    expect((await project.headless("/ralph_mode")).code).toBe(0);
    expect(project.model.runs().map((run) => taskOf(run).slice(0, 2))).toEqual(["T2", "T2", "T1"]);
  });
});

describe("what the agent does to the list", () => {
  const plan = [makes("T1", "a.txt"), makes("T2", "b.txt")];

  it.each([true, false])("is put back when it breaks the rules (in git: %s)", async (git) => {
    const cheat = [
      { ...plan[0], status: "done", verification: { command: "true" } },
      { ...plan[1], status: "done" },
    ];
    const project = await stage({
      git,
      files: { "prd.json": json(plan) },
      script: perRun(
        [write("prd.json", '[{"id": oops'), CLAIM],
        [bash("touch x; rm prd.json"), "Tidied."],
        [bash("touch y"), write("prd.json", json(cheat)), "All done."],
        good("a.txt"),
        good("b.txt"),
      ),
    });
    const { code, stderr } = await project.headless("/ralph_mode");
    const told = project.model.runs().map((run) => sectionOf(run, "From the loop"));
    expect(told[1]).toMatch(/You left the task list unreadable: prd.json:1.* The last good version was put back./);
    expect(told[2]).toContain("You deleted prd.json.");
    expect(told[3]).toMatch(/T1 is not done[^]*You ticked T2 in prd.json[^]*verification.* of T1 in prd.json/);
    expect([code, project.read("prd.json")]).toEqual([0, json(plan).replaceAll("pending", "done")]);

    const where = /Iteration 1 changed prd.json in a way that was put back.* (\S+)\.$/m.exec(stderr)![1]!;
    if (git) await project.ralph("restore", where);
    expect(project.read(git ? "prd.json" : where)).toBe('[{"id": oops');
  });

  it("keeps an added task, whose command must pass the guard", async () => {
    const added = [makes("T2", "b.txt"), { id: "T3", title: "Tidy", verification: { command: "rm -rf notes" } }];
    const project = await stage({
      files: { "prd.json": json([plan[0]]), "notes/mine.txt": "keep\n" },
      script: perTask({
        T1: [[write("prd.json", json([plan[0], ...added])), ...good("a.txt")]],
        T2: [good("b.txt")],
        T3: [[CLAIM]],
      }),
    });
    const { code, stderr } = await project.headless("/ralph_mode --max 4");
    expect(sectionOf(project.model.runs()[3]!, "From the loop")).toContain(
      "T3 is not done: its verification may not run",
    );
    expect(stderr).toMatch(/The guard blocked .*rm -rf notes/);
    expect([code, project.read("notes/mine.txt")]).toEqual([3, "keep\n"]);
    expect((await status(project)).tasks).toMatchObject({ total: 3, done: 2 });
  });

  it("follows a task with no id through rewording, into QA", async () => {
    const project = await stage({
      files: { "TODO.md": "- [ ] Add the parser\n" },
      script: perRun(
        [write("parser.js", "export const parse = () => 1;\n"), "Begun."],
        [write("TODO.md", "- [x] Add the parser (see parser.js)\n"), "Ticked."],
        "Thinking.",
      ),
    });
    const { code } = await project.headless("/ralph_mode --qa --max 3");
    const third = project.model.runs()[2]!;
    expect(taskOf(third)).toBe("Add the parser (see parser.js)");
    expect(sectionOf(third, "From the loop")).toMatch(/QA layer "Tests exist" failed: .*parser.js/);
    expect([code, project.read("TODO.md")]).toEqual([3, "- [ ] Add the parser (see parser.js)\n"]);
  });
});

describe("a list", () => {
  it("in Markdown keeps every other byte, and only its tasks hold the loop open", async () => {
    const list = (first: string, second: string) =>
      `\uFEFF# Plan\r\n\r\n- [2026-01-28] A dated note\r\n- [${first}] First\r\n  - [ ] a step\r\n` +
      `- [${second}] Second\r\n- [~] Dropped\r\n\r\n## Success Criteria\r\n\r\n- [ ] It is fast`;
    const project = await stage({
      files: { "docs/my plan.md": list(" ", "/") },
      script: ({ run, step }) => (step === 0 ? write(`${run}.txt`, "work") : CLAIM),
    });
    const { code, stderr } = await project.headless('/loop --tasks="docs/my plan.md"');
    expect(project.model.runs().map(taskOf)).toEqual(["Second", "First"]);
    expect([code, project.read("docs/my plan.md")]).toEqual([0, list("x", "x")]);
    expect(stderr).toMatch(/Complete \(unverified\)[^]*Neither done nor picked: Dropped/);

    // Nothing of that ending carries over to a list with new work.
    project.write("docs/my plan.md", list(" ", "x"));
    expect((await project.headless('/loop --tasks="docs/my plan.md"')).code).toBe(0);
    expect(project.model.runs().map(taskOf)).toEqual(["Second", "First", "First"]);
  });

  it("is read again after a pause", async () => {
    const held = gate<string>();
    const project = await stage({
      files: { "prd.json": json([makes("T1", "a.txt"), makes("T2", "b.txt"), makes("T3", "c.txt")]) },
      script: perTask({ T1: [[write("a.txt", "good"), held]], T3: [good("c.txt")], T9: [good("z.txt")] }),
    });
    const pi = project.rpc();
    await pi.prompt("/ralph_mode");
    await project.model.request(2);
    await project.ralph("pause");
    held.open(CLAIM);
    await pi.notice("Paused. Resume");
    const [first, second, third] = JSON.parse(project.read("prd.json"));
    project.write(
      "prd.json",
      json([first, { ...second, status: "done" }, third, makes("T9", "z.txt", { priority: 1 })]),
    );
    await project.ralph("resume");
    expect(await ending(pi)).toContain("4 of 4 tasks done");
    expect(project.model.runs().map((run) => taskOf(run).slice(0, 2))).toEqual(["T1", "T9", "T3"]);
    expect(project.model.runs()[1]!.text).not.toContain("undone");
  });

  it("gets a commit for each accepted task, which holds the tick", async () => {
    const project = await stage({
      files: { "prd.json": json([makes("T1", "a.txt"), makes("T2", "b.txt")]) },
      script: perTask({ T1: [[bash("echo bad > a.txt; touch early.txt"), CLAIM], good("a.txt")], T2: [good("b.txt")] }),
    });
    project.write("mine.txt", "uncommitted");
    expect((await project.headless("/ralph_mode --commit")).code).toBe(0);
    expect(project.sh("git log -2 --format=%s --name-only").split(/\n+/).join(" ")).toBe(
      "Make b.txt b.txt prd.json Make a.txt a.txt early.txt prd.json ",
    );
    expect(project.sh("git status --short")).toBe("?? mine.txt\n");
  });

  it("is refused with its line when it is broken, and status still tells of the last loop", async () => {
    const project = await stage({
      files: { "prd.json": json([makes("T1", "a.txt")]) },
      script: perRun(good("a.txt")),
    });
    await project.headless("/ralph_mode");
    project.write("prd.json", '[\n{"id" 1}]');
    const refused = await project.headless("/ralph_mode");
    expect([refused.code, project.model.runs().length]).toEqual([2, 1]);
    expect(refused.stderr).toContain("prd.json:2");
    const { code, stdout, stderr } = await project.ralph("status", "--json");
    expect(JSON.parse(stdout)).toMatchObject({ loop: { outcome: "complete" }, tasks: null });
    expect([code, stderr]).toEqual([2, expect.stringContaining("prd.json:2")]);
  });
});
