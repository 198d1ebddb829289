import { truncateSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { Refusal } from "../../extensions/core/input/refusal.ts";
import { pickTask } from "../../extensions/tasks/pick.ts";
import { findTaskList } from "../../extensions/tasks/task-list.ts";
import { scratch } from "../support/scratch.ts";
import { json, withList } from "./lists.ts";

const TEMPLATE =
  "## Current Task\n[None yet]\n\n## Backlog\n- [ ] Task 1: [description]\n\n## In Progress\n[None]\n\n## Completed\n- [x] Project initialized\n";

describe("JSON dialects", () => {
  test.each([
    [
      ".agent/TASKS.json",
      {
        tasks: [
          { id: "A", action: "a", status: "complete" },
          { id: "B", action: "b", depends_on: ["A"] },
        ],
      },
    ],
    [
      ".plans/prd.json",
      {
        features: [
          { name: "a", status: "Done." },
          { name: "c", status: "pending" },
          { title: "b", status: "In_Progress" },
        ],
      },
    ],
    [
      ".plans/prd.json",
      [
        { title: "a", passes: true },
        { title: "b", passes: false },
      ],
    ],
    [
      "prd.json",
      {
        userStories: [
          { id: 1, title: "a", priority: 1, dependsOn: ["3"] },
          { id: 2, title: "c", priority: 3 },
          { id: 3, title: "b", priority: 2 },
        ],
      },
    ],
    [
      "feature_list.json",
      [
        { description: "a", passes: "TRUE" },
        { description: "b", passes: 0 },
      ],
    ],
    [
      "prd.json",
      {
        stories: [
          { id: 1, title: "a", priority: 2, passes: false },
          { id: 2, title: "b", priority: "High", status: "open" },
        ],
      },
    ],
    [
      "tasks.json",
      {
        master: {
          tasks: [
            { id: 1, title: "a", status: "review" },
            { id: 2, title: "b", status: "pending", subtasks: [{ id: 1 }] },
          ],
        },
      },
    ],
    ["prd.json", '// plan\n[{ "title": "a", "passes": true, }, /* next */ { "Title": "b", },]'],
  ])("%s, %j", async (file, content) => {
    const list = await withList(file, content).list();
    expect(list.warnings).toEqual([]);
    expect(pickTask(list.tasks)).toMatchObject({ task: { title: "b" } });
  });

  test("every field of a task reaches the model", async () => {
    const task = {
      id: 7,
      action: "Add gates",
      outcome: "Gates show",
      priority: "P2",
      tags: ["UI"],
      context_scope: "Flight",
      notes: "",
      acceptanceCriteria: ["one", "two"],
      verification: { type: "test", command: "npm test", expected: 0 },
      field_requirements: { Flight: ["gate"] },
    };
    expect((await withList(".agent/TASKS.json", [task]).list()).tasks).toEqual([
      {
        key: "7",
        id: 7,
        title: "Add gates",
        state: "open",
        dependsOn: [],
        priority: 2,
        tags: ["ui"],
        details: "Outcome: Gates show\n\nContext scope: Flight\n\nAcceptance criteria:\n- one\n- two",
        verification: { command: "npm test", expected: "0" },
        requiredFields: { Flight: ["gate"] },
      },
    ]);
  });

  test("a verification in prose is read, never run", async () => {
    const { tasks } = await withList("prd.json", [{ title: "a", verification: "open the page" }]).list();
    expect([tasks[0].verification, tasks[0].details]).toEqual([{}, "Verification: open the page"]);
  });

  test("Task Master's current tag is used, and the others are named", async () => {
    const tags = { master: { tasks: [{ id: 1, title: "a" }] }, next: { tasks: [{ id: 1, title: "b" }] } };
    const list = await withList(".taskmaster/tasks/tasks.json", tags, {
      ".taskmaster/state.json": json({ currentTag: "next" }),
    }).list();
    expect(list.tasks.map((task) => task.title)).toEqual(["b"]);
    expect(list.warnings).toEqual(['The tasks tagged "next" are used, not those tagged "master".']);
  });

  test("faults in the plan are warnings", async () => {
    const project = withList("prd.json", [
      { id: 1, title: "a", dependsOn: [2] },
      { id: 2, title: "b", dependsOn: [1, 9] },
      { id: 3, title: "c", status: "parked" },
      { id: 3, title: "d", status: "done", passes: false },
    ]);
    expect((await project.list()).warnings).toEqual([
      'Task 3 has the unknown status "parked", so it is neither done nor picked.',
      'Task 3 has the status "done", but "passes" says otherwise and is what counts.',
      "2 tasks have the id 3.",
      "Task 2 depends on 9, which does not exist.",
      "These tasks depend on each other in a cycle: 1 -> 2 -> 1.",
    ]);
    expect(await project.states()).toEqual(["1: open", "2: open", "3: other", "3 #2: open"]);
  });
});

describe("Markdown", () => {
  test.each([
    [
      "bullets and marks",
      "- [ ] a\n* [x] b\n+ [X] c\n1. [/] d\n2) [!] e\n- [~] f\n- [SKIP] g",
      ["a: open", "b: done", "c: done", "d: in-progress", "e: failed", "f: other", "g: other"],
    ],
    [
      "what only looks like a box",
      "- [2026-01-28] a\n- [x](u)\n- [1] b\n- `[ ]` c\n\n```\n- [ ] d\n```\n<!--\n- [ ] e\n-->\n> - [ ] f\n\n    - [ ] g",
      [],
    ],
    ["no-break spaces", "-\u00a0[\u00a0]\u00a0a\n\u00a0\u00a0- [ ] step", ["a: open"]],
    ["steps", "- [x] a\n  - [ ] b\n\n  ```\n  - [ ] c\n  ```\n- [ ] d", ["a: done", "d: open"]],
    [
      "boxes grouped under a bullet",
      "- Phase 1\n  - [ ] a\n    - [ ] b\n- Acceptance criteria:\n  - [ ] c",
      ["a: open"],
    ],
    [
      "ids",
      "- [ ] a <!-- id: TASK-001 -->\n- [ ] T113 b\n- [ ] **T2**: c\n- [ ] T5x9 d",
      ["TASK-001: open", "T113: open", "T2: open", "T5x9 d: open"],
    ],
    [
      "criteria headings",
      "- [x] a\n## ✅ Success Criteria\n- [ ] b\n### Speed\n- [ ] c\n## Write acceptance criteria\n- [ ] d",
      ["a: done", "d: open"],
    ],
    ["a criteria label", "- [x] a\n\n**Definition of Done:**\n- [ ] b\n\nThen:\n- [ ] c", ["a: done", "c: open"]],
    ["namesakes", "# A\n- [x] test\n# B\n- [ ] test", ["test: done", "test #2: open"]],
    ["an untouched template", TEMPLATE, []],
    [
      "the In Progress section",
      TEMPLATE.replace("[None]", "- [ ] a\n- [x] b"),
      ["a: in-progress", "b: done", "Project initialized: done"],
    ],
  ])("%s", async (_, text, states) => {
    expect(await withList("tasks.md", text).states()).toEqual(states);
  });

  test("a long log after a task, or a long fence, neither hides tasks nor adds any", async () => {
    const text = `- [ ] a\n${"a line of some log\n".repeat(1200)}~~~\n${"- [ ] only an example\n".repeat(1200)}~~~\n- [x] b\n`;
    expect(await withList("TODO.md", text).states()).toEqual(["a: open", "b: done"]);
  });

  test("a fence left open in a task's steps ends with that task", async () => {
    const { tasks } = await withList("TODO.md", "- [ ] a\n  ~~~\n- [x] b\n").list();
    expect(tasks.map(({ title, details }) => [title, details])).toEqual([
      ["a", "~~~"],
      ["b", ""],
    ]);
  });

  test("steps are the details, and the heading comes along", async () => {
    const { tasks } = await withList(
      "TODO.md",
      "## Login\n- [ ] T1 Add `<!-- x -->` <!-- later -->\n  - one\n    - two\n\n- [ ] b",
    ).list();
    expect(tasks[0]).toMatchObject({
      id: "T1",
      title: "Add `<!-- x -->`",
      details: "- one\n  - two",
      headings: ["Login"],
    });
  });

  test.each([
    [
      "- [x] a\n\n```\n- [ ] b\n",
      "TODO.md:3: this code fence or comment is never closed, so no task after it is read.",
    ],
    ["## Acceptance criteria\n- [ ] a\n", "TODO.md has 1 box of criteria, but no task."],
  ])("boxes that were passed over get a warning: %j", async (text, warning) => {
    expect((await withList("TODO.md", text).list()).warnings).toEqual([warning]);
  });
});

describe("an unusable list is refused", () => {
  test.each([
    ["prd.json", '[\n{"title": "a"}\n{"title": "b"}]', "prd.json:3: not valid JSON (comma expected)."],
    ["prd.json", "", "prd.json:1: the file is empty."],
    [
      "prd.json",
      '{"name": "x"}',
      'prd.json:1: no list of tasks (an array, bare or in "tasks", "userStories", "stories" or "features").',
    ],
    ["prd.json", '[\n"a"]', 'prd.json:2: a task must be an object, not "a".'],
    ["prd.json", '[\n{"passes": false}]', 'prd.json:2: this task has no "title", "name", "action" or "description".'],
    ["prd.json", '[{"id": 1,\n"dependsOn": [{"id": 2}]}]', 'prd.json:2: "dependsOn" must be a list of task ids.'],
    [
      "prd.json",
      '[{"id": 1, "verification": {\n"command": ["a"]}}]',
      'prd.json:2: the "command" of a verification must be text.',
    ],
    ["TODO.md", "- [ ] a\n\0", "TODO.md:2: not a text file (it holds a zero byte)."],
  ])("%s: %j", async (file, text, message) => {
    await expect(withList(file, text).list()).rejects.toStrictEqual(new Refusal(message));
  });

  test("over 10 MB", async () => {
    const project = withList("TODO.md", "");
    truncateSync(project.path("TODO.md"), 10 * 1024 * 1024 + 1);
    await expect(project.list()).rejects.toStrictEqual(new Refusal("TODO.md is over the limit of 10 MB."));
  });
});

test("the cache follows the content, and a caller's changes stay out of it", async () => {
  const project = withList("TODO.md", "- [ ] a\n");
  (await project.list()).tasks[0].state = "failed";
  expect(await project.states()).toEqual(["a: open"]);
  project.write("TODO.md", "- [x] b\n");
  expect(await project.states()).toEqual(["b: done"]);
});

describe("finding the list", () => {
  const real = json([{ title: "a" }]);
  test.each([
    ["none", {}, undefined],
    [
      "in order",
      { "TODO.md": "- [ ] a", "prd.json": real, "plans/prd.json": real },
      { file: "plans/prd.json", others: ["prd.json", "TODO.md"] },
    ],
    [
      "a scoreboard is no second list",
      { ".agent/TASKS.json": real, ".agent/task.md": "- [ ] a" },
      { file: ".agent/TASKS.json", others: [] },
    ],
    [
      "past templates",
      { "prd.json": "[]", "tasks.md": TEMPLATE, "fix_plan.md": "<!--\n- [ ] a\n-->", "TODO.md": "- [ ] a" },
      { file: "TODO.md", others: [] },
    ],
    ["nothing but templates", { "tasks.md": TEMPLATE, "TODO.md": "" }, { file: "tasks.md", others: [] }],
    ["never past a broken list", { "prd.json": "[{", "TODO.md": "- [ ] a" }, { file: "prd.json", others: ["TODO.md"] }],
  ])("%s", (_, files, expected) => {
    expect(findTaskList(scratch(files).dir, { plansDir: "./plans/" })).toEqual(expected);
  });

  test("a named file", () => {
    const { dir, path } = scratch({ "a/b.md": "", "prd.json": real });
    expect(findTaskList(dir, { file: path("a/b.md"), plansDir: ".plans" })).toEqual({ file: "a/b.md", others: [] });
    expect(() => findTaskList(dir, { file: "c.md", plansDir: ".plans" })).toThrow(
      new Refusal("The task list c.md does not exist."),
    );
  });
});
