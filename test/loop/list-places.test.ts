import { describe, expect, it } from "vitest";
import { readConfig } from "../../extensions/config/config-file.ts";
import { promisesIn } from "../../extensions/core/replies/marker.ts";
import { isStateFile } from "../../extensions/state/protocol/layout.ts";
import { chooseTaskList } from "../../extensions/tasks/choose-list.ts";
import { CLAIM, bash, inProcess, perRun, write } from "../support/in-process.ts";
import { scratch } from "../support/scratch.ts";
import { json, sectionOf, taskOf } from "../support/task-loops.ts";

const [OPEN, DONE] = ["- [ ] a\n", "- [x] a\n"];

describe("the list that is taken", () => {
  it.each([
    [
      { "PLAN.md": OPEN, "TODO.md": OPEN },
      { file: "TODO.md", others: ["PLAN.md"] },
    ],
    [{ "PLAN.md": OPEN, "TODO.md": "" }, { file: "PLAN.md" }],
    [{ "PLAN.md": "Prose.", "tasks.yaml": "tasks:\n  # one\n  - title: a\n" }, { file: "tasks.yaml" }],
    [
      { "tasks.yaml": "tasks:\n  - name: Install\n    apt: git\n", "specs/1/tasks.md": OPEN },
      { file: "specs/1/tasks.md" },
    ],
    [{ ".kiro/specs/a/tasks.md": DONE, ".kiro/specs/b/tasks.md": OPEN }, { file: ".kiro/specs/b/tasks.md" }],
    [{ "openspec/changes/archive/a/tasks.md": OPEN, "docs/plans/b.md": OPEN }, { file: "docs/plans/b.md" }],
    [
      { "docs/plans/a.md": OPEN, "docs/plans/b.md": OPEN },
      { advice: expect.stringContaining("2 lists have open tasks") },
    ],
    [
      { "tasks.md": DONE, "TODO.md": OPEN },
      { file: "tasks.md", advice: expect.stringContaining("--tasks=TODO.md takes it") },
    ],
  ])("among %j", async (files, expected) => {
    expect(await chooseTaskList(scratch(files).dir, { plansDir: ".plans", further: true })).toMatchObject(expected);
  });

  it("is none of the further ones in a loop without --tasks, which takes .ralph/PROMPT.md and its own word", async () => {
    const prompt = "Tidy up, then say <promise>ALL TIDY</promise>.\n";
    const { ralph, model } = inProcess({
      files: { "PLAN.md": OPEN, ".ralph/PROMPT.md": prompt },
      script: perRun([write("a", "1"), "<promise>ALL TIDY</promise>"]),
    });
    expect((await ralph("loop")).code).toBe(0);
    expect(model.runs().map(({ text }) => text.trim())).toEqual([prompt.trim()]);
  });

  it("gets no contract of another plan's, and status tells the two apart", async () => {
    const { loop, ralph, model } = inProcess({
      files: {
        ".agent/TASKS.json": json([{ action: "b" }]),
        ".agent/CONTEXT.json": json({ rules: ["No cats"] }),
        "x.md": OPEN,
      },
      script: perRun([write("a", "1"), CLAIM]),
    });
    await loop("--tasks=x.md");
    expect(taskOf(model.runs()[0]!)).toBe("a");
    expect(sectionOf(model.runs()[0]!, "Contract")).toBe("");
    expect((await ralph("status")).stdout).toMatch(/tasks are from x\.md\.[^]*0 of 1 done in \.agent\/TASKS\.json/);
  });
});

it("names deferred tasks and open subtasks of a YAML list at the start and in the ending, and parts with no byte", async () => {
  const plan = (status) => `tasks:
  - {title: Tea, status: ${status}}
  - {title: Cake, status: deferred}
  - {title: Cups, status: done, subtasks: [{title: Saucers, status: pending}]}
`;
  const { loop, read } = inProcess({
    files: { "tasks.yaml": plan("pending") },
    script: perRun([write("a", "1"), CLAIM]),
  });
  const { stderr } = await loop("--tasks");
  for (const part of stderr.split(/^. Complete.* after 1 iteration/m))
    expect([part.includes("Cake"), part.includes("Saucers")]).toEqual([true, true]);
  expect(stderr).toMatch(/^. Complete.* after 1 iteration/m);
  expect(read("tasks.yaml")).toBe(plan("done"));
});

describe("a loop keeps to its list", () => {
  const MOVE = bash("mkdir -p plans/completed; mv plans/a.md plans/completed/");

  it.each([{}, { ".gitignore": "plans/\n" }])("when the last task moves it, with %j", async (files) => {
    const { loop, read, exists, model } = inProcess({
      files: { ...files, "plans/a.md": OPEN },
      script: perRun([MOVE, "Filed."]),
    });
    expect((await loop("--tasks=plans/a.md")).code).toBe(0);
    expect([model.runs().length, exists("plans/a.md"), read("plans/completed/a.md")]).toEqual([1, false, DONE]);
  });

  it("when an undo moves it back", async () => {
    const { loop, ralph, read } = inProcess({
      files: { "plans/a.md": OPEN },
      script: perRun([MOVE, CLAIM], [write("a", "1"), CLAIM]),
    });
    await loop("--tasks=plans/a.md");
    await ralph("undo");
    expect((await ralph("resume")).code).toBe(0);
    expect(read("plans/a.md")).toBe(DONE);
  });

  it("when it is moved too soon by the agent, and then by the user", async () => {
    const { loop, ralph, read, sh } = inProcess({
      files: { "plans/a.md": `${OPEN}- [ ] b\n` },
      script: perRun([MOVE, CLAIM], [write("b", "1"), CLAIM]),
    });
    expect((await loop("--tasks=plans/a.md --max 1")).stderr).toContain("put back");
    sh("mv plans/a.md mine.md");
    expect((await ralph("resume", "--max", "2")).code).toBe(0);
    expect(read("mine.md")).toBe(`${DONE}- [x] b\n`);
  });

  it("when the current tag changes", async () => {
    const [FILE, STATE] = [".taskmaster/tasks/tasks.json", ".taskmaster/state.json"];
    const tags = (status) => ({
      master: { tasks: [{ id: 1, title: "a", status: "pending" }] },
      next: { tasks: [1, 2].map((id) => ({ id, title: "b", status })) },
    });
    const { loop, ralph, read } = inProcess({
      files: { [FILE]: json(tags("pending")), [STATE]: json({ currentTag: "next" }) },
      script: perRun([write(STATE, json({ currentTag: "master" })), CLAIM], [write("b", "1"), CLAIM]),
    });
    expect((await loop("--tasks --max 1")).stderr).toContain(`${FILE} (tag next)`);
    expect((await ralph("status")).stdout).toContain(`1 of 2 done in ${FILE} (tag next)`);
    expect((await ralph("resume", "--max", "2")).stderr).toContain('"master", but the loop keeps to "next"');
    expect(read(FILE)).toBe(json(tags("done")));
  });
});

it.each([
  ["plans/progress.md", true],
  ["plans/prd-progress.txt", true],
  ["scripts/ralph/activity.log", true],
  ["plans/progress-bar.md", false],
  ["plans/progress.ts", false],
  ["docs/progress.md", false],
])("beside plans/prd.json, %s is a state file: %s", (path, expected) => {
  expect(isStateFile(path, ".plans", "plans/prd.json")).toBe(expected);
});

it.each([
  [["DONE", "DONE", "BLOCKED: why"], ["DONE"]],
  [["STUCK", "TASK_FAILED", "...", "{word}"], []],
  [
    ["NO ERRORS", "FIXED"],
    ["NO ERRORS", "FIXED"],
  ],
])("of a prompt's markers %j, the claims are %j", (words, claims) => {
  expect(promisesIn(words.map((word) => `<promise>${word}</promise>`).join(" or "))).toEqual(claims);
});

it.each(["[checks]", "[[checks]]", "[tasks]", "[commit]", "[[hooks]]", "[qa.test]"])(
  "another tool's %s is a warning",
  (table) => {
    const { settings, warnings } = readConfig(
      scratch({ ".ralph/config.toml": `maxIterations = 3\n${table}\nx = 1\n` }).dir,
    );
    expect(settings).toMatchObject({ maxIterations: 3, checks: [] });
    expect(warnings).toEqual([expect.stringMatching(/:2: .*another tool's/)]);
  },
);
