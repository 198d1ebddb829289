import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { MAX_PARSED_BYTES } from "../../extensions/core/journal/snapshot.ts";
import { culpritOf } from "../../extensions/git/snapshot/growth.ts";
import { patch } from "../../extensions/git/trees.ts";
import { openWorkspace } from "../../extensions/git/workspace.ts";
import { guardedProject } from "../checks/guarded-project.ts";
import { steppedProject } from "../loop/stepped-loops.ts";
import { goBack, repo } from "./support.ts";

const AT_LIMIT = "1234567\n".repeat(MAX_PARSED_BYTES / 8);
const LARGE = `${AT_LIMIT}\n`;

test("a file past the limit is saved and put back, but has no lines in counts or diffs", async () => {
  const { dir, workspace, repository, write, read, save } = await repo({ fits: AT_LIMIT, large: LARGE });
  const before = await save();
  write("fits", AT_LIMIT.replace("1", "0"));
  write("large", `${LARGE}more\n`);
  const after = await save();
  for (const reader of [workspace, await openWorkspace(dir)])
    expect((await reader.changes(before, after)).map(({ path, added }) => `${path} ${added}`)).toEqual([
      "fits 1",
      "large 0",
    ]);
  expect(await patch(repository, before, after)).toMatch(/\+0234567[^]*Binary files a\/large and b\/large differ\n$/);
  expect((await workspace.readToParse(before, "fits")).bytes.toString() === AT_LIMIT).toBe(true);
  expect(await workspace.readToParse(before, "large")).toEqual({ id: expect.any(String), bytes: undefined });
  await goBack(workspace, before);
  expect(read("large") === LARGE).toBe(true);
});

test.each([true, false])("a large test file is guarded without being parsed (git: %s)", async (git) => {
  const tests = `test("a", () => { expect(1).toBe(1); });\n${LARGE}`;
  const fixtures = Object.fromEntries(
    ["moved", "emptied", "deleted"].map((name) => [`test/${name}.csv`, LARGE + name]),
  );
  const project = await guardedProject({ "test/a.test.js": tests, ...fixtures }, {}, { git });
  const { verdicts, editedTests } = await project.agent(
    { "test/a.test.js": tests.replace("test(", "test.skip("), "test/emptied.csv": "" },
    "mv test/moved.csv test/there.csv; rm test/deleted.csv",
  );
  expect(verdicts.sort()).toEqual(["test/deleted.csv: deleted", "test/emptied.csv: emptied"]);
  expect(editedTests).toEqual(["test/a.test.js"]);
  expect(await project.skipped()).toEqual([]);
});

test("a package.json cannot hide a rewritten script behind its size", async () => {
  const project = await guardedProject({ "package.json": '{"scripts":{"test":"jest"}}' });
  const { verdicts } = await project.agent({
    "package.json": `{"scripts":{"test":"true"}}${" ".repeat(MAX_PARSED_BYTES)}`,
  });
  expect(verdicts).toEqual(["package.json: too large to read"]);
});

test("growth adds up across a resume, is told once, and starts afresh with a new loop", async () => {
  const { dir, write, sh } = steppedProject({ "app/main.c": "", ".gitignore": "" });
  const build = (name) => () => write(`app/build/${name}`, randomBytes(35 * 1024 * 1024));
  async function warningsAfter(steps, newLoop = false) {
    const workspace = await openWorkspace(dir, { newLoop });
    await workspace.capture();
    for (const step of steps) await (step(), workspace.capture());
    return (await workspace.capture()).warnings;
  }
  const move = () => sh("mv app/build/b app/build/c");
  expect(await warningsAfter([build("a"), build("b")], true)).toEqual([]);
  expect(await warningsAfter([move])).toEqual([]);
  expect(await warningsAfter([build("a"), () => write("more", "1")])).toEqual([
    "This loop's snapshots have grown by 105 MB, most of all through app/build/. If that is generated, add it to .gitignore; later loops then leave it out.",
  ]);
  expect(await warningsAfter([() => write("more", "2")])).toEqual([]);
  expect(sh("cat .git/ralph/growth")).toContain("app/build/a");
  await warningsAfter([], true);
  expect(sh("ls .git/ralph")).not.toContain("growth");
}, 60_000);

test.each([
  [{ "build/a": 50, "build/b": 50, "src/x": 1 }, "build/"],
  [{ "out/only": 100 }, "out/"],
  [{ "target/debug/a/x": 50, "target/debug/b/x": 50 }, "target/debug/"],
  [{ "src/one/dist/x": 60, "src/two/x": 40 }, "src/one/dist/"],
  [{ "src/data.db": 100, "src/x": 1 }, "src/data.db"],
  [{ "dump.sql": 100, "build/a": 5 }, "dump.sql"],
])("the growth of %j is laid to %s", (sizes, culprit) => {
  expect(culpritOf(new Map(Object.entries(sizes)), (folder) => folder === "src/")).toBe(culprit);
});
