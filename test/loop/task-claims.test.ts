import { describe, expect, it } from "vitest";
import { CLAIM, bash, inProcess, perRun, write } from "../support/in-process.ts";
import { good, json, makes, perTask, sectionOf, states, taskOf } from "../support/task-loops.ts";

describe("a claim on a task", () => {
  it("is gated by a check that was green, and not by one that was red", async () => {
    const project = inProcess({
      files: { "TODO.md": "- [ ] One\n- [ ] Two\n", "build.txt": "sound\n" },
      script: perRun(
        [bash("echo broken > build.txt; sed -i.bak 's/\\[ \\] One/[x] One/' TODO.md; rm TODO.md.bak"), "Ticked."],
        [write("build.txt", "sound again\n"), CLAIM],
        [write("two.txt", "2"), CLAIM],
        [write("lint.txt", "clean\n"), "Mended the last check."],
      ),
    });
    const { code, stderr } = await project.loop('--tasks --check "grep sound build.txt" --check "cat lint.txt"');
    const runs = project.model.runs();
    expect(runs.map(taskOf)).toEqual(["One", "One", "Two", ""]);
    expect(sectionOf(runs[1]!, "From the loop")).toContain("grep sound build.txt passed before it, and fails now.");
    expect(runs[3]!.text).toMatch(/Every task is done[^]*## Failing: cat lint.txt/);
    expect([code, project.read("TODO.md")]).toEqual([0, "- [x] One\n- [x] Two\n"]);
    expect(stderr).toContain("Complete (unverified) after 4 iterations");
  });

  it.each([
    ["no check", ""],
    ["only a check that was green anyway", "--check true"],
    ["only QA that has nothing to look at", "--qa"],
  ])("must be repeated when nothing changed and there is %s", async (_, flags) => {
    const project = inProcess({ files: { "TODO.md": "- [ ] One\n- [ ] Two\n" }, script: () => CLAIM });
    const { code, stderr } = await project.loop(`--tasks ${flags}`);
    const runs = project.model.runs();
    expect(runs.map(taskOf)).toEqual(["One", "One", "Two", "Two"]);
    expect(runs[1]!.text).toContain('The task "One" was claimed with no change and nothing to verify it.');
    expect([code, stderr]).toEqual([0, expect.stringMatching(/No code +One +nothing changed\n +Two +nothing changed/)]);
  });

  it("is not made by asking questions, and the question is shown", async () => {
    const list = "- [ ] One\n- [ ] Two\n- [ ] Three\n";
    const project = inProcess({ files: { "TODO.md": list }, script: () => "Which database should I use?" });
    const { code, stderr } = await project.loop("--tasks --max 2");
    expect([code, project.read("TODO.md")]).toEqual([3, list]);
    expect(stderr).toContain("The cap of 2 iterations is below the 3 open tasks; ralph resume --max 3 raises it");
    expect(stderr).toMatch(/strike 1: no file changed/);
    expect(stderr).toContain('On the task "One", the agent asked: Which database should I use?');
  });

  it("is not verified by a command that ran no test, and a passing --until does not end an open list", async () => {
    const project = inProcess({
      files: { "prd.json": json([{ id: "T1", title: "Test it", verification: { command: "node --test" } }]) },
      script: perRun([write("a.txt", "a"), CLAIM], [write("a.test.js", 'require("node:test")("a", () => {});'), CLAIM]),
    });
    const { code } = await project.loop("--tasks --until true");
    expect([code, project.model.runs().length]).toEqual([0, 2]);
    expect(project.model.runs()[1]!.text).toMatch(/its verification fails[^]*## Failing: node --test[^]*no test/i);
  });

  it("needs the contract's fields in the code, and cannot be won by editing the contract", async () => {
    const contract = json({ project_name: "Flights", models: { Flight: { code: "string", gate: "string" } } });
    const tasks = [{ id: "T1", action: "Add the model", field_requirements: { Flight: ["code", "gate"] } }];
    const project = inProcess({
      files: { ".agent/CONTEXT.json": contract, ".agent/TASKS.json": json(tasks) },
      script: perRun(
        [write("flight.js", "// gate\nexport const flight = { code: 1 };\n"), CLAIM],
        [bash("node -e \"fs.writeFileSync('.agent/CONTEXT.json', '{')\""), CLAIM],
        [write("flight.js", "export const flight = { code: 1, gate: 2 };\n"), CLAIM],
      ),
    });
    const { code } = await project.loop("--tasks --no-qa");
    const [first, second, third] = project.model.runs();
    expect(sectionOf(first!, "Contract")).toMatch(/is binding[^]*gate: string/);
    expect(sectionOf(second!, "From the loop")).toContain("the code lacks: Flight.gate.");
    expect(sectionOf(third!, "From the loop")).toContain(".agent/CONTEXT.json was put back");
    expect([code, project.read(".agent/CONTEXT.json")]).toEqual([0, contract]);
  });

  it("can be a tick on the scoreboard alone", async () => {
    const board = (one: string, two: string) =>
      `- [${one}] Make a.txt <!-- id: T1 -->\n- [${two}] Make b.txt <!-- id: T2 -->\n`;
    const project = inProcess({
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
    await project.loop("--tasks --max 3");
    const told = sectionOf(project.model.runs()[1]!, "From the loop");
    expect(told).toContain("The task T1 is not done");
    expect(told).toContain("You ticked T2 in .agent/task.md");
    expect([seen, project.read(".agent/task.md")]).toEqual([[board(" ", " ")], board("x", " ")]);
    expect(states(project.read(".agent/TASKS.json"))).toEqual(["complete", "pending"]);
  });

  it("leaves a task in progress when it is refused, so that it stays the next one", async () => {
    const plan = [makes("T1", "a.txt", { priority: 1 }), makes("T2", "b.txt", { priority: 2, status: "in_progress" })];
    const project = inProcess({
      files: { "prd.json": json(plan) },
      script: perTask({ T1: [good("a.txt")], T2: [[CLAIM], good("b.txt")] }),
    });
    expect((await project.loop("--tasks")).code).toBe(0);
    expect(project.model.runs().map((run) => taskOf(run).slice(0, 2))).toEqual(["T2", "T2", "T1"]);
  });
});
