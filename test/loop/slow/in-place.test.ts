// An undo takes out only work that is in place.
import { describe, expect, it } from "vitest";
import { CLAIM, HANG, gate, inProcess } from "../../support/in-process.ts";
import { afterTasks } from "../nights.ts";
import { steppedProject } from "../stepped-loops.ts";

const IMPORT = "echo import >> a";
const ASKS = "Which currency?\n<promise>BLOCKED</promise>";

/** T1's first iteration adds a line and ends as `first` has it, and its later ones do nothing. T2 adds the same line. */
function twoTasks(first) {
  const userStories = ["T1", "T2"].map((id) => ({ id, title: `Build part ${id}`, passes: false }));
  const user = inProcess({
    files: { "prd.json": JSON.stringify({ userStories }), a: "0\n" },
    script({ text }) {
      if (/## Your task\n\nT2:/.test(text)) return (user.sh(`${IMPORT}; touch two`), CLAIM);
      if (user.model.requests.length > 1) return "Thinking.";
      user.sh(`${IMPORT}; touch one`);
      return first(user);
    },
  });
  return user;
}

describe("undo --task", () => {
  it.each([
    ["parked", () => ASKS],
    ["skipped", async ({ ralph }) => (await ralph("skip", "T1"), "Begun.")],
    ["failed", () => "Begun."],
  ])("of a %s task leaves the same line of a later one", async (_, first) => {
    const { loop, ralph, read } = twoTasks(first);
    await loop("--tasks --max 12");
    expect((await ralph("undo", "--task", "T1")).stdout).toMatch(/^Nothing of T1.* is in place, so no file changes/);
    expect(read("a")).toBe("0\nimport\n");
  });

  it("takes out a parked task that the user has restored", async () => {
    const { loop, ralph, read, exists } = twoTasks(() => ASKS);
    await loop("--tasks");
    await ralph("undo", "--task", "T2");
    await ralph("restore", "s1");
    expect(exists("one")).toBe(true);
    await ralph("undo", "--task", "T1");
    expect([read("a"), exists("one")]).toEqual(["0\n", false]);
  });

  it.each([[["--task", "T2"]], [["2"]]])("after undo %j leaves what the user has written again", async (words) => {
    const { loop, ralph, read, sh, exists } = twoTasks(() => ASKS);
    await loop("--tasks");
    await ralph("undo", ...words);
    sh(`${IMPORT}; sed -i '1i mine' a`);
    await ralph("undo", "--task", "T2");
    expect(read("a")).toBe("mine\n0\nimport\n");

    await ralph("restore", "s2");
    await ralph("undo", "--task", "T2");
    expect([read("a"), exists("two")]).toEqual(["0\n", false]);
  });
});

describe("undo N", () => {
  it.each([
    [[], "T3", "- [ ] T1 Task 1\n- [x] T2 Task 2\n- [ ] T3 Task 3\n", "1 2 3 4 5 T2 7 8 9 10 11"],
    [["2"], "T2 and T3", "- [ ] T1 Task 1\n- [ ] T2 Task 2\n- [ ] T3 Task 3\n", "1 2 3 4 5 6 7 8 9 10 11"],
  ])("%j after undo --task T1 takes out %s, and leaves T1 out", async (words, _, list, shared) => {
    const edits = ["sed -i 1s/.*/T1/ shared; touch one", "sed -i 6s/.*/T2/ shared", "sed -i 11s/.*/T3/ shared"];
    const user = await afterTasks(edits, { prepare: "seq 11 > shared; git add shared; git commit -qm Shared" });
    await user.ralph("undo", "--task", "T1");
    expect((await user.ralph("undo", ...words)).code).toBe(0);
    expect(user.inCopy("cat tasks.md")).toBe(list);
    expect(user.inCopy("xargs < shared").trim()).toBe(shared);
    expect(user.inCopy("ls")).not.toContain("one");
  });

  it("with no number brings nothing back that an earlier undo took out", async () => {
    const { run, ralph, sh } = steppedProject({ a: "0\n" });
    await run(["touch one", "touch two"]);
    await ralph("undo", "1");
    await ralph("undo");
    expect(sh("ls")).toBe("a\n");
  });

  it("leaves the user's edit to a file that only a parked task had changed", async () => {
    const { loop, ralph, read, write, exists } = twoTasks(() => ASKS);
    await loop("--tasks");
    write("one", "mine\n");
    await ralph("undo", "1");
    expect([read("one"), read("a"), exists("two")]).toEqual(["mine\n", "0\n", false]);
  });

  it("leaves the user's edit to a file that only a lost attempt had changed", async () => {
    const { run, ralph, read, write, exists } = steppedProject({ a: "0\n" });
    await run(["seq 9 > a", "touch b"], { flags: "--attempts 2 --check true" });
    write("a", "mine\n");
    await ralph("undo", "1");
    expect([read("a"), exists("b")]).toEqual(["mine\n", false]);
  });

  it("a second time leaves what the user has written since, but takes out what git has brought back", async () => {
    const { run, ralph, read, write, sh } = steppedProject({ a: "0\n", b: "0\n" });
    await run(["echo 1 | tee a > b; git commit -qam work"]);
    await ralph("undo");
    write("a", "mine\n");
    sh("git checkout -q b");
    await ralph("undo");
    expect([read("a"), read("b")]).toEqual(["mine\n", "0\n"]);
  });
});

it("a file that the user stages after a crash stays staged, though the failed task had staged it too", async () => {
  const stashed = gate();
  const user = inProcess({
    files: { "TODO.md": "- [ ] Hard one\n", a: "0\n" },
    script() {
      const run = user.model.requests.length;
      if (run === 1) user.sh("echo 1 > a; git commit -qam work; git add mine");
      if (run !== 2) return "Edited.";
      user.sh("git stash -q");
      stashed.open();
      return HANG;
    },
  });
  user.write("mine", "mine\n");
  const running = user.spawn("loop", "--tasks --max 12");
  await stashed;
  await user.crash(running);
  user.sh("git stash pop -q");
  expect((await user.ralph("resume")).stderr).toContain('failing the task "Hard one"');
  expect(user.sh("git diff --cached --name-only; git log --format=%s")).toBe("mine\nstart\n");
});
