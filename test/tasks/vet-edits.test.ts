import { rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { SAVED_AS, json, withList } from "./lists.ts";
import fc from "fast-check";

const [LIST, BOARD] = [".agent/TASKS.json", ".agent/task.md"];
const A = { id: "A", action: "a", verification: { command: "npm test" } };
const B = { id: "B", action: "b", depends_on: ["A"], field_requirements: { Flight: ["gate"] } };
const C = { id: "C", action: "c", status: "failed" };
const done = (task) => ({ ...task, status: "complete" });

describe("a JSON list, with A handed over", () => {
  const NEW = { id: "N", action: "new" };
  test.each([
    ["its own tick, a note and a new task", [{ ...done(A), notes: "n" }, NEW, C, B], undefined, true, []],
    [
      "another tick",
      [done(A), { ...done(B), completed_at: "now", notes: "n" }, C],
      [done(A), { ...B, notes: "n" }, C],
      true,
      ["You ticked B"],
    ],
    [
      "skipping",
      [{ ...A, status: "skipped" }, { ...B, status: "cancelled" }, C],
      [A, B, C],
      false,
      ["whether A, B is skipped"],
    ],
    [
      "reviving a failed task",
      [A, B, { ...C, status: "pending" }],
      [A, B, C],
      false,
      ["whether C is skipped or failed"],
    ],
    ["removal", [B, NEW], [A, B, C, NEW], false, ["You removed A, C"]],
    [
      "a weaker verification",
      [done({ ...A, verification: { command: "true" } }), B, C],
      [done(A), B, C],
      true,
      ["dependencies of A"],
    ],
    [
      "dropped terms",
      [A, { id: "B", action: "b" }, C],
      [A, { id: "B", action: "b", field_requirements: B.field_requirements, depends_on: ["A"] }, C],
      false,
      ["of B"],
    ],
    ["new tags", [{ ...A, tags: ["docs"] }, B, C], [A, B, C], false, ["tags or dependencies of A"]],
    ["a new id", [{ ...A, id: "Z" }, B, C], [A, B, C], false, ["dependencies of A"]],
    [
      "a new task that is ticked",
      [A, B, C, done(NEW)],
      [A, B, C, { ...NEW, status: "pending" }],
      false,
      ["You added N"],
    ],
  ])("%s", async (_, left, expected, ticked, told) => {
    const project = withList(LIST, [A, B, C]);
    const review = await project.iterate("A", () => project.write(LIST, json(left)));
    expect(review).toEqual({
      key: "A",
      ticked,
      putBack: told.map((words) => expect.stringContaining(words)),
      written: expected ? [LIST] : [],
      replaced: expected && Buffer.from(json(left)),
    });
    expect(project.text()).toBe(json(expected ?? left));
  });

  test.each([
    [
      "corrupt",
      "[\n{",
      "You left the task list unreadable: .agent/TASKS.json:2: not valid JSON (close brace expected).",
    ],
    ["emptied", "[]", "You left no task in .agent/TASKS.json."],
    ["deleted", undefined, "You deleted .agent/TASKS.json."],
  ])("a list left %s comes back", async (_, left, cause) => {
    const bytes = SAVED_AS["UTF-16 LE"](json([A, B]));
    const project = withList(LIST, bytes);
    const review = await project.iterate("A", () =>
      left ? project.write(LIST, left) : rmSync(project.path(".agent"), { recursive: true }),
    );
    expect(review).toEqual({
      key: "A",
      ticked: false,
      putBack: [`${cause} The last good version was put back.`],
      written: [LIST],
      replaced: left && Buffer.from(left),
    });
    expect(project.bytes(LIST)).toEqual(bytes);
  });

  test("one of two state fields is enough for a tick", async () => {
    const project = withList("prd.json", [{ id: 1, passes: false, status: "open" }]);
    expect(
      (await project.iterate("1", () => project.write("prd.json", json([{ id: 1, passes: false, status: "done" }]))))
        .ticked,
    ).toBe(true);
  });
});

describe("the scoreboard", () => {
  const board = (a, b) => `- [${a}] a <!-- id: A -->\n- [${b}] b <!-- id: B -->\n`;
  test.each([
    ["its own tick", board(" ", " "), board("x", " "), board("x", " "), true, []],
    ["another tick", board(" ", " "), board("x", "x"), board("x", " "), true, ["You ticked B in .agent/task.md"]],
    ["ticks that were there before", board("x", "x"), board("x", "x"), board("x", " "), false, []],
    ["emptied", board(" ", " "), "", board(" ", " "), false, ["emptied .agent/task.md"]],
  ])("%s", async (_, before, left, expected, ticked, told) => {
    const project = withList(LIST, [A, B], { [BOARD]: before });
    const review = await project.iterate("A", () => project.write(BOARD, left));
    expect(review).toMatchObject({ ticked, putBack: told.map((words) => expect.stringContaining(words)) });
    expect([project.read(BOARD), project.text()]).toEqual([expected, json([A, B])]);
  });
});

describe("a Markdown list, with its first task handed over", () => {
  const page = (backlog, completed = "") => `## Backlog\n${backlog}\n## Completed\n${completed}`;
  const [OWN, OTHER] = ["- [ ] Add login page\n", "- [ ] Add logout page\n  - a step\n"];
  test.each([
    ["annotated", page(`- [x] ~~Add login page~~ - shipped\n${OTHER}`), undefined, true, 0],
    ["reworded in place", page(`- [x] Users can sign in\n${OTHER}`), undefined, true, 0],
    ["moved and reworded", page(OTHER, "- [x] Added login form\n"), undefined, true, 0],
    ["moved with an open box", page(OTHER, OWN), undefined, true, 0],
    [
      "moved without its box",
      page(OTHER, "- Add login page (today)\n"),
      page(OTHER, "- [x] Add login page (today)\n"),
      true,
      0,
    ],
    ["copied", page(OWN + OTHER, "- [x] Add login page\n"), undefined, true, 0],
    ["a note on another task", page(`${OWN}- [ ] Add logout page (needs a session)\n`), undefined, false, 0],
    ["removed", page(OTHER), page(OWN + OTHER), false, 1],
    ["given up", page(`- [!] Add login page\n${OTHER}`), page(OWN + OTHER), false, 1],
    [
      "another swapped for an easier one",
      page(`${OWN}- [ ] Add about page\n`),
      page(`${OWN}${OTHER}- [ ] Add about page\n`),
      false,
      1,
    ],
    [
      "another removed, its own moved",
      page("", "- [x] Add login page\n"),
      page(OTHER, "- [x] Add login page\n"),
      true,
      1,
    ],
    ["all ticked", page(OWN + OTHER).replaceAll("[ ]", "[x]"), page(`- [x] Add login page\n${OTHER}`), true, 1],
  ])("%s", async (_, left, expected, ticked, told) => {
    const project = withList("tasks.md", page(OWN + OTHER));
    const review = await project.iterate("Add login page", () => project.write("tasks.md", left));
    expect([project.text(), review.ticked, review.putBack.length]).toEqual([expected ?? left, ticked, told]);
    await project.mark(review.key, "failed");
    expect((await project.list()).tasks.filter((task) => task.state === "failed").map((task) => task.title)).toEqual([
      expect.stringMatching(/login|sign in/),
    ]);
  });

  test("a task that passes its namesake gets a new key", async () => {
    const project = withList("TODO.md", "# A\n- [ ] test\n# B\n- [ ] test\n# Done\n");
    const review = await project.iterate("test", () =>
      project.write("TODO.md", "# A\n# B\n- [ ] test\n# Done\n- [x] test\n"),
    );
    expect(review).toEqual({ key: "test #2", ticked: true, putBack: [], written: [] });
  });

  test("a dropped id comes back, and the tick stays", async () => {
    const project = withList("TODO.md", "- [ ] a <!-- id: A -->\n");
    await project.iterate("A", () => project.write("TODO.md", "- [x] a\n"));
    expect(project.text()).toBe("- [x] a <!-- id: A -->\n");
  });

  test("when a repair in place would not hold, the whole file comes back", async () => {
    const project = withList("TODO.md", "- [ ] a\n\n# More\n  - [ ] b\n");
    const review = await project.iterate("a", () => project.write("TODO.md", "- [x] a\n"));
    expect(review).toMatchObject({
      ticked: true,
      putBack: [expect.stringContaining("removed"), expect.stringContaining("all of TODO.md")],
    });
    expect(project.text()).toBe("- [ ] a\n\n# More\n  - [ ] b\n");
  });
});

test.each([
  ["TODO.md", (tasks) => tasks.map(({ title, passes }) => `- [${passes ? "x" : " "}] ${title}\n  - thé\n`).join("")],
  ["prd.json", json],
])("whatever is ticked or removed in %s, only the own tick remains", async (file, render) => {
  const project = withList(file, "");
  const fates = fc.array(fc.constantFrom("kept", "ticked", "removed"), { minLength: 1, maxLength: 6 });
  const property = fc.asyncProperty(
    fates,
    fc.nat(),
    fc.constantFrom(...Object.values(SAVED_AS)),
    async (fate, n, save) => {
      const own = n % fate.length;
      const version = (ticked) => fate.map((_, index) => ({ title: `café ${index}`, passes: ticked(index) }));
      const left = version((index) => fate[index] === "ticked").filter((_, index) => fate[index] !== "removed");
      project.write(file, save(render(version(() => false))));
      const review = await project.iterate(`café ${own}`, () => project.write(file, save(render(left))));
      expect(review.ticked).toBe(fate[own] === "ticked");
      expect(project.bytes(file)).toEqual(save(render(version((index) => index === own && review.ticked))));
    },
  );
  await fc.assert(property, { seed: 6, numRuns: 80 });
});
