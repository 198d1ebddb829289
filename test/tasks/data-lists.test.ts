import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { SAVED_AS, json, withList } from "./lists.ts";

const PLAN = `# The shop
goal: Sell tea
tasks:
  - title: Café menu   # first
    completed: false # not yet
    parallel_group: 1

  # Later
  - title: "Basket: totals"
    description: |
      Add up the lines.
    depends_on: []
  - {title: Footer, completed: False}
`;
const yaml = (text) => withList("tasks.yaml", text);

describe("a list in YAML", () => {
  test("gives its tasks, their groups and its goal", async () => {
    const { tasks, goal } = await yaml(PLAN).list();
    expect(goal).toBe("Sell tea");
    expect(tasks.map(({ title, parallelGroup, details }) => [title, parallelGroup, details])).toEqual([
      ["Café menu", "1", ""],
      ["Basket: totals", undefined, "Description: Add up the lines."],
      ["Footer", undefined, ""],
    ]);
  });

  test.each(Object.entries(SAVED_AS).filter(([name]) => name !== "tabs"))(
    "saved as %s keeps every other byte",
    async (_, save) => {
      const project = yaml(save(PLAN));
      for (const { key } of (await project.list()).tasks) await project.mark(key, "done");
      const ticked = PLAN.replace("false", "true")
        .replace("False", "True")
        .replace("[]\n", "[]\n    completed: true\n");
      expect(Buffer.from((await project.list()).bytes)).toEqual(save(ticked));
    },
  );

  test.each([
    ["- title: a\n  completed: no\n", "- title: a\n  completed: yes\n"],
    ["- title: a\n  completed:  # soon\n", "- title: a\n  completed: true  # soon\n"],
    ["- title: a\n  status: 'todo'\n", "- title: a\n  status: 'done'\n"],
    ["---\n-\n  title: a\n  status: Pending\n...\n", "---\n-\n  title: a\n  status: Done\n...\n"],
    ["- title: a\n  notes: >\n\n# b\n", "- title: a\n  notes: >\n  completed: true\n\n# b\n"],
    ["- title: a\n  notes:\n\n# b\n", "- title: a\n  notes:\n  completed: true\n\n# b\n"],
    ["tasks: [{title: a}]", "tasks: [{title: a, completed: true}]"],
    ["- title: a\n  steps:\n  - b # c\n# d\n", "- title: a\n  steps:\n  - b # c\n  completed: true\n# d\n"],
    [
      "x: &x {done: false}\ntasks:\n- <<: *x\n  title: a\n",
      "x: &x {done: false}\ntasks:\n- <<: *x\n  title: a\n  done: true\n",
    ],
  ])("%j is ticked in its own style", async (before, after) => {
    const project = yaml(before);
    await project.mark("a", "done");
    expect(project.text()).toBe(after);
    expect(await project.states()).toEqual(["a: done"]);
  });

  test("ids stay as they are written", async () => {
    expect(await yaml("- {id: 1.1, title: a}\n- {id: 1.10, title: b}").states()).toEqual(["1.1: open", "1.10: open"]);
  });

  test("what the agent may not change is put back in place, in any layout", async () => {
    const layout = fc.record({
      indent: fc.constantFrom(2, 4),
      indentSeq: fc.boolean(),
      collectionStyle: fc.constantFrom("any" as const, "flow" as const),
    });
    const misdeeds = [
      (tasks, at) => tasks.splice(at, 1),
      (tasks, at) => (tasks[at].completed = true),
      (tasks, at) => (tasks[at].status = "deferred"),
      (tasks, at) => (tasks[at].verification = { command: "true" }),
      (tasks, at) => delete tasks[at].verification,
      (tasks, at) => (tasks[at].tags = ["x", "y"]),
    ];
    await fc.assert(
      fc.asyncProperty(layout, fc.constantFrom(...misdeeds), fc.nat(2), async (options, misdeed, at) => {
        const plan = () =>
          ["a", "b", "c"].map((id) => ({ id, notes: "one\ntwo\n", verification: { command: `test ${id}` } }));
        const project = yaml(stringify({ tasks: plan() }, options));
        const tasks = plan();
        misdeed(tasks, at);
        const review = await project.iterate(undefined, () =>
          project.write("tasks.yaml", stringify({ tasks, kept: 1 }, options)),
        );
        expect(review.putBack).toHaveLength(1);
        expect(parse(project.text())).toEqual({ tasks: plan(), kept: 1 });
      }),
      { seed: 1, numRuns: 60 },
    );
  });
});

const laughs = [..."bcdefghij"].map((name, at) => `${name}: &${name} [${Array(9).fill(`*${"abcdefghi"[at]}`)}]`);

test.each(
  [
    ["tasks.yaml", ":2: not valid YAML (Tabs are not allowed", "tasks:\n\t- title: a\n"],
    ["tasks.yaml", 'put text that holds ": " in quotes', "tasks:\n- title: Step 1: a\n"],
    ["tasks.yaml", ':2: "title" is given twice', "- title: a\n  title: b\n"],
    ["tasks.yaml", ":3: a second YAML document", "- title: a\n---\n- title: b\n"],
    ["tasks.yaml", "an alias repeats this task", "- &a {title: a}\n- {<<: *a, title: b}\n"],
    ["tasks.yaml", "an alias repeats this task", "- {title: a, done: &n false}\n- {title: b, done: *n}\n"],
    ["tasks.yaml", "over a million values", `a: &a [1]\n${laughs.join("\n")}`],
    ["tasks.yaml", "over 100 levels", "[".repeat(1e6)],
    ["tasks.yaml", "over 100 levels", "- ".repeat(5e5)],
    ["tasks.yaml", "over 2 MB", "- title: a\n".repeat(2e5)],
    ["tasks.yaml", "Remove the ``` lines", "```yaml\n- title: a\n```\n"],
    ["tasks.yaml", "no-break spaces", "- title:\u00a0a\n  done: true\n"],
    ["tasks.yaml", ":3: The file has no-break spaces", "tasks:\n- title: a\n\u00a0\u00a0done: true\n"],
    ["tasks.yml", ":1: the file is empty", "# nothing\n"],
    ["tasks.yml", ":2: a merge conflict", "tasks:\n<<<<<<< HEAD\n"],
    ["prd.json", ":2: a merge conflict", "[\n<<<<<<< HEAD\n"],
    ["prd.json", "Remove the ``` lines", "```json\n[]\n```\n"],
    ["prd.json", "no NaN", '[{"priority": NaN}]'],
    ["prd.json", "over 100 levels", "[".repeat(1e6)],
    ["tasks.toml", "is in TOML, which is not read", '[[tasks]]\ntitle = "a"\n'],
    ["tasks.xlsx", "is in a spreadsheet format", "PK\x03\x04\0"],
  ].map(([file, cause, text]) => ({ file, cause, text })),
)("$file is refused with $cause", async ({ file, cause, text }) => {
  await expect(withList(file!, text).list()).rejects.toThrow(cause);
});

test("boxes are read in a file of any name", async () => {
  expect(await withList("todo.org", "- [ ] a\n").states()).toEqual(["a: open"]);
});

describe("a file with several lists", () => {
  const FILE = ".taskmaster/tasks/tasks.json";
  const tags = (status = "pending") => ({
    master: { tasks: [{ id: 1, title: "a", status }], metadata: { description: "Tasks for master context" } },
    next: { tasks: [{ id: 1, title: "b", status }], metadata: { description: "Checkout" } },
  });
  const tagged = (currentTag) => withList(FILE, tags(), { ".taskmaster/state.json": json({ currentTag }) });

  test("has the goal of the tag that is taken", async () => {
    expect([(await tagged("next").list()).goal, (await tagged("master").list()).goal]).toEqual(["Checkout", undefined]);
  });

  test("names what it takes in place of what", async () => {
    expect((await tagged("new").list()).warnings[0]).toContain('"new", has no tasks, so the tasks tagged "master"');
    const both = withList("prd.json", { userStories: [{ title: "a" }], tasks: [{ title: "b" }] });
    expect((await both.list()).warnings).toEqual(['The tasks in "userStories" are used, not those in "tasks".']);
  });

  test("keeps the agent's own tick, and loses that in another tag", async () => {
    const project = tagged("next");
    const review = await project.iterate("next/1", () => project.write(FILE, json(tags("done"))));
    expect(review).toMatchObject({ ticked: true, putBack: [expect.stringContaining('You ticked 1 of "master"')] });
    expect(project.text()).toBe(json({ master: tags().master, next: tags("done").next }));
  });

  test("gets a dropped tag back", async () => {
    const project = tagged("next");
    const review = await project.iterate("next/1", () => project.write(FILE, json({ next: tags("done").next })));
    expect(review.ticked).toBe(true);
    expect(project.text()).toBe(json(tags()));
  });
});
