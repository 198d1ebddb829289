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
  expect(user.model.runs().map(taskOf)).toEqual(["T1: One", "T2: Two", "T7: Seven", "T9: Nine", "T8: Eight"]);
  expect(
    user.model
      .runs()
      .filter(({ text }) => text.includes("Only for Eight"))
      .map(taskOf),
  ).toEqual(["T8: Eight"]);
  expect((await user.ralph("merge")).code).toBe(0);
  expect(user.read("tasks.md").split("\n").slice(2, -1).sort()).toEqual(
    ["T1 One", "T2 Two", "T7 Seven", "T8 Eight", "T9 Nine"].map((task) => `- [x] ${task}`),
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

it.each([
  ["merge", "- [x] T1 One\n- [ ] T2 Two\n", { id: "T2", title: "Two" }],
  ["discard", "- [ ] T1 One\n", { id: "T1", title: "One" }],
])("after %s, the list and status agree on a task that was added and never begun", async (verb, list, next) => {
  const user = inProcess({ files: { "tasks.md": "- [ ] T1 One\n" }, script: appends });
  await user.loop("--worktree --tasks");
  await user.ralph("add", "Two");
  await user.ralph(verb, ...(verb === "merge" ? ["--unfinished"] : []));
  expect(user.read("tasks.md")).toBe(list);
  const { tasks } = JSON.parse((await user.ralph("status", "--json")).stdout);
  expect(tasks).toMatchObject({ total: list.split("\n").length - 1, next });
});

it("hands over the user's own task under its heading, and ticks it once though they have reworded it", async () => {
  const [web, android] = [
    "# Plan\n\n## Web\n- [ ] T1 Login\n",
    "\n## Android\nKotlin only.\n\n- [ ] T2 Export as CVS\n",
  ];
  const user = inProcess({ files: { "tasks.md": web }, script: appends });
  await user.loop("--worktree --tasks --max 1");
  user.sh(`printf '${android}' >> tasks.md`);
  expect((await user.ralph("resume")).stderr).toContain("Loop resumed after 1 iteration: at most 4 iterations");
  expect(user.model.runs()[1]!.text).toContain("Under: Plan > Android");
  user.sh("sed -i s/CVS/CSV/ tasks.md");
  expect((await user.ralph("merge")).code).toBe(0);
  expect(user.read("tasks.md")).toBe((web + android).replace("CVS", "CSV").replaceAll("[ ]", "[x]"));
});

it("says so when the user gives their own task the id that add has printed, and lets no note go astray", async () => {
  const user = inProcess({ files: { "tasks.md": "- [ ] T1 One\n" }, script: appends });
  await user.loop("--worktree --tasks");
  await user.ralph("add", "Export");
  await user.ralph("add", "Import");
  user.sh("echo '- [ ] T2 Mine' >> tasks.md");
  expect((await user.ralph("note", "--task", "T2", "Pretty")).stderr).toContain(
    'Two tasks were given the id T2. They are now T4 "Export" and T2 "Mine".',
  );
  expect((await user.ralph("resume")).stderr).toContain('"Export" has the id T4, since another task has taken T2.');
  expect(user.model.runs().slice(1).map(taskOf)).toEqual(["T2: Mine", "T4: Export", "T3: Import"]);
});

it.each([
  ["that was merged", "--worktree"],
  ["in the checkout", ""],
])("gives a night the task that a note has reopened after a loop %s", async (_, flag) => {
  const user = inProcess({ files: { "tasks.md": "- [ ] T1 One\n" }, script: appends });
  await user.loop(`--tasks ${flag}`);
  if (flag) await user.ralph("merge");
  await user.ralph("note", "--task", "T1", "Once more");
  expect((await user.ralph("night")).stdout).toContain("tasks.md, 1 open task");
  await user.loop("--worktree --tasks");
  expect(user.model.runs()[1]!.text).toContain("Once more");
});
