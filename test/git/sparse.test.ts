import { expect, test } from "vitest";
import { patch } from "../../extensions/git/trees.ts";
import { steppedProject } from "../loop/stepped-loops.ts";
import { bash, inProcess, perRun } from "../support/in-process.ts";
import { changed, goBack, repo } from "./support.ts";

const FILES = { "x/f": "1\n", "y/f": "1\n2\n", "y/g": "1\n" };
const NARROW = "git sparse-checkout set x";

test.each([
  [NARROW, "git sparse-checkout add y", true],
  [`${NARROW} --sparse-index`, "git sparse-checkout add y", true],
  ["git sparse-checkout set --no-cone /x/", "git sparse-checkout disable", true],
  [`git config core.autocrlf true; ${NARROW}`, "git sparse-checkout add y", true],
  ["git sparse-checkout set x y", NARROW, false],
  ["true", NARROW, false],
])("after `%s`, undo takes `%s` for no change", async (prepare, line, isShown) => {
  const { ralph, run, sh, exists, read } = steppedProject(FILES);
  sh(prepare);
  const { iterations } = await run([`${line}; echo 2 > x/f`]);
  expect(iterations[0].changes.map(({ path }) => path)).toEqual(["x/f"]);
  await ralph("undo");
  expect([read("x/f"), exists("y/f"), sh("git status -s")]).toEqual(["1\n", isShown, ""]);
});

test.each(["\n", "\r\n"])("an edit to a file that came into view is shown and undone (line end %j)", async (end) => {
  const { workspace, repository, sh, save, write, read } = await repo(FILES);
  sh(`git config core.autocrlf ${end !== "\n"}; ${NARROW}`);
  const before = await save();
  sh("git sparse-checkout add y");
  write("y/f", `1${end}3${end}`);
  const after = await save();
  expect(await workspace.changes(before, after)).toEqual([{ path: "y/f", status: "modified", added: 1, removed: 1 }]);
  expect(await patch(repository, before, after)).toContain(`-2${end}+3${end}`);
  expect(await workspace.holds(before, ["y/f", "y/none"])).toEqual(new Set(["y/f"]));
  expect(String(await workspace.read(before, "y/f"))).toBe(`1${end}2${end}`);
  expect(await goBack(workspace, before, ["y/f", "y/g"])).toEqual({ restored: ["y/f"], leftAlone: [] });
  expect([read("y/f"), read("y/g")]).toEqual([`1${end}2${end}`, `1${end}`]);
});

test("a file that was edited and then hidden is named, and not revived", async () => {
  const { workspace, sh, save, exists } = await repo(FILES);
  const before = await save();
  sh(`echo 3 > y/f; git commit -qam edit; ${NARROW}`);
  expect(await goBack(workspace, before, ["y/f", "y/g"])).toEqual({ restored: [], leftAlone: ["y/f"] });
  expect(exists("y")).toBe(false);
});

test("deleting what came into view is a change, though the files are then as they were", async () => {
  const { workspace, sh, save } = await repo(FILES);
  sh(NARROW);
  await save();
  sh("git sparse-checkout add y");
  const wide = await save();
  sh("rm -r y");
  expect(await changed(workspace, wide)).toEqual(["deleted y/f", "deleted y/g"]);
});

test.each([
  ["true", NARROW, "H x/f\nS y/f\nS y/g\n"],
  [NARROW, "git sparse-checkout disable", "H x/f\nH y/f\nH y/g\n"],
])("after `%s`, a discarded `%s` leaves an index that agrees with the disk", async (prepare, line, listed) => {
  const { loop, sh, read } = inProcess({
    files: FILES,
    git: true,
    script: perRun([bash(`${line}; echo 2 > x/f; git commit -qam work`), "Done."]),
  });
  sh(prepare);
  await loop("--score 'echo 1' --max 1 go");
  expect([read("x/f"), sh("git log --format=%s"), sh("git status -s"), sh("git ls-files -t")]).toEqual([
    "1\n",
    expect.not.stringContaining("work"),
    "",
    listed,
  ]);
});

test.each(["true", "rm y/f"])("undo takes back an edit to a file that came into view, and then `%s`", async (line) => {
  const { ralph, run, sh, read } = steppedProject(FILES);
  sh(NARROW);
  await run(["git sparse-checkout add y; echo 3 > y/f", line]);
  await ralph("undo", "1");
  expect([read("y/f"), sh("git status -s")]).toEqual([FILES["y/f"], ""]);
});
