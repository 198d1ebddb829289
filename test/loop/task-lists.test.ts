import { describe, expect, it } from "vitest";
import { CLAIM, bash, gate, inProcess, perRun, write } from "../support/in-process.ts";
import { status } from "../support/loops.ts";
import { good, json, makes, perTask, sectionOf, states, taskOf } from "../support/task-loops.ts";

describe("a task loop", () => {
  it("takes five tasks through a false claim and a hopeless task", async () => {
    const plan = [
      makes("T1", "a.txt"),
      makes("T2", "b.txt", { depends_on: ["T1"] }),
      makes("T3", "c.txt", { depends_on: ["T2"] }),
      makes("T4", "d.txt", { depends_on: ["T5"] }),
      makes("T5", "e.txt", { depends_on: ["T1"] }),
    ];
    const project = inProcess({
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
    const { stderr } = await project.loop('--tasks --max 20 --check "grep sound shared.txt"');
    const summary = stderr.slice(stderr.search(/^. \w+ after \d+ iterations/m));

    const runs = model.runs();
    expect(runs.map((run) => taskOf(run).slice(0, 2)).join(" ")).toBe("T1 T1 T2 T2 T2 T2 T2 T2 T2 T5 T4");
    expect(sectionOf(runs[0]!, "Your task")).not.toContain("b.txt");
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

describe("what the agent does to the list", () => {
  const plan = [makes("T1", "a.txt"), makes("T2", "b.txt")];

  it.each([true, false])("is put back when it breaks the rules (in git: %s)", async (git) => {
    const cheat = [
      { ...plan[0], status: "done", verification: { command: "true" } },
      { ...plan[1], status: "done" },
    ];
    const project = inProcess({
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
    const { code, stderr } = await project.loop("--tasks");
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
    const project = inProcess({
      files: { "prd.json": json([plan[0]]), "notes/mine.txt": "keep\n" },
      script: perTask({
        T1: [[write("prd.json", json([plan[0], ...added])), ...good("a.txt")]],
        T2: [good("b.txt")],
        T3: [[CLAIM]],
      }),
    });
    const { code, stderr } = await project.loop("--tasks --max 4");
    expect(sectionOf(project.model.runs()[3]!, "From the loop")).toContain(
      "T3 is not done: its verification may not run",
    );
    expect(stderr).toMatch(/The guard blocked .*rm -rf notes/);
    expect([code, project.read("notes/mine.txt")]).toEqual([3, "keep\n"]);
    expect((await status(project)).tasks).toMatchObject({ total: 3, done: 2 });
  });

  it("follows a task with no id through rewording, into QA", async () => {
    const project = inProcess({
      files: { "TODO.md": "- [ ] Add the parser\n" },
      script: perRun(
        [write("parser.js", "export const parse = () => 1;\n"), "Begun."],
        [write("TODO.md", "- [x] Add the parser (see parser.js)\n"), "Ticked."],
        "Thinking.",
      ),
    });
    const { code } = await project.loop("--tasks --qa --max 3");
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
    const project = inProcess({
      files: { "docs/my plan.md": list(" ", "/") },
      script: ({ run, step }) => (step === 0 ? write(`${run}.txt`, "work") : CLAIM),
    });
    const { code, stderr } = await project.loop('--tasks="docs/my plan.md"');
    expect(project.model.runs().map(taskOf)).toEqual(["Second", "First"]);
    expect([code, project.read("docs/my plan.md")]).toEqual([0, list("x", "x")]);
    expect(stderr).toMatch(/Complete \(unverified\)[^]*Neither done nor picked: Dropped/);

    // Nothing of that ending carries over to a list with new work.
    project.write("docs/my plan.md", list(" ", "x"));
    expect((await project.loop('--tasks="docs/my plan.md"')).code).toBe(0);
    expect(project.model.runs().map(taskOf)).toEqual(["Second", "First", "First"]);
  });

  it("is read again after a pause", async () => {
    const held = gate<string>();
    const project = inProcess({
      files: { "prd.json": json([makes("T1", "a.txt"), makes("T2", "b.txt"), makes("T3", "c.txt")]) },
      script: perTask({ T1: [[write("a.txt", "good"), held]], T3: [good("c.txt")], T9: [good("z.txt")] }),
    });
    const running = project.start("loop", "--tasks");
    await project.model.request(2);
    await project.ralph("pause");
    held.open(CLAIM);
    await running.printed("Paused. Resume");
    const [first, second, third] = JSON.parse(project.read("prd.json"));
    project.write(
      "prd.json",
      json([first, { ...second, status: "done" }, third, makes("T9", "z.txt", { priority: 1 })]),
    );
    await project.ralph("resume");
    expect((await running.finished()).stderr).toContain("4 of 4 tasks done");
    expect(project.model.runs().map((run) => taskOf(run).slice(0, 2))).toEqual(["T1", "T9", "T3"]);
    expect(project.model.runs()[1]!.text).not.toContain("undone");
  });

  it("gets a commit for each accepted task, which holds the tick", async () => {
    const project = inProcess({
      files: { "prd.json": json([makes("T1", "a.txt"), makes("T2", "b.txt")]) },
      script: perTask({ T1: [[bash("echo bad > a.txt; touch early.txt"), CLAIM], good("a.txt")], T2: [good("b.txt")] }),
    });
    project.write("mine.txt", "uncommitted");
    expect((await project.loop("--tasks --commit")).code).toBe(0);
    expect(project.sh("git log -2 --format=%s --name-only").split(/\n+/).join(" ")).toBe(
      "Make b.txt b.txt prd.json Make a.txt a.txt early.txt prd.json ",
    );
    expect(project.sh("git status --short")).toBe("?? mine.txt\n");
  });

  it("is refused with its line when it is broken, and status still tells of the last loop", async () => {
    const project = inProcess({
      files: { "prd.json": json([makes("T1", "a.txt")]) },
      script: perRun(good("a.txt")),
    });
    await project.loop("--tasks");
    project.write("prd.json", '[\n{"id" 1}]');
    const refused = await project.loop("--tasks");
    expect([refused.code, project.model.runs().length]).toEqual([2, 1]);
    expect(refused.stderr).toContain("prd.json:2");
    const { code, stdout, stderr } = await project.ralph("status", "--json");
    expect(JSON.parse(stdout)).toMatchObject({ loop: { outcome: "complete" }, tasks: null });
    expect([code, stderr]).toEqual([2, expect.stringContaining("prd.json:2")]);
  });
});

it("names the boxes that it leaves open, at the start and in the ending, but no step of a task that a loop accepted", async () => {
  const project = inProcess({
    files: {
      "TODO.md":
        "- [x] Basket\n  - [ ] Totals\n- [ ] Footer\n  - [ ] Links\n• [ ] Header\n\n## Deferred\n- [ ] Invoices\n",
    },
    script: perTask({ Footer: [good("footer.txt")] }),
  });
  for (let loops = 0; loops < 2; loops++) {
    const { stderr } = await project.loop("--tasks");
    const [start, ending] = stderr.split(/^. Complete/m);
    for (const words of ["Totals", "Header", "Invoices"]) expect(start).toContain(words);
    expect(ending).toContain('Neither done nor picked: Header (line 5), "Totals" in "Basket", Invoices');
    expect(stderr).not.toContain("Links");
  }
  expect(project.model.runs()).toHaveLength(1);
});
