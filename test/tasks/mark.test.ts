import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Refusal } from "../../extensions/core/input/refusal.ts";
import { syncScoreboard } from "../../extensions/tasks/edits/mark.ts";
import { NOW, SAVED_AS, json, withList } from "./lists.ts";

const FORMS = {
  Markdown: [
    "TODO.md",
    (tasks) =>
      `# Café\n\n${tasks.map(({ title, done }) => `- [${done ? "x" : " "}] ${title}\n  - [ ] step\n`).join("")}`,
  ],
  passes: [
    "prd.json",
    (tasks) => `// café\n${json({ userStories: tasks.map(({ title, done }) => ({ title, passes: done })) })}`,
  ],
  status: [
    "prd.json",
    (tasks) =>
      json({ name: "café", features: tasks.map(({ title, done }) => ({ status: done ? "DONE" : "PENDING", title })) }),
  ],
  both: [
    "prd.json",
    (tasks) =>
      json({ stories: tasks.map(({ title, done }) => ({ title, passes: done, status: done ? "done" : "open" })) }),
  ],
};

test.each(Object.keys(FORMS))("marking changes that task's state and no other byte: %s", async (form) => {
  const [file, render] = FORMS[form];
  const project = withList(file, "");
  const title = fc.constantFrom("Thé", "same", 'say "passes": false', "a [ ] b [x]", "c:\\ $& // d");
  const lists = fc.array(fc.record({ title, done: fc.boolean() }), { minLength: 1, maxLength: 6 });
  const property = fc.asyncProperty(
    lists,
    fc.nat(),
    fc.boolean(),
    fc.constantFrom(...Object.values(SAVED_AS)),
    async (tasks, n, done, save) => {
      const index = n % tasks.length;
      project.write(file, render(tasks));
      const clean = (await project.list()).tasks;
      project.write(file, save(render(tasks)));
      expect((await project.list()).tasks).toEqual(clean);

      const { written } = await project.mark(clean[index].key, done ? "done" : "open");
      expect(project.bytes(file)).toEqual(save(render(tasks.with(index, { ...tasks[index], done }))));
      expect(written).toEqual(tasks[index].done === done ? [] : [file]);
      expect((await project.list()).tasks).toEqual(
        clean.with(index, { ...clean[index], state: done ? "done" : "open" }),
      );
    },
  );
  await fc.assert(property, { seed: 6, numRuns: 60 });
});

test.each([
  [
    "the file's own word",
    '[{"id":1,"status":"Todo"},{"id":2,"status":"Completed"}]',
    "done",
    '[{"id":1,"status":"Completed"},{"id":2,"status":"Completed"}]',
    true,
  ],
  [
    "its neighbours' field",
    '[{"id": 1 /* a */}, {"id": 2, "Passes": true}]',
    "done",
    '[{"id": 1,"Passes": true /* a */}, {"id": 2, "Passes": true}]',
    true,
  ],
  ["a flag in words", '[{"id":1,"passes":"No"}]', "done", '[{"id":1,"passes":"Yes"}]', true],
  [
    "half a tick, completed",
    '[{"id":1,"passes":true,"status":"open"}]',
    "done",
    '[{"id":1,"passes":true,"status":"done"}]',
    true,
  ],
  [
    "half a tick, undone",
    '[{"id":1,"passes":false,"status":"done"}]',
    "open",
    '[{"id":1,"passes":false,"status":"pending"}]',
    true,
  ],
  ["no state is open already", '[{"id":1}]', "open", '[{"id":1}]', true],
  ["failed, with only passes", '[{"id":1,"passes":true}]', "failed", '[{"id":1,"passes":false}]', false],
  [
    "failed, with no word for it",
    '[{"id":1,"status":"in-progress"}]',
    "failed",
    '[{"id":1,"status":"pending"}]',
    false,
  ],
  [
    "failed, in the file's word",
    '[{"id":1},{"id":2,"status":"blocked"}]',
    "failed",
    '[{"id":1,"status":"blocked"},{"id":2,"status":"blocked"}]',
    true,
  ],
])("JSON: %s", async (_, text, state, expected, stored) => {
  const project = withList("prd.json", text);
  expect((await project.mark("1", state)).stored).toBe(stored);
  expect(project.text()).toBe(expected);
});

test.each([
  ["- [X] b\n- [ ] a", "done", "- [X] b\n- [X] a"],
  ["1. [/] a", "failed", "1. [!] a"],
  ["- [SKIP] a", "open", "- [ ] a"],
  ["## In Progress\n- [ ] a", "open", "## In Progress\n- [ ] a"],
  ["## In Progress\n- [ ] a", "done", "## In Progress\n- [x] a"],
])("Markdown: %j to %s", async (text, state, expected) => {
  const project = withList("tasks.md", text);
  await project.mark("a", state);
  expect(project.text()).toBe(expected);
});

test("a task that is not there is refused", async () => {
  await expect(withList("TODO.md", "- [ ] a").mark("b", "done")).rejects.toStrictEqual(
    new Refusal('TODO.md has no task "b".'),
  );
});

describe(".agent/TASKS.json", () => {
  const [LIST, BOARD] = [".agent/TASKS.json", ".agent/task.md"];

  test("gets times and a reason, and loses those that no longer hold", async () => {
    const task = { id: "A", action: "a" };
    const project = withList(LIST, [task]);
    expect(await project.mark("A", "failed", 'no "luck"\ntoday')).toEqual({ written: [LIST, BOARD], stored: true });
    expect(project.text()).toBe(
      json([{ ...task, status: "failed", failed_at: NOW, failure_reason: 'no "luck" today' }]),
    );
    expect(project.read(BOARD)).toBe("# Task List\n\n- [!] a <!-- id: A -->\n");
    await project.mark("A", "done");
    expect(project.text()).toBe(json([{ ...task, status: "complete", completed_at: NOW }]));
    expect((await project.mark("A", "done")).written).toEqual([]);
    await project.mark("A", "open");
    expect(project.text()).toBe(json([{ ...task, status: "pending" }]));
  });

  test("its scoreboard is mended in place, once", async () => {
    const tasks = [
      { id: "A", action: "a", status: "complete" },
      { id: "B", action: "b" },
      { id: "C -->", action: "c <!-- d" },
      { action: "T1 e" },
    ];
    const project = withList(LIST, tasks, {
      [BOARD]: "# Mine\r\n* [x] b\r\n* [ ] reworded <!-- id: A -->\r\n\r\nNotes",
    });
    expect(await syncScoreboard(project.dir, LIST)).toEqual([BOARD]);
    expect(project.read(BOARD)).toBe(
      "# Mine\r\n* [ ] b\r\n* [x] reworded <!-- id: A -->\r\n- [ ] c &lt;!-- d <!-- id: C --&gt; -->\r\n- [ ] T1 e\r\n\r\nNotes",
    );
    expect(await syncScoreboard(project.dir, LIST)).toEqual([]);
  });

  test("other lists have no scoreboard", async () => {
    const project = withList("prd.json", [{ id: 1 }]);
    expect(await syncScoreboard(project.dir, "prd.json")).toEqual([]);
    expect(project.exists(BOARD)).toBe(false);
  });
});

test("colour codes hide no Markdown task, and stay around one that is marked", async () => {
  const paint = (text) => `\x1b[1;32m${text}\x1b[0m`;
  const lines = (mark) => [
    paint("## In Progress"),
    paint(`- [${mark}] a`),
    paint("  - [ ] step"),
    `- ${paint(`[${mark}]`)} b`,
    `- [${paint("x")}] c`,
    paint("```"),
    "- [ ] fenced",
    paint("```"),
  ];
  const { list, states, mark, text } = withList("TODO.md", lines(" ").join("\n"));
  expect(await states()).toEqual(["a: in-progress", "b: in-progress", "c: done"]);
  expect(await list()).toMatchObject({
    warnings: [],
    tasks: [{ details: "- [ ] step", headings: ["In Progress"] }, {}, {}],
  });
  await mark("a", "done");
  await mark("b", "done");
  expect(text()).toBe(lines("x").join("\n"));
});
