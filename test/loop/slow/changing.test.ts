import { expect, it } from "vitest";
import { CLAIM, bash, inProcess } from "../../support/in-process.ts";
import { taskOf } from "../../support/task-loops.ts";
import { planOf, taskIdOf } from "../../support/worktrees.ts";

/** Each run adds a line to the file that is named after its task. */
const appends = (request) => (request.results === 0 ? bash(`echo good >> ${taskIdOf(request)}.txt`) : CLAIM);

it("changes, drops and adds tasks in a worktree, and merges a commit for each", async () => {
  const user = inProcess({ files: { "prd.json": planOf(3) }, script: appends });
  await user.loop("--worktree --tasks --max 3");
  await user.ralph("note", "--task", "T1", "Once more");
  await user.ralph("undo", "--task", "T2");
  await user.ralph("skip", "T2");
  expect((await user.ralph("add", "Write the docs")).stdout).toBe(
    'Added T4 "Write the docs" to prd.json. ralph resume goes on.\n',
  );
  expect((await user.ralph("merge")).stderr).toContain("No agent has worked on your note on T1: Once more");
  expect(user.sh("git status --porcelain")).toBe("");

  expect((await user.ralph("resume")).code).toBe(0);
  expect(user.model.runs().slice(3).map(taskIdOf)).toEqual(["T1", "T4"]);
  expect((await user.ralph("merge")).code).toBe(0);
  expect(user.sh("git log --reverse --format=%s").trim().split("\n").slice(1)).toEqual([
    "Make T1.txt",
    "Make T3.txt",
    "Write the docs",
  ]);
  expect(user.sh("git show HEAD~2:T1.txt")).toBe("good\ngood\n");
  expect(user.exists("T2.txt")).toBe(false);
  expect(JSON.parse(user.read("prd.json")).map(({ status }) => status)).toEqual(["done", "pending", "done", "done"]);
});

it.each([
  ["uncommitted", "true"],
  ["committed", "git commit -qam More"],
])("takes up tasks from the user's own list, %s, and ticks them there", async (_, commit) => {
  const user = inProcess({
    files: { "tasks.md": "# Plan\n\n- [ ] T1 One\n- [ ] T2 Two\n" },
    script(request) {
      if (request.run === 1 && request.results === 0) user.sh("sed -i '3i - [ ] T7 Seven' tasks.md");
      return appends(request);
    },
  });
  await user.loop("--worktree --tasks --max 2");
  await user.ralph("add", "Eight");
  await user.ralph("note", "--task", "T8", "Only for Eight");
  user.sh(`echo '- [ ] T9 Nine' >> tasks.md; ${commit}`);
  expect((await user.ralph("resume")).code).toBe(0);
  expect(user.model.runs().map(taskOf)).toEqual(["T1: One", "T2: Two", "T7: Seven", "T9: Nine", "T10: Eight"]);
  expect(
    user.model
      .runs()
      .filter(({ text }) => text.includes("Only for Eight"))
      .map(taskOf),
  ).toEqual(["T10: Eight"]);
  expect((await user.ralph("merge")).code).toBe(0);
  expect(user.read("tasks.md").split("\n").slice(2, -1).sort()).toEqual(
    ["T1 One", "T10 Eight", "T2 Two", "T7 Seven", "T9 Nine"].map((task) => `- [x] ${task}`),
  );
});

it("asks which loop is meant while two are not merged", async () => {
  const user = inProcess({ files: { "prd.json": planOf(1) }, script: appends });
  await user.loop("--worktree --tasks");
  await user.loop("--worktree --tasks");
  expect((await user.ralph("note", "--task", "T1", "Once more")).stderr).toContain("Several loops are not merged.");
  await user.ralph("note", "--loop", "prd", "--task", "T1", "Once more");
  expect((await user.ralph("note", "--loop", "prd-2")).stdout).toBe("There are no notes.\n");
});

it("names a note that no agent got when the work is taken without it, and gives it to no later loop", async () => {
  const user = inProcess({ files: { "prd.json": planOf(1) }, script: appends });
  await user.loop("--worktree --tasks");
  await user.ralph("note", "--task", "T1", "Once more");
  const line = "No agent has worked on your note on T1: Once more";
  expect((await user.ralph("merge", "--unfinished")).stdout).toContain(line);
  expect((await user.ralph("status")).stdout).toContain(line);
  expect((await user.ralph("note")).stdout).toBe("There are no notes.\n");
});
