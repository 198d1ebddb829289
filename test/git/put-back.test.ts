import { chmodSync, lstatSync, mkdirSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { commit } from "../../extensions/git/commit/commit.ts";
import { patch } from "../../extensions/git/trees.ts";
import { openWorkspace } from "../../extensions/git/workspace.ts";
import { scratch } from "../support/scratch.ts";
import { changed, diskState, goBack, inChild, repo } from "./support.ts";

test("touches only the given paths, keeps private modes, and clears folders that it empties", async () => {
  const { workspace, write, save, read, exists, path } = await repo({ a: "1", b: "1" });
  chmodSync(path("a"), 0o600);
  const before = await save();
  for (const file of ["a", "b", "new/deep/c"]) write(file, "2");
  expect(await goBack(workspace, before, ["a", "new/deep/c", "never"])).toEqual({
    restored: ["a", "new/deep/c"],
    leftAlone: [],
  });
  expect([read("a"), read("b"), exists("new"), statSync(path("a")).mode & 0o777]).toEqual(["1", "2", false, 0o600]);
  await expect(goBack(workspace, before, ["../a"])).rejects.toThrow("not a path inside the work tree");
});

test("never removes the project's own folder", async () => {
  const { path, sh, write, exists } = scratch({}, { git: true });
  sh("mkdir app");
  const workspace = await openWorkspace(path("app"));
  const { id } = await workspace.capture();
  write("app/a", "1");
  await goBack(workspace, id);
  expect([exists("app"), exists("app/a")]).toEqual([true, false]);
});

test("odd names survive the journal and name only themselves", async () => {
  const odd = ["a b", "line\nbreak", "-rf", "*", ":(top)x", ":!y", "[ab]", "tab\t", 'q"\\', "é/日本😀", " edge "];
  const { dir, workspace, repository, save, sh } = await repo({
    ...Object.fromEntries(odd.map((name) => [name, name])),
    a: "1",
  });
  if (process.platform === "linux") sh("mkdir $'\\xff'; echo 1 > $'\\xff/caf\\xe9'; echo 2 > $'é/\\xfe'");
  const [before, state] = [await save(), diskState(dir)];
  sh("find . -mindepth 1 -maxdepth 1 ! -name .git -exec rm -r {} +");
  const after = await save();
  const paths = JSON.parse(JSON.stringify((await workspace.changes(before, after)).map(({ path }) => path)));
  expect(paths).toEqual(expect.arrayContaining(odd));
  for (const path of paths) {
    expect(await workspace.read(before, path)).toBeDefined();
    expect((await patch(repository, before, after, [path])).match(/^diff --git/gm)).toHaveLength(1);
  }
  expect((await goBack(workspace, before, ["*"])).restored).toEqual(["*"]);
  await goBack(workspace, before, paths);
  expect(diskState(dir)).toEqual(state);
});

test("never writes or deletes through a symlinked parent", async () => {
  const elsewhere = scratch({ a: "theirs" });
  const { workspace, sh, save, read } = await repo({ "dir/a": "1", "dir/b": "1" });
  const before = await save();
  sh(`rm -r dir; ln -s ${elsewhere.dir} dir`);
  expect(await goBack(workspace, before, ["dir/a", "dir/b"])).toEqual({ restored: [], leftAlone: ["dir/a", "dir/b"] });
  expect((await goBack(workspace, before)).restored).toEqual(["dir", "dir/a", "dir/b"]);
  expect([read("dir/a"), elsewhere.read("a"), elsewhere.exists("b")]).toEqual(["1", "theirs", false]);
});

test("a folder that holds unsaved files stays in the way", async () => {
  const { workspace, sh, save, read } = await repo({ ".gitignore": "*.log\n", a: "1" });
  const before = await save();
  sh("rm a; mkdir a; echo keep > a/x.log; echo new > a/y");
  expect(await goBack(workspace, before)).toEqual({ restored: ["a/y"], leftAlone: ["a"] });
  expect(read("a/x.log")).toBe("keep\n");
});

test.each([
  [": > .gitignore"],
  ["rm .gitignore venv/.gitignore"],
  [": > .git/info/exclude"],
  ["git add -f .env data/db local venv/lib"],
])("files that come into view by `%s` are not new, and are never deleted", async (reveal) => {
  const files = {
    ".gitignore": ".env\ndata/\n",
    ".env": "key",
    "data/db": "rows",
    "venv/.gitignore": "*",
    "venv/lib": "x",
  };
  const { dir, workspace, repository, sh, save } = await repo(files);
  sh("echo local >> .git/info/exclude; echo mine > local");
  const before = await save();
  sh(`${reveal}; echo 1 > new`);
  const after = await save();
  expect((await changed(workspace, before)).filter((line) => line.startsWith("added"))).toEqual(["added new"]);
  expect(await patch(repository, before, after)).not.toMatch(/\+(key|rows|mine|x)/);
  await goBack(await openWorkspace(dir), before, [".gitignore", ".env", "data/db", "local", "venv/lib", "new"]);
  expect(sh("cat .env data/db local venv/lib; test ! -e new")).toBe("keyrowsmine\nx");
});

test("with the ignore rules back, the id is the old one", async () => {
  const { workspace, write, save } = await repo({ ".gitignore": ".env\n", ".env": "key" });
  const before = await save();
  write(".gitignore", "");
  await goBack(workspace, before);
  expect(await save()).toBe(before);
});

test("submodules and nested repositories are left alone, with or without a commit", async () => {
  const library = scratch({ lib: "1" }, { git: true });
  const { workspace, sh, save, read } = await repo();
  sh(`git -c protocol.file.allow=always submodule -q add ${library.dir} sub; git init -q empty; echo 1 > empty/a`);
  const before = await save();
  sh(
    `cd sub; echo 2 > lib; git -c user.name=T -c user.email=t@example.com commit -qam two; cd ..; git clone -q ${library.dir} nested`,
  );
  expect(await changed(workspace, before)).toEqual(["added nested", "modified sub"]);
  expect(await goBack(workspace, before)).toEqual({ restored: [], leftAlone: ["nested", "sub"] });
  sh("rm -rf empty/.git sub/.git");
  expect(await goBack(workspace, before, ["empty/a", "sub/lib"])).toEqual({
    restored: [],
    leftAlone: ["empty/a", "sub/lib"],
  });
  expect([read("sub/lib"), read("nested/lib"), read("empty/a")]).toEqual(["2\n", "1", "1\n"]);
});

test("takes more paths than a command line holds", async () => {
  const { dir, workspace, repository, save, write, sh } = await repo();
  const paths = Array.from({ length: 3000 }, (_, at) => `${`${"d".repeat(250)}/`.repeat(3)}${at}`);
  for (const path of paths) write(path, "1\n");
  const [before, state] = [await save(), diskState(dir)];
  sh("rm -r d*");
  expect((await patch(repository, before, await save(), paths.slice(0, 200))).match(/^diff --git/gm)).toHaveLength(200);
  expect((await workspace.holds(before, paths)).size).toBe(3000);
  await goBack(workspace, before);
  expect(diskState(dir)).toEqual(state);
  expect(await commit(repository, paths, "many")).toHaveProperty("commit");

  // An index of this size is split in two, which must not hide a quick edit.
  const large = await openWorkspace(dir);
  for (let edit = 2; edit < 6; edit++) {
    write(paths[0], `${edit}\n`);
    expect(String(await large.read((await large.capture()).id, paths[0]))).toBe(`${edit}\n`);
  }
  expect(sh("ls .git/ralph/store")).toContain("sharedindex");
});

test("when a file cannot be written in full, no file changes", async () => {
  const { dir, save, write, sh } = await repo({ a: "1", big: "x".repeat(500_000) });
  const before = await save();
  for (const file of ["a", "big", "new"]) write(file, "2");
  const [present, state] = [await save(), diskState(dir)];
  const body = `return workspace.putBack("${before}", ["a", "big", "new"], "${present}").catch((error) => error.message);`;
  expect(await inChild(dir, body, { before: "ulimit -f 100" })).toMatch(/^Could not put the files back: /);
  expect(diskState(dir)).toEqual(state);
  expect(sh("ls .git/ralph/tmp")).toBe("");
});

const PATHS = ["a", "a/b", "a/b/c", "a/d", "e f", "e f/-g", "*", "new\nline"];
const step = fc.record({
  act: fc.constantFrom("write", "write", "program", "link", "remove", "attributes", "save", "save", "back"),
  path: fc.constantFrom(...PATHS),
  content: fc.oneof(fc.constantFrom("", "x\n", "y\n", "x\r\n", "$Id: 1 $\n"), fc.uint8Array({ maxLength: 8 })),
  pick: fc.nat(),
});

function edit(dir, { act, path, content, pick }) {
  if (act === "attributes")
    return writeFileSync(`${dir}/.gitattributes`, ["* text eol=crlf", "* ident", "* text=auto"][pick % 3]);
  let at = dir;
  for (const part of path.split("/").slice(0, -1)) {
    at += `/${part}`;
    if (lstatSync(at, { throwIfNoEntry: false })?.isDirectory()) continue;
    rmSync(at, { force: true });
    mkdirSync(at);
  }
  rmSync(`${dir}/${path}`, { recursive: true, force: true });
  if (act === "link") symlinkSync(PATHS[pick % PATHS.length], `${dir}/${path}`);
  else if (act !== "remove") writeFileSync(`${dir}/${path}`, content, { mode: act === "program" ? 0o755 : 0o644 });
}

test.each([true, false])(
  "any edits and put-backs can get back to every saved state, byte for byte (git: %s)",
  async (git) => {
    const property = fc.asyncProperty(fc.array(step, { minLength: 10, maxLength: 30 }), async (steps) => {
      const { dir } = scratch({ "a/b": "start\n" }, { git });
      const workspace = await openWorkspace(dir, { keepCopies: () => true });
      const saved = [];
      const save = async () => saved.push({ id: (await workspace.capture()).id, state: diskState(dir) });
      const returnTo = async ({ id, state }) => {
        expect((await goBack(workspace, id)).leftAlone).toEqual([]);
        expect(diskState(dir)).toEqual(state);
        expect((await workspace.capture()).id).toBe(id);
      };
      await save();
      for (const one of steps) {
        if (one.act === "save" || one.act === "back") await save();
        else edit(dir, one);
        if (one.act === "back") await returnTo(saved[one.pick % saved.length]);
      }
      await save();
      for (const state of saved) await returnTo(state);
    });
    await fc.assert(property, { seed: 20_251, numRuns: 8 });
  },
);
