import { describe, expect, it } from "vitest";
import { withCopyOf, withTask } from "../../extensions/tasks/edits/add.ts";
import { carryMarks } from "../../extensions/tasks/edits/carry-marks.ts";
import { addedToOwnCopy } from "../../extensions/tasks/edits/own-copy.ts";
import { parseList } from "../../extensions/tasks/list-file.ts";
import { SAVED_AS, json } from "./lists.ts";

const source = (file: string, text: string | Buffer) => ({ file, bytes: Buffer.from(text) });
const added = async (file: string, text: string | Buffer, task = "Ship it") =>
  Buffer.from((await withTask(source(file, text), task)).bytes);

describe("a new task in Markdown", () => {
  // The new text goes where the § is.
  it.each([
    ["plain", "# Plan\n\n- [x] One\n  more§\n\nThe end.\n", "\n- [ ] Ship it"],
    ["numbered bullets", "9. [x] One§\n", "\n10. [ ] Ship it"],
    ["Spec Kit", "- [x] T009 [P] One\n- [x] T002 Two§\n", "\n- [ ] T010 Ship it"],
    ["a bold id", "* [x] **T1:** One§\n", "\n* [ ] **T2:** Ship it"],
    ["all in bold", "- [x] **T1: One**§\n", "\n- [ ] **T2: Ship it**"],
    ["ids in comments", "- [x] One <!-- id: 0 -->§\n", "\n- [ ] Ship it <!-- id: 1 -->"],
    ["Kiro", "- [x] 1. One\n- [x] 2. Two\n  - [x] 2.1 Step§\n", "\n- [ ] 3. Ship it"],
    ["under a plain bullet", "- Phase\n  - [x] One§\n", "\n  - [ ] Ship it"],
    ["task headings", "### Task 1: One\n\n- [x] Step§\n\n## Notes\n", "\n\n### Task 2: Ship it\n\n- [ ] Ship it"],
    [
      "a table",
      "| ID | Task | Who | Done |\n|---|---|---|---|\n| A-1 | One | Al | [x] |§\n",
      "\n| A-2 | Ship it | | [ ] |",
    ],
    ["before what is deferred", "## Now\n- [x] One§\n\n## Out of scope\n- [ ] Two\n", "\n- [ ] Ship it"],
    ["an emptied section", "## To do§\n\n## Completed\n- [x] One\n", "\n\n- [ ] Ship it"],
    ["only finished tasks", "## Completed\n- [x] One§\n", "\n\n## Added\n\n- [ ] Ship it"],
    ["no task yet", "# Plan§\n", "\n\n- [ ] Ship it"],
  ])("fits %s", async (_, list, text) => {
    expect(String(await added("tasks.md", list.replace("§", "")))).toBe(list.replace("§", text));
  });

  it.each(Object.entries(SAVED_AS))("keeps a list that is saved as %s", async (_, save) => {
    expect(await added("tasks.md", save("- [x] Café\n"), "Thé")).toEqual(save("- [x] Café\n- [ ] Thé\n"));
  });

  it("takes further lines for its details", async () => {
    const { task } = await withTask(source("tasks.md", "- [x] One\n"), "Ship it\n\nBy Friday.\n# Not a section");
    expect(task).toMatchObject({ title: "Ship it", details: "By Friday.\n# Not a section" });
  });

  it("refuses words that would be no task", async () => {
    await expect(added("tasks.md", "- [x] One\n", "TBD")).rejects.toThrow(
      'tasks.md cannot hold "TBD" as one open task. Word it another way.',
    );
  });

  it("adds nothing a second time, whatever number it got", async () => {
    const once = await added("tasks.md", "- [x] 1. One\n");
    expect(await added("tasks.md", once)).toEqual(once);
  });
});

describe("a new task in JSON", () => {
  it.each([
    [
      "prd.json",
      (tasks) => ({ userStories: tasks }),
      { id: "US-009", title: "One", description: "d", acceptanceCriteria: ["a"], priority: 4, passes: true },
      { id: "US-010", title: "Ship it", description: "", acceptanceCriteria: [], priority: 5, passes: false },
    ],
    [
      ".taskmaster/tasks/tasks.json",
      (tasks) => ({ master: { tasks } }),
      { id: 7, title: "One", status: "done", priority: "high", dependencies: [3] },
      { id: 8, title: "Ship it", status: "pending", priority: "high", dependencies: [] },
    ],
    [
      ".agent/TASKS.json",
      (tasks) => ({ tasks }),
      { id: "1.2", action: "One", status: "complete", verification: { command: "true" }, completed_at: "2030" },
      { id: "1.3", action: "Ship it", status: "pending" },
    ],
    [
      "feature_list.json",
      (tasks) => tasks,
      { description: "One", steps: ["a"], passes: false },
      { description: "Ship it", steps: [], passes: false },
    ],
  ])("fits %s", async (file, around, last, fresh) => {
    expect(String(await added(file, json(around([last]))))).toBe(json(around([last, fresh])));
  });

  it.each([
    ['[{"title":"One","done":true}§]', ',{"title":"Ship it","done":false}'],
    ['[\r\n\t{ "name": "One" }§, // last\r\n]', ',\r\n\t{ "name": "Ship it" }'],
    ['{ "tags": [], "tasks": [§] }', '{ "title": "Ship it" }'],
  ])("keeps the layout of %j", async (list, text) => {
    expect(String(await added("prd.json", list.replace("§", "")))).toBe(list.replace("§", text));
  });
});

describe("a new task in YAML", () => {
  it.each([
    [
      "tasks:\n  - title: One\n    completed: true # yes§\nother: 1\n",
      "Ship it",
      "\n  - title: Ship it\n    completed: false",
    ],
    [
      "- id: T1\n  title: One\n  status: done\n  notes: |\n    text§\n",
      "Fix: #3\nSoon",
      '\n- id: T2\n  title: "Fix: #3"\n  status: pending\n  notes: Soon',
    ],
    ["tasks: [{title: One, done: true}§]\n", "no", ', { "title": "no", "done": false }'],
  ])("fits %j", async (list, task, text) => {
    expect(String(await added("tasks.yaml", list.replace("§", ""), task))).toBe(list.replace("§", text));
  });
});

describe("the user's own copy", () => {
  const base = "- [ ] List the orders\n- [ ] Round prices\n";
  it.each([
    ["a new task", `- [ ] Email receipts\n${base}`, [], ["Email receipts"]],
    ["one that the loop has had", `${base}- [ ] Email receipts\n`, ["Email receipts"], []],
    ["that one, reworded", `${base}- [ ] Email all receipts\n`, ["Email receipts"], []],
    ["a reworded task", "- [ ] List all orders\n- [ ] Round prices\n", [], []],
    ["a ticked one", `${base}- [x] Email receipts\n`, [], []],
    ["another plan", "- [ ] Paint\n- [ ] Sand\n- [ ] Sweep\n", [], []],
  ])("with %s", async (_, own, taken, titles) => {
    const found = await addedToOwnCopy(source("tasks.md", own), Buffer.from(base), taken);
    expect(found.map(({ task }) => task.title)).toEqual(titles);
  });
});

// The other version has what is between the marks too.
it.each([
  ["a new heading", "# Plan\n\n## Web\n- [x] One§\n\n## App\nIn Kotlin.\n\n- [ ] New§\n"],
  ["two new headings", "## Web\n### UI\n- [x] One§\n\n## App\n### UI\n- [ ] New§\n"],
  ["a heading within another", "## Web\n- [x] One§\n\n### UI\n- [ ] New§\n\n## App\n- [x] Two\n"],
  ["a heading that has a namesake", "## Web\n### UI\n- [x] One§\n- [ ] New§\n## App\n### UI\n- [x] Two\n"],
  ["a heading with no task yet", "## Web\nIn React.§\n\n- [ ] New§\n\n## App\n- [x] Two\n"],
  ["a heading with a table", "- [x] One§\n\n## App\n\n| Task | Done |\n|---|---|\n| New | [ ] |§\n"],
])("copies a task under %s", async (_, marked) => {
  const whole = marked.replaceAll("§", "");
  const entry = (await parseList(source("tasks.md", whole))).entries.find(({ task }) => task.title === "New")!;
  const copy = await withCopyOf(source("tasks.md", marked.replace(/§[^]*§/, "")), entry);
  expect(Buffer.from(copy!.bytes).toString()).toBe(whole);
});

it.each([
  ["was taken, by its id", "T2 Save as CVS", "T2 Export", ["T2"], ["[x] T2 Export"]],
  ["was taken, by its words", "Save as CVS", "Save as CSV", ["Save as CVS"], ["[x] Save as CSV"]],
  ["only shares an id", "T2 Save as JSON", "T2 Save as XML", [], ["[ ] T2 Save as XML", "[x] T2 Save as JSON"]],
])("at a merge, ticks the right task where the user's %s", async (_, loops, users, taken, expected) => {
  const listWith = (...lines: string[]) => Buffer.from(["[x] T1 One", ...lines].map((line) => `- ${line}\n`).join(""));
  const result = await carryMarks(
    { file: "tasks.md" },
    listWith(),
    listWith(`[x] ${loops}`),
    listWith(`[ ] ${users}`),
    taken,
  );
  expect(Buffer.from(result!)).toEqual(listWith(...expected));
});
