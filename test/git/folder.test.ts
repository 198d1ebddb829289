import { expect, test } from "vitest";
import { workBelow } from "../../extensions/git/paths.ts";
import { openWorkspace } from "../../extensions/git/workspace.ts";
import { scratch } from "../support/scratch.ts";
import { changed, goBack } from "./support.ts";

const keepCopies = (path) => path.startsWith("test/");

test("detects change by content, and passes over packages and records", async () => {
  const { dir, write, sh } = scratch({ a: "1", same: "1", gone: "1", large: "x".repeat(300_000) });
  const workspace = await openWorkspace(dir);
  expect(workspace.repo).toBeUndefined();
  const { id } = await workspace.capture();
  for (const file of ["same", "node_modules/x/y", ".ralph/journal/1", "sub/.ralph/PAUSE"]) write(file, "1");
  expect((await workspace.capture()).id).toBe(id);
  sh("printf 2 > a; rm gone; echo > new; echo >> large");
  expect(await changed(workspace, id)).toEqual(["modified a", "deleted gone", "modified large", "added new"]);
});

test("after a restart, reads and puts back the files that it kept copies of, and no others", async () => {
  const { dir, sh, read } = scratch({ "test/a": "1", "test/b": "1", code: "source", "node_modules/patched": "1" });
  const options = { keepCopies, alsoSave: ["node_modules/patched"] };
  const { id } = await (await openWorkspace(dir, options)).capture();
  const workspace = await openWorkspace(dir, options);
  expect((await workspace.capture()).id).toBe(id);
  sh("rm test/a; for file in test/b test/new node_modules/patched; do printf 2 > $file; done; printf 3 | tee code new");
  expect([String(await workspace.read(id, "test/a")), await workspace.read(id, "code")]).toEqual(["1", undefined]);
  expect(await workspace.holds(id, ["code", "new"])).toEqual(new Set(["code"]));
  expect(await goBack(workspace, id)).toEqual({
    restored: ["node_modules/patched", "test/a", "test/b", "test/new"],
    leftAlone: ["code", "new"],
  });
  expect(["test/a", "test/b", "code", "new"].map(read)).toEqual(["1", "1", "3", "3"]);
});

test("names a snapshot that is gone", async () => {
  const { dir, sh } = scratch({ a: "1" });
  const workspace = await openWorkspace(dir);
  const { id } = await workspace.capture();
  sh("rm -r .ralph");
  await expect(workspace.holds(id, ["a"])).rejects.toThrow(`The snapshot ${id} is no longer in`);
});

test("a folder too big for the limit is skipped whole, and its neighbours are still listed", () => {
  const huge = Object.fromEntries(Array.from({ length: 20 }, (_, at) => [`data/${at}`, ""]));
  const { dir } = scratch({ ...huge, top: "", "src/deep/a": "" });
  expect(workBelow(dir, "", 10)).toEqual({ files: ["top", "src/deep/a"], skipped: ["data/"], repositories: [] });
});
