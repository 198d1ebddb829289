import { describe, expect, it } from "vitest";
import { CLAIM, HANG, bash, inProcess, perRun, write } from "../support/in-process.ts";
import { status } from "../support/loops.ts";
import { good, perTask, sectionOf, states, taskOf } from "../support/task-loops.ts";
import { planOf } from "../support/worktrees.ts";

const LIST = "- [ ] T1 One\n- [ ] T2 Two\n";
const makes = (file: string, text = "made\n") => [write(file, text), CLAIM];
const results = async (user) => (await status(user)).loop.results.map(({ id, status }) => `${id} ${status}`);

describe("a note to a finished task", () => {
  it("reopens it with its code in place, and its diff, its undo and its status are of both rounds", async () => {
    const lines = "\n\n\n\n\n";
    const user = inProcess({
      files: { "prd.json": planOf(2), shared: `a${lines}b${lines}c\n` },
      script: perTask({
        T1: [
          [bash("sed -i s/a/first/ shared"), ...good("T1.txt")],
          [bash("sed -i s/c/second/ shared"), CLAIM],
        ],
        T2: [[bash("sed -i s/b/other/ shared"), ...good("T2.txt")]],
      }),
    });
    await user.loop("--tasks --max 2");
    expect((await user.ralph("note", "--task", "T1", "Rename the flag")).stdout).toBe(
      'Reopened the task "Make T1.txt". ralph resume goes on.\n',
    );
    expect(await results(user)).toEqual(["T1 open", "T2 verified"]);
    expect((await user.ralph("status")).stdout).toContain("No agent has worked on your note on T1: Rename the flag");

    expect((await user.ralph("resume")).code).toBe(0);
    const round = user.model.runs()[2]!;
    expect(sectionOf(round, "Your task")).toContain("that work is in place: T1.txt, shared");
    expect(sectionOf(round, "Notes from the user")).toContain("Rename the flag");
    expect(await results(user)).toEqual(["T1 verified", "T2 verified"]);
    expect((await status(user)).loop.maxIterations).toBe(5);
    const diff = (await user.ralph("diff", "--task", "T1")).stdout;
    expect(diff.match(/^\+\w+/gm)).toEqual(["+good", "+first", "+second"]);
    expect((await user.ralph("resume")).stderr).toContain("nothing to resume");

    await user.ralph("undo", "--task", "T1");
    expect(user.read("shared")).toBe(`a${lines}other${lines}c\n`);
    expect(user.exists("T1.txt")).toBe(false);
    await user.ralph("skip", "T1");
    expect((await user.ralph("resume")).code).toBe(0);
    expect(user.model.runs()).toHaveLength(3);
    expect(states(user.read("prd.json"))).toEqual(["pending", "done"]);
  });

  it("lets the task change its own tests, and proves it as a whole", async () => {
    const version = (flag: string) => [
      write("cli.js", `exports.flag = () => "${flag}";\n`),
      write(
        "cli.test.js",
        `require("node:test")("names the flag", () => require("node:assert").equal(require("./cli.js").flag(), "${flag}"));\n`,
      ),
      CLAIM,
    ];
    const user = inProcess({
      files: {
        "tasks.md": "- [ ] T1 Add a flag\n",
        "cli.js": 'exports.flag = () => "";\n',
        "old.test.js": 'require("node:test")("runs", () => {});\n',
      },
      script: perTask({ T1: [version("--csv"), version("--export")] }),
    });
    await user.loop("--tasks --check 'node --test'");
    await user.ralph("note", "--task", "T1", "Call it --export");
    await user.ralph("resume");
    expect(user.model.runs()).toHaveLength(2);
    expect((await status(user)).loop.results).toMatchObject([{ status: "verified", tests: ["names the flag"] }]);
  });

  it("waits for the task in hand, in a running loop", async () => {
    const user = inProcess({
      files: { "tasks.md": LIST },
      script: perTask({
        T1: [makes("one"), makes("one", "changed\n")],
        T2: [
          [write("two", "half"), async () => (await user.ralph("note", "--task", "T1", "Change it"), "Half done.")],
          makes("two"),
        ],
      }),
    });
    expect((await user.loop("--tasks --max 3")).code).toBe(0);
    expect(user.model.runs().map(taskOf)).toEqual(["T1: One", "T2: Two", "T2: Two", "T1: One"]);
  });
});

describe.each([
  ["in the checkout", ""],
  ["with workers", "--parallel 2"],
])("while a loop runs %s", (_, flags) => {
  it("holds a claim until the agent has had the note, and takes up a new task", async () => {
    const meanwhile = async () => {
      await user.ralph("note", "--task", "T1", "Use tabs");
      await user.ralph("add", "Three");
      return CLAIM;
    };
    const user = inProcess({
      files: { "tasks.md": "- [ ] T1 One\n" },
      script: perTask({ T1: [[write("one", "spaces"), meanwhile], makes("one", "tabs")], T2: [makes("three")] }),
    });
    const { code, stderr } = await user.loop(`--tasks --max 1 ${flags}`);
    expect(code).toBe(0);
    expect(user.model.runs().map(({ text }) => text.includes("Use tabs"))).toEqual([false, true, false]);
    expect(user.read("tasks.md")).toBe("- [x] T1 One\n- [x] T2 Three\n");
    expect(stderr).not.toContain("No agent has worked");
  });
});

it("reopens a task with workers, and takes both rounds out again", async () => {
  const user = inProcess({
    files: { "prd.json": planOf(2) },
    script: perTask({ T1: [good("T1.txt"), makes("more")], T2: [good("T2.txt")] }),
  });
  await user.loop("--tasks --parallel 2");
  await user.ralph("note", "--task", "T1", "More");
  expect((await user.ralph("resume")).code).toBe(0);
  expect(await results(user)).toEqual(["T1 verified", "T2 verified"]);
  await user.ralph("undo", "--task", "T1");
  expect(user.sh("git ls-files --others --exclude-standard")).toBe("T2.txt\n");
});

it("keeps every task when several are added at once", async () => {
  const user = inProcess({
    files: { "tasks.md": "- [x] One\n" },
    script: ({ run, results }) => makes(`file${run}`)[results]!,
  });
  await Promise.all(["Two", "Three"].map((title) => user.ralph("add", title)));
  await user.loop("--tasks");
  expect(user.read("tasks.md").trim().split("\n").sort()).toEqual(["- [x] One", "- [x] Three", "- [x] Two"]);
});

describe("after a list is complete", () => {
  const complete = async () => {
    const user = inProcess({
      files: { "tasks.md": "- [ ] T1 One\n" },
      script: ({ run, results }) => makes(`file${run}`)[results]!,
    });
    await user.loop("--tasks --max 1");
    return user;
  };

  it.each([
    ["add", (user) => user.ralph("add", "Two")],
    ["an edit by hand", (user) => user.write("tasks.md", "- [x] T1 One\n- [ ] T2 Two\n")],
    ["a note to no task", (user) => user.ralph("note", "Two")],
  ])("%s gives a resume a task, and three iterations", async (_, change) => {
    const user = await complete();
    await change(user);
    expect((await user.ralph("resume")).code).toBe(0);
    expect(user.read("tasks.md")).toBe("- [x] T1 One\n- [x] T2 Two\n");
    expect((await status(user)).loop).toMatchObject({ iterations: 2, maxIterations: 4 });
  });

  it("keeps to a cap that the resume gives, and refuses a task that is there", async () => {
    const user = await complete();
    await user.ralph("add", "Two");
    expect((await user.ralph("add", "two")).stderr).toContain('tasks.md has the task T2 "Two" already.');
    await user.ralph("resume", "--max", "2");
    expect((await status(user)).loop.maxIterations).toBe(2);
  });
});

describe("a follow-up to a job", () => {
  it.each(["--check true", "--until 'test -e file1'"])("is what a resume goes on with: %s", async (goal) => {
    const user = inProcess({ script: ({ run, results }) => makes(`file${run}`)[results]! });
    await user.loop(`--max 1 ${goal} job`);
    expect((await user.ralph("note", "Also the docs")).stdout).toBe("Noted. ralph resume goes on.\n");
    expect((await user.ralph("resume")).code).toBe(0);
    expect(user.model.runs().map(({ text }) => text.includes("Also the docs"))).toEqual([false, true]);
    expect((await status(user)).loop.maxIterations).toBe(4);
  });

  it("is named when the cap comes first, and never reaches another loop", async () => {
    const user = inProcess({ script: perRun(async () => (await user.ralph("note", "Too late"), CLAIM), CLAIM) });
    const first = await user.loop("--max 1 --check true job");
    expect(first.stderr).toContain("No agent has worked on your note: Too late");
    await user.ralph("note", "Also the docs");
    const second = await user.loop("--check true another job");
    expect(second.stderr).toContain("This was meant for an earlier loop, and no agent got it: Also the docs");
    expect(sectionOf(user.model.runs()[1]!, "Notes from the user")).toBe("");
  });
});

it("neither loses nor doubles a note or a task through a kill", async () => {
  const user = inProcess({
    files: { "tasks.md": LIST },
    script: perTask({ T1: [makes("one"), makes("one", "changed")], T2: [[HANG], makes("two")], T3: [makes("three")] }),
  });
  const running = user.spawn("loop", "--tasks");
  await user.model.run(2);
  await user.ralph("note", "--task", "T1", "Change it");
  await user.ralph("add", "Three");
  await user.crash(running);
  user.sh("cp -r .ralph/inbox ~/letters");
  await user.ralph("resume");
  // As if each letter had been read, and the kill had come before its file was removed.
  user.sh("cp -r ~/letters/. .ralph/inbox");
  expect((await user.ralph("note")).stdout).toBe("1. (task T1) Change it\n");
  expect(user.read("tasks.md")).toBe("- [x] T1 One\n- [x] T2 Two\n- [x] T3 Three\n");
  expect(user.read("one")).toBe("changed");
  expect((await user.ralph("resume")).stderr).toContain("nothing to resume");
});

it("tells the agent of no parked task as a later one, and puts the notes before a check's output", async () => {
  const user = inProcess({
    files: { "tasks.md": `${LIST}- [ ] T3 Three\n` },
    script: perTask({ T1: [["Which?\n<promise>BLOCKED</promise>"]], T2: [makes("two")] }),
  });
  await user.ralph("note", "Use tabs");
  await user.loop("--tasks --max 2 --check 'echo red; false'");
  const second = user.model.runs()[1]!;
  expect(sectionOf(second, "Later tasks, not to be done now")).toBe("- T3: Three");
  expect(second.text.match(/^## (?:Notes|Failing)/gm)).toEqual(["## Notes", "## Failing"]);
});

it("calls no file with conflict markers the user's work to build on", async () => {
  const user = inProcess({ files: { a: "a\n", b: "b\n" } });
  await user.loop("--max 1 --check true job");
  user.write("a", "<<<<<<< HEAD\nmine\n=======\ntheirs\n>>>>>>> other\n");
  user.write("b", "edited\n");
  await user.ralph("resume", "--max", "2");
  expect(sectionOf(user.model.runs()[1]!, "Since the last iteration")).toBe(
    "The user changed these, so build on them as they are: b",
  );
});
