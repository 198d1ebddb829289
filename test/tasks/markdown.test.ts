import { describe, expect, test } from "vitest";
import { Refusal } from "../../extensions/core/input/refusal.ts";
import { markTask } from "../../extensions/tasks/edits/mark.ts";
import { findTaskList, readTaskList } from "../../extensions/tasks/task-list.ts";
import { viewTasks } from "../../extensions/tasks/view.ts";
import { NOW, SAVED_AS, withList } from "./lists.ts";

const states = (text: string, file = "TODO.md") => withList(file, text).states();
const view = (text: string, file = "TODO.md") => viewTasks(withList(file, text).dir, file);
const passedOver = async (text: string) => (await view(text)).tally.passedOver;

describe("an open box that is no task is named", () => {
  const TYPED = [
    ...[
      "-[ ] b",
      "-[ ] b[i] = 0",
      "• [ ] b",
      "– [ ] b",
      "- \\[ \\] b",
      "\\- [ ] b",
      "[ ] b",
      "[] b",
      "1.[ ] b",
      "a) [ ] b",
      "- [      ] b",
    ],
    ...["- ［ ］ b", "- ☐ b", "⬜ b", "- ( ) b", "- [__] b", "- [&nbsp;] b", "- [TODO] b", "> - [ ] b", "### [ ] b"],
    ...["- b [ ]", "- **[ ] b**", "-[/] b", '<li><input type="checkbox"> b</li>', "| b | [ ] |"],
  ];
  test.each(TYPED)("%s", async (line) => {
    const named = [expect.stringMatching(/b.* \(line 3\)$/)];
    expect(await passedOver(`- [x] a\n\n${line}\n`)).toEqual(named);
    // Markdown makes it a part of the open task's text.
    expect(await passedOver(`# Plan\n- [ ] a\n${line}\n`)).toEqual(named);
  });

  test.each([
    ["after a summary", "<details><summary>More</summary>\n- [ ] b\n</details>", "b (line 4)"],
    ["on a summary's line", "<details><summary>More</summary>- [ ] b</details>", "More - b (line 3)"],
    ["indented too far", "# More\n\n    - [ ] b", "b (line 5)"],
    ["after a fence that never closes", "```\n- [ ] b", "b (line 4)"],
    ["with its title on the next line", "- [ ]\n  b", "(line 3)"],
    ["under a ticked task", "- [x] b\n  - [x] c\n    - [ ] d", '"d" in "b"'],
    ["deferred inside a task heading", "## Task 1: b\n- [x] c\n### Deferred\n- [ ] d", "d (line 6)"],
  ])("%s", async (_, text, name) => {
    expect(await passedOver(`- [x] a\n\n${text}\n`)).toEqual([name]);
  });

  test.each([
    "```\n- [ ] b\n```\n<!--\n- [ ] c\n-->\nTick each `- [ ]` box.",
    "- [x] b\n  ~~~\n  - [ ] c\n  ~~~",
    "## Acceptance criteria\n- [ ] b\n-[ ] c",
    "- [x] b\n  - Acceptance criteria:\n    - [ ] c\n- [x] d\n  **Done when:**\n  - [ ] e",
    "Status: [ ] to do, [x] done. Change [ ] to [x].",
    "| Mark | Meaning |\n|---|---|\n| [ ] | Pending |\n| [x] | Done |",
    "It returns string[] or [], see [ ](link).",
    "- [ ] Task 1: [description]\n- [ ] None\n- [ ]",
    "- [ ] b\n  - [ ] a step of an open task",
  ])("nothing is named in %j", async (text) => {
    expect(await passedOver(`- [x] a\n\n${text}\n`)).toEqual([]);
  });

  test("in sentences, and past the first few by a true count", async () => {
    expect((await view("- [x] a\n  - [ ] b\n-[ ] c\n# Deferred\n- [ ] T4 d")).leftOpen).toEqual([
      'TODO.md has 1 open box that no task holds; a task is written "- [ ] Title". Not read: "c" (line 3).',
      'TODO.md has 1 open step under a ticked task, not worked on: "b" in "a".',
      "TODO.md has 1 deferred or skipped task: T4.",
    ]);
    expect((await passedOver("• [ ] a\n".repeat(40))).at(-1)).toBe("and 33 more");
  });

  test.each(["• [ ] a", "| Task | Done |\n|-|-|\n| a | [ ] |"])("a file of %j is not taken for empty", (text) => {
    const { dir } = withList("tasks.md", text, { "TODO.md": "- [x] b" });
    expect(findTaskList(dir, { plansDir: ".plans" })?.file).toBe("tasks.md");
  });
});

describe("deferred sections", () => {
  test.each([
    ...[
      "## Deferred",
      "## 🧊 Out-of-scope (v2)",
      "## Won’t do",
      "## Deferred from: the review",
      "## Ideas / Deferred",
      "## Phase 4 — Deferred to v2",
      "## Extras (on hold)",
    ],
    ...[
      "## Deferred / Future work\n### Billing\n#### In progress",
      "**Out of scope:**",
      "<details><summary>Later</summary>\n",
    ],
  ])("%j", async (heading) => {
    expect(await states(`${heading}\n- [ ] a\n- [x] b\n## Next\n- [ ] c`)).toEqual(["a: other", "b: done", "c: open"]);
  });

  test.each([
    "## Deferred rendering",
    "## Cancelled orders",
    "## Show paid and cancelled",
    "## Backlog",
    "Do these first, and leave the rest for a day (later).",
  ])("not %j", async (heading) => expect(await states(`${heading}\n- [ ] a`)).toEqual(["a: open"]));

  test("the agent cannot defer a task", async () => {
    const project = withList("TODO.md", "- [ ] a\n- [ ] b\n");
    await project.iterate("a", () => project.write("TODO.md", "- [ ] a\n# Deferred\n- [ ] b\n"));
    expect(await project.states()).toEqual(["a: open", "b: open"]);
  });
});

describe("marks", () => {
  test.each([
    [".kiro/specs/shop/tasks.md", "", "in-progress", "in-progress"],
    [".kiro/specs/shop/tasks.md", "`[~]` skipped", "in-progress", "other"],
    ["TODO.md", "", "other", "other"],
    ["TODO.md", "Legend: `[ ]` todo · `[~]` in progress · `[-]` cancelled", "other", "in-progress"],
    ["TODO.md", "- [ ] = Not started\n- [-] = In Progress", "in-progress", "other"],
    ["TODO.md", "<!--\n- [ ] Pending\n- [~] In progress\n-->", "other", "in-progress"],
    ["TODO.md", "| Mark | Meaning |\n|-|-|\n| [-] | WIP |", "in-progress", "other"],
    ["TODO.md", "In progress: [-]", "in-progress", "other"],
  ])("%s, with %j", async (file, legend, dash, tilde) => {
    const text = `${legend}\n\n# Tasks\n- [-] a\n- [~] Started jobs\n`;
    expect(await states(text, file)).toEqual([`a: ${dash}`, `Started jobs: ${tilde}`]);
  });

  test.each([
    "Legend:\n- [ ] Yet to do\n- [~] WIP",
    "## Legend\n\nThe marks:\n\n- [ ] Open\n\n- [~] WIP",
    "- Legend\n  - [~] WIP",
  ])("tasks may follow straight after %j", async (legend) => {
    for (const end of ["\n", "\r\n"])
      expect(await states(`${legend}\n\n1. [ ] a\n2. [~] b`.replaceAll("\n", end))).toEqual([
        "a: open",
        "b: in-progress",
      ]);
  });

  test("an optional task goes last, and its star stays in the file", async () => {
    const project = withList("tasks.md", "- [ ]* a\n- [ ]\\* b\n- [ ] *c*\n");
    const next = async () => (await viewTasks(project.dir, "tasks.md")).next?.title;
    expect(await next()).toBe("*c*");
    await project.mark("*c*", "done");
    expect(await next()).toBe("a");
    await project.mark("a", "done");
    expect(project.text()).toBe("- [x]* a\n- [ ]\\* b\n- [x] *c*\n");
  });
});

describe("task headings", () => {
  const plan = ([a, b, c, d, e]: string) =>
    `# Café\n\n### Task 1: Export\nWrite CSV.\n- [${a}] write\n  - [${b}] quote\n- [${c}] test\n\n` +
    `### Task 2: Import\n- [${d}] read\n- [${e}] test\n`;
  const [FIRST, SECOND] = ["Task 1: Export", "Task 2: Import"];

  test.each(Object.entries(SAVED_AS))("saved as %s, accepting one ticks its steps", async (_, save) => {
    const project = withList("plan.md", save(plan("x    ")));
    expect(await project.states()).toEqual([`${FIRST}: open`, `${SECOND}: open`]);
    await project.mark(FIRST, "done");
    expect(project.bytes("plan.md")).toEqual(save(plan("xxx  ")));
    expect(await project.states()).toEqual([`${FIRST}: done`, `${SECOND}: open`]);
  });

  test("all below the heading is its details", async () => {
    expect((await withList("plan.md", plan("     ")).list()).tasks[0]).toMatchObject({
      headings: ["Café"],
      details: expect.stringContaining("Write CSV.\n- [ ] write\n  - [ ] quote\n- [ ] test"),
    });
  });

  test("a refusal takes back only the agent's ticks, and a failure marks one step", async () => {
    const project = withList("plan.md", plan("x    "));
    const { openSteps } = (await project.list()).tasks[0]!;
    project.write("plan.md", plan("xxx  "));
    await markTask(project.dir, "plan.md", FIRST, "open", { now: NOW, openSteps });
    expect(project.text()).toBe(plan("x    "));
    await project.mark(FIRST, "failed");
    expect([project.text(), (await project.states())[0]]).toEqual([plan("x!   "), `${FIRST}: failed`]);
  });

  test.each([
    ["some of its own steps", plan("x    "), plan("x    "), false],
    ["a step of another", plan("xxxx "), plan("xxx  "), true],
    ["another removed", plan("     ").replace(/\n### Task 2[^]*/, ""), plan("     "), false],
    ["another's steps removed", plan("     ").replace(/- \[ \] read[^]*/, ""), plan("     "), false],
  ])("the agent's work: %s", async (_, left, expected, ticked) => {
    const project = withList("plan.md", plan("     "));
    const review = await project.iterate(FIRST, () => project.write("plan.md", left));
    expect([project.text(), review.ticked]).toEqual([expected, ticked]);
  });

  test("the innermost are the tasks, criteria serve as steps, and one with no box is named", async () => {
    const text =
      "## Task 1: A\n### Task 1.1: B\n- [ ] b\n## Task 2 - C\nAcceptance criteria:\n- [ ] c\n## Task 3\n## Task list\n- [ ] d";
    const project = withList("plan.md", text);
    expect(await project.states()).toEqual(["Task 1.1: B: open", "Task 2 - C: open", "d: open"]);
    expect((await project.list()).warnings).toEqual([
      'plan.md: a task heading with no box below it is not read: "Task 3".',
    ]);
  });
});

describe("tables", () => {
  const table = ([a, b]: string) =>
    `# Café\n\n| # | Owner | Task | Status |\n|---|---|---|:-:|\n| 1 | web | Basket \\| cart | [${a}] |\n| 2 | api | Footer | [${b}] |\n`;

  test.each(Object.entries(SAVED_AS))("saved as %s, each row is a task", async (_, save) => {
    const project = withList("plan.md", save(table("  ")));
    await project.mark("Footer", "done");
    expect(project.bytes("plan.md")).toEqual(save(table(" x")));
    expect(await project.states()).toEqual(["Basket \\| cart: open", "Footer: done"]);
    expect((await project.list()).tasks[1]!.details).toContain("- #: 2\n- Owner: api");
  });

  test.each([
    ["Done | What\n--|--\n[x] | a\n[ ] | b", ["a: done", "b: open"]],
    ["| Option | Default |\n|-|-|\n| data | [ ] |", []],
    ["| ID | Note | State |\n|-|-|-|\n| **S1** | a | [ ] Pending |", ["S1: open"]],
    ["| Step | Summary | Done |\n|-|-|-|\n| S1.1 | a | - [ ] |", ["a: open"]],
    ["| Task | Size |\n|-|-|\n| [ ] a | big |\n| b | [] |", ["a: open"]],
    ["| Part | Built | Tested |\n|-|-|-|\n| a | [x] | [ ] |\n| b | [x] | [x] |", ["a: open", "b: done"]],
  ])("%j", async (text, expected) => expect(await states(text)).toEqual(expected));

  test.each([table("xx"), table("x ").replace(/\| 2 .*\n/, "")])("another row is put back in %j", async (left) => {
    const project = withList("plan.md", table("  "));
    await project.iterate("Basket \\| cart", () => project.write("plan.md", left));
    expect(project.text()).toBe(table("x "));
  });
});

test.each([
  ["- [x] T1 Model\n- [ ] T1 Model\n- [ ] View\n", "- [x] T1 Model\n- [ ] View\n", true],
  ["- [x] T1 Model\n- [ ] View\n- [x] T1 Model\n", "- [x] T1 Model\n- [ ] View\n", true],
  ["- [ ] T1 Model\n- [ ] View\n- [x] Model (shipped)\n", "- [ ] T1 Model\n- [ ] View\n- [x] Model (shipped)\n", true],
  ["- [ ] T1 Model\n- [ ] View\n- [x] Model tests\n", "- [ ] T1 Model\n- [ ] View\n- [ ] Model tests\n", false],
])("a ticked copy of the task in hand is a claim: %j", async (left, expected, ticked) => {
  const project = withList("TODO.md", "- [ ] T1 Model\n- [ ] View\n");
  const review = await project.iterate("T1", () => project.write("TODO.md", left));
  expect([project.text(), review.ticked, review.key]).toEqual([expected, ticked, "T1"]);
});

test.each([
  ["# Shop\n\nFor agents.\n\n**Goal:** Sell\nbooks.\n**Stack:** Go\n", "Sell books."],
  ["---\nowner: web\n---\n# Shop\nA draft.\n## Overview\nSell books.\n## Tasks\n", "Sell books."],
  ["# Shop\nLegend: [ ] open, [x] done\n\n> Sell books.\n", "Sell books."],
  ["# Shop\n", undefined],
])("the goal of %j", async (opening, goal) => {
  expect((await withList("TODO.md", `${opening}\n- [ ] a\n\nLater words.`).list()).goal).toBe(goal);
});

describe("refusals", () => {
  const nested = (depth: number) =>
    Array.from({ length: depth }, (_, at) => `${"  ".repeat(at)}- [ ] t${at}`).join("\n");
  const [DEEP, CONFLICT] = [
    "nested too deeply to read (the limit is 50 levels).",
    "a merge conflict begins here. Resolve it first.",
  ];
  test.each([
    ["TODO.md", `51: ${DEEP}`, nested(500)],
    ["TODO.md", `1: ${DEEP}`, `${"> - ".repeat(30)}a`],
    ["TODO.md", `2: ${CONFLICT}`, "- [ ] a\r\n<<<<<<< HEAD\r\n- [x] b\r\n=======\r\n- [ ] b\r\n>>>>>>> topic\r\n"],
    ["tasks.yaml", `2: ${CONFLICT}`, "tasks:\n<<<<<<< HEAD\n  - title: a\n=======\n>>>>>>> topic\n"],
    ["prd.json", `2: ${CONFLICT}`, '[\n<<<<<<< HEAD\n{"title": "a"}\n=======\n>>>>>>> topic\n]'],
  ])("%s:%s", async (file, message, text) => {
    await expect(withList(file, text).list()).rejects.toStrictEqual(new Refusal(`${file}:${message}`));
  });

  test("the deepest list allowed, and markers in code, are read", async () => {
    expect(await states(`${nested(50)}\n\n\`\`\`\n<<<<<<< HEAD\n\`\`\`\n${"- ".repeat(60)}`)).toEqual(["t0: open"]);
  });
});

test("a loop that the first release started keeps its reading", async () => {
  const { dir } = withList(
    "TODO.md",
    "### Task 1: A\n- [ ] a\n- [ ]* b\n### Deferred\n- [ ] c\n\n|Task|Done|\n|-|-|\n|d|[ ]|",
  );
  const { tasks, unread } = await readTaskList(dir, { file: "TODO.md", isFirstRelease: true });
  expect(tasks.map(({ key, state }) => `${key}: ${state}`)).toEqual(["a: open", "* b: open", "c: open"]);
  expect(unread).toEqual([{ line: 9, words: "d" }]);
});
