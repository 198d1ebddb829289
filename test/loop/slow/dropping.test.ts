import { describe, expect, it } from "vitest";
import { CLAIM, HANG, bash, inProcess } from "../../support/in-process.ts";
import { eventually } from "../../support/processes.ts";
import { perTask } from "../../support/task-loops.ts";
import { subjectsOf } from "../nights.ts";

const LIST = "- [ ] T1 One\n- [ ] T2 Two\n";
const does = (command: string) => [bash(command), CLAIM];
const hangsAfter = (command: string) => [bash(command), HANG];
const subjects = (user) => subjectsOf(user).slice(1);

/** Kills the loop once the scripted model has had this many requests. */
async function crash(user, requests: number, name: string, line?: string) {
  const running = user.spawn(name, line);
  await eventually(() => expect(user.model.requests).toHaveLength(requests));
  await user.crash(running);
}

describe("work that a crash cut off belongs to its task", () => {
  async function cutOffInT2(flag = "") {
    const user = inProcess({
      files: { "tasks.md": LIST, shared: "a\n\n\n\nb\n" },
      script: perTask({
        T1: [does("touch one; sed -i s/a/first/ shared"), does("touch again")],
        T2: [hangsAfter("echo half > half; sed -i s/b/half/ shared"), does("touch two")],
      }),
    });
    await crash(user, 4, "loop", `--tasks ${flag}`);
    return user;
  }

  it.each([
    ["undone and skipped", true],
    ["only skipped", false],
  ])("and is not merged once that is %s", async (_, isUndone) => {
    const user = await cutOffInT2("--worktree");
    expect((await user.ralph("diff", "--task", "T2")).stdout.match(/^\+\w+/gm)).toEqual(["+half", "+half"]);
    if (isUndone) expect((await user.ralph("undo", "--task", "T2")).stdout).toContain("2 files: half, shared");
    await user.ralph("skip", "T2");
    expect((await user.ralph("merge", "--unfinished")).code).toBe(0);
    expect(subjects(user)).toEqual(["One"]);
    expect(user.exists("half")).toBe(false);
    expect(user.read("shared")).toBe("first\n\n\n\nb\n");
  });

  it("after an undo of another task too, so that a skip sets it aside and keeps the user's edits", async () => {
    const user = await cutOffInT2();
    user.sh("echo mine > mine");
    await user.ralph("undo", "--task", "T1");
    await user.ralph("skip", "T2");
    expect((await user.ralph("resume")).code).toBe(0);
    expect(user.sh("ls")).toBe("again\nmine\nshared\ntasks.md\n");
    expect(user.read("shared")).toBe("a\n\n\n\nb\n");
    // T1's new iteration has the number of the one that was cut off.
    expect((await user.ralph("diff", "--task", "T1", "--stat")).stdout).not.toContain("half");
  });

  it("in a second round, which goes with the first", async () => {
    const user = inProcess({
      files: { "tasks.md": LIST },
      script: perTask({ T1: [does("echo 1 > one"), hangsAfter("echo 2 >> one; touch half")], T2: [does("touch two")] }),
    });
    await user.loop("--worktree --tasks");
    await user.ralph("note", "--task", "T1", "Change it");
    await crash(user, 6, "resume");
    expect((await user.ralph("undo", "--task", "T1")).stdout).toContain("That removes half, one.");
    await user.ralph("skip", "T1");
    await user.ralph("resume");
    expect((await user.ralph("merge")).code).toBe(0);
    expect(subjects(user)).toEqual(["Two"]);
    expect(user.sh("ls")).toBe("tasks.md\ntwo\n");
  });
});

it("takes back two tasks whose rounds alternate on one line, and keeps a third", async () => {
  const user = inProcess({
    files: { "tasks.md": `${LIST}- [ ] T3 Three\n`, line: "0\n" },
    script: perTask({
      T1: [does("echo 1 > line"), does("echo 3 > line")],
      T2: [does("echo 2 > line")],
      T3: [does("touch three")],
    }),
  });
  await user.loop("--tasks");
  await user.ralph("note", "--task", "T1", "Change it");
  await user.ralph("resume");
  expect((await user.ralph("undo", "--task", "T1")).stderr).toContain(
    "In the way: T2. undo --task T1 --with-later takes that back too.",
  );
  expect((await user.ralph("undo", "--with-later")).stderr).toContain("--with-later goes with --task.");
  expect((await user.ralph("undo", "--task", "T2", "--with-later")).stdout).toContain("undo of the tasks T2, T1:");
  expect(user.read("line")).toBe("0\n");
  expect(user.read("tasks.md")).toBe(`${LIST}- [x] T3 Three\n`);
});

it("warns at a restore of the user's edits to the list, and not of the undo's own", async () => {
  const user = inProcess({
    files: { "tasks.md": LIST },
    script: perTask({ T1: [does("touch a")], T2: [does("touch b")] }),
  });
  await user.loop("--tasks");
  await user.ralph("undo", "--task", "T1");
  expect((await user.ralph("restore")).stdout).not.toContain("your own later edits");
  await user.ralph("undo", "--task", "T1");
  user.sh("echo mine >> tasks.md");
  expect((await user.ralph("restore")).stdout).toContain("That takes away your own later edits to tasks.md.");
});

it("says nothing more of a dropped task's work, and does not call a task that only has a note taken back", async () => {
  const user = inProcess({
    files: { "tasks.md": `${LIST}- [ ] T3 Three\n`, "test/a.sh": "test ! -e two\n" },
    script: perTask({
      T1: [does("touch one"), hangsAfter("touch again"), does("touch again")],
      T2: [does("touch two; echo true > test/a.sh"), [CLAIM]],
      T3: [does("touch three")],
    }),
  });
  const { stderr } = await user.loop('--worktree --tasks --check "sh test/a.sh" --no-review');
  expect(stderr).toMatch(/Two · Disputed[^]*New files committed: one, two, three\n.*Existing tests edited/);
  await user.ralph("note", "--task", "T1", "Change it");
  await crash(user, user.model.requests.length + 2, "resume");
  await user.ralph("undo", "--task", "T2");
  await user.ralph("skip", "T2");
  expect((await user.ralph("status")).stdout.match(/Taken back.*/g)).toEqual([expect.stringContaining("T2")]);
  const summary = (await user.ralph("resume")).stderr;
  expect(summary).toContain("New files committed: one, three, again\n");
  expect(summary).not.toMatch(/Disputed|Existing tests edited/);
});
