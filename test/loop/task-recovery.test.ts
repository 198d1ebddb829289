import { describe, expect, it } from "vitest";
import { CLAIM, HANG, bash, inProcess, perRun, write } from "../support/in-process.ts";
import { status } from "../support/loops.ts";
import { json, perTask, sectionOf, taskOf } from "../support/task-loops.ts";

const story = (id: string, file: string) => ({
  id,
  title: file,
  passes: false,
  verification: { command: `ls | grep -q ^${file}` },
});
const OPEN = json({ userStories: [story("S1", "a.txt"), story("S2", "b.txt")] });
const TICKED = OPEN.replace("false", "true");
const makes = (file: string) => [write(file, "made\n"), CLAIM];

describe("a tick that nobody verified", () => {
  it.each([
    ["a timeout", "--max 1 --timeout 2s", HANG, 3],
    ["the budget", "--max-tokens 50k", { ...bash("true"), usage: { input: 60_000 } }, 3],
    ["a provider's refusal", "", { status: 401 }, 1],
  ])("does not outlast %s", async (_, flags, reply, exitCode) => {
    const project = inProcess({ files: { "prd.json": OPEN }, script: perRun([write("prd.json", TICKED), reply]) });
    const { code } = await project.loop(`--tasks ${flags}`);
    expect([code, project.model.requests.length, project.read("prd.json")]).toEqual([exitCode, 2, OPEN]);
  });

  it("does not outlast Ctrl+C", async () => {
    const project = inProcess({ files: { "prd.json": OPEN }, script: perRun([write("prd.json", TICKED), HANG]) });
    const running = project.start("loop", "--tasks");
    await project.model.request(2);
    running.interrupt();
    expect((await running.finished()).stderr).toContain("Stopped");
    expect(project.read("prd.json")).toBe(OPEN);
  });

  it.each(["resume", "loop --tasks"])("is taken back by %s after kill -9", async (command) => {
    const project = inProcess({
      files: { "TODO.md": "- [ ] One\n- [ ] Two\n" },
      script: perRun([write("TODO.md", "- [x] One, at last\n- [x] Two\n"), HANG], makes("one.txt")),
    });
    const first = project.spawn("loop", "--tasks");
    await project.model.request(2);
    await project.crash(first);

    const { code, stderr } = await project.ralph(...command.split(" "));
    expect(stderr).toContain('The task "One, at last" is open again');
    expect(stderr).toContain('Ticked since the loop was cut off, and not verified: "Two".');
    expect([code, project.model.runs().map(taskOf)]).toEqual([0, ["One", "One, at last"]]);
  });
});

describe("a task loop", () => {
  it("leaves what the user edits after a crash, when the task is then set aside", async () => {
    const project = inProcess({
      files: { "prd.json": OPEN },
      script: perTask({
        S1: [
          [write("first", "agent\n"), "Half."],
          [write("second", "x"), HANG],
        ],
        S2: [makes("b.txt")],
      }),
    });
    const first = project.spawn("loop", "--tasks");
    await project.model.request(4);
    await project.crash(first);
    project.sh("echo mine >> first");
    await project.ralph("skip", "S1");
    await project.ralph("resume");
    expect([project.read("first"), project.exists("second")]).toEqual(["agent\nmine\n", false]);
  });

  it("does a task again after undo and resume", async () => {
    const project = inProcess({
      files: { "prd.json": OPEN },
      script: perTask({ S1: [makes("a.txt")], S2: [makes("b.txt")] }),
    });
    expect((await project.ralph("loop", "--tasks")).code).toBe(0);
    await project.ralph("undo");
    expect([project.read("prd.json"), project.exists("b.txt")]).toEqual([TICKED, false]);
    expect((await status(project)).tasks.next.id).toBe("S2");

    expect((await project.ralph("resume")).code).toBe(0);
    expect(project.model.runs().map(taskOf)).toEqual(["S1: a.txt", "S2: b.txt", "S2: b.txt"]);
    expect(await status(project)).toMatchObject({ loop: { iterations: 3, verified: true }, tasks: { done: 2 } });
  });

  it("gates the task after a failed one by the check which that one broke, and tries it again on resume", async () => {
    const stuck = ["No idea."];
    const project = inProcess({
      files: { "prd.json": OPEN, "build.txt": "sound\n" },
      script: perTask({
        S1: [[write("build.txt", "broken\n")], ...Array(6).fill(stuck), makes("a.txt")],
        S2: [
          [bash("touch b.txt; echo broken > build.txt"), CLAIM],
          [write("build.txt", "sound\n"), CLAIM],
        ],
      }),
    });
    const { code } = await project.loop('--tasks --max 20 --check "grep sound build.txt"');
    expect(sectionOf(project.model.runs()[8]!, "From the loop")).toContain("passed before it, and fails now");
    // This dialect has no word for failed.
    expect([code, project.read("prd.json").match(/true|false/g)]).toEqual([5, ["false", "true"]]);
    expect((await status(project)).tasks).toMatchObject({
      next: null,
      blocked: expect.stringMatching(/Failed: S1.* on a resume/),
    });

    const next = await project.ralph("context");
    const resumed = await project.ralph("resume");
    expect(next.stdout).toBe(`${project.model.runs()[9]!.last}\n`);
    expect([resumed.code, resumed.stderr]).toEqual([0, expect.not.stringContaining("Needs you")]);
  });

  it("undoes the scoreboard with its list when git ignores both", async () => {
    const project = inProcess({
      files: { ".gitignore": ".agent/\n", ".agent/TASKS.json": json([story("S1", "a.txt")]) },
      script: perRun(makes("a.txt")),
    });
    await project.loop("--tasks");
    expect(project.read(".agent/task.md")).toContain("[x] a.txt");
    await project.ralph("undo");
    expect(project.read(".agent/task.md")).toContain("[ ] a.txt");
  });

  it("keeps a copy of the agent's version of a list that lies outside the repository", async () => {
    const project = inProcess({ script: perRun([write("../plan.md", "Gone.\n"), "Tidied."]) });
    project.write("../plan.md", "- [ ] One\n");
    const { stderr } = await project.loop("--tasks=../plan.md --max 1");
    const copy = /The agent's version is in (\S+)\.$/m.exec(stderr)![1]!;
    expect([project.read("../plan.md"), project.read(copy)]).toEqual(["- [ ] One\n", "Gone.\n"]);
  });

  it("does not fail a task for the strikes of the one that it replaced", async () => {
    const project = inProcess({
      files: { "TODO.md": "- [ ] Hard\n" },
      script: perTask({ Hard: [["No idea."]], Easy: [["Reading."], makes("easy.txt")] }),
    });
    await project.loop("--tasks --max 5");
    project.write("TODO.md", "- [ ] Easy\n- [~] Hard\n");
    expect((await project.ralph("resume", "--max", "9")).code).toBe(0);
    expect(project.read("TODO.md")).toBe("- [x] Easy\n- [~] Hard\n");
  });

  it("ends with the line of a list that broke in a pause, keeps the user's bytes, and names a stray tick", async () => {
    const list = json([story("S1", "a.txt"), story("S2", "b.txt")]);
    const project = inProcess({
      files: { ".agent/TASKS.json": list },
      script: perTask({
        S1: [[() => (project.write(".ralph/PAUSE", ""), write("a.txt", "a")), CLAIM]],
        S2: [makes("b.txt")],
      }),
    });
    const running = project.start("loop", "--tasks");
    await running.printed("Paused.");
    const sound = project.read(".agent/TASKS.json");
    project.write(".agent/TASKS.json", "[\n{ oops");
    await project.ralph("resume");
    const { code, stderr } = await running.finished();
    expect([code, stderr]).toEqual([1, expect.stringContaining(".agent/TASKS.json:2")]);
    expect(project.read(".agent/TASKS.json")).toBe("[\n{ oops");

    project.write(".agent/TASKS.json", sound);
    project.write(".agent/task.md", project.read(".agent/task.md").replace("[ ]", "[x]"));
    const resumed = await project.ralph("resume");
    expect(resumed.stderr).toContain("The tick on S2 in .agent/task.md was removed, since .agent/TASKS.json decides.");
    expect([resumed.code, project.model.runs().map(taskOf)]).toEqual([0, ["S1: a.txt", "S2: b.txt"]]);
  });

  it("says that a failed task's changes stay, outside git", async () => {
    const project = inProcess({
      git: false,
      files: { "TODO.md": "- [ ] One\n- [ ] Two\n" },
      script: perTask({ One: [[write("half.txt", "half")], ["No idea."]], Two: [makes("two.txt")] }),
    });
    const { code, stderr } = await project.loop("--tasks");
    expect(stderr).toContain("Outside git, its changes to half.txt stay.");
    expect([code, project.read("TODO.md"), project.exists("half.txt")]).toEqual([5, "- [!] One\n- [x] Two\n", true]);
  });
});
