import { execFileSync } from "node:child_process";
import { afterEach, expect, test, vi } from "vitest";
import { head, keepSnapshot } from "../../extensions/git/refs.ts";
import { shortStatus, uncommittedPaths } from "../../extensions/git/status.ts";
import { openWorkspace } from "../../extensions/git/workspace.ts";
import { scratch } from "../support/scratch.ts";
import { changed, diskState, goBack, inChild, repo } from "./support.ts";

afterEach(() => vi.unstubAllEnvs());
const names = (sh, id) => sh(`git ls-tree -r --name-only ${id}`).trim().split("\n");

test("saves tracked and untracked files, but no ignored file and no record", async () => {
  const { dir, sh, write, save } = await repo({ ".gitignore": "*.log\nbuild/\n", a: "1", ".ralph/strikes.json": "{}" });
  const more = [
    "new",
    "x.log",
    "build/kept",
    "build/out",
    "local",
    "global",
    "sub/.ralph/logs/1",
    ".ralph/config.toml",
  ];
  for (const file of more) write(file, "x");
  sh(
    "git add -f build/kept; echo local >> .git/info/exclude; echo global > .git/more; git config core.excludesFile .git/more",
  );
  const { id } = await (await openWorkspace(dir)).capture();
  expect(names(sh, id)).toEqual([".gitignore", ".ralph/config.toml", "a", "build/kept", "new"]);
  expect(names(sh, await save())).not.toContain("local");
});

test("lists changes with their line counts, and reads saved files", async () => {
  const { workspace, write, sh, save } = await repo({ a: "1\n2\n", gone: "x\n", "dir/b": "b" });
  const before = await save();
  expect(await save()).toBe(before);
  write("a", "1\n3\n4\n");
  write("binary", Buffer.of(0, 1));
  sh("rm gone");
  const after = await save();
  expect(await workspace.changes(before, after)).toEqual([
    { path: "a", status: "modified", added: 2, removed: 1 },
    { path: "binary", status: "added", added: 0, removed: 0 },
    { path: "gone", status: "deleted", added: 0, removed: 1 },
  ]);
  expect(String(await workspace.read(before, "gone"))).toBe("x\n");
  for (const path of ["gone", "dir", "../a", "*"]) expect(await workspace.read(after, path)).toBeUndefined();
  expect(await workspace.holds(after, ["a", "gone", "dir", "dir/b"])).toEqual(new Set(["a", "dir/b"]));
  await expect(workspace.changes("--output=x", after)).rejects.toThrow("is not the id of a snapshot");
});

test("leaves branch, index, stash, reflog and hooks alone", async () => {
  const { workspace, repository, sh, write, save, exists } = await repo({ a: "1", b: "1" });
  sh("echo 2 > a; git stash -q; echo 3 > a; git add a; echo 4 > a; git config core.logAllRefUpdates always");
  for (const hook of ["reference-transaction", "post-index-change", "post-checkout"])
    write(`.git/hooks/${hook}`, "#!/bin/sh\ntouch hooked");
  sh("chmod +x .git/hooks/*");
  const look = () =>
    sh(
      "cat .git/HEAD; cksum .git/index; git stash list; git log --all --oneline; find .git/logs -type f | xargs cksum",
    );
  const before = look();
  const id = await save();
  await keepSnapshot(repository, "loop", "0", id);
  sh("git repack -adq");
  await keepSnapshot(repository, "loop", "packed", id);
  write("b", "2");
  await goBack(workspace, id);
  await shortStatus(repository);
  await uncommittedPaths(repository);
  expect(look()).toBe(before);
  expect(exists("hooked")).toBe(false);
});

// A git that has no hooks in its config still has the monitor.
test("runs no monitor and no hook from git's config, the user's own or the repository's", async () => {
  const { dir, sh, write, path, exists } = scratch({ a: "1" }, { git: true });
  const run = `touch ${path(".git/ran")}; false`;
  const events = "event = post-index-change\nevent = reference-transaction";
  write(".git/global", `[hook "for.all"]\n${events}\ncommand = "${run}"\n[core]\nfsmonitor = "${run}"\n`);
  vi.stubEnv("GIT_CONFIG_GLOBAL", path(".git/global"));
  sh(
    `git config hook.Own.event reference-transaction; git config hook.Own.command '${run}'; git config core.fsync none`,
  );
  const { capture, repo: repository } = await openWorkspace(dir);
  write("a", "2");
  await keepSnapshot(repository, "loop", "0", (await capture()).id);
  await uncommittedPaths(repository);
  expect(exists(".git/ran")).toBe(false);
  execFileSync("git", ["status"], { cwd: dir, stdio: "ignore" });
  expect(exists(".git/ran")).toBe(true);
});

test.each([
  ["git config core.autocrlf true", ""],
  ["git config core.autocrlf input; git config core.safecrlf true", "* text=auto"],
  ["true", "* text eol=crlf"],
  ["true", "* ident"],
  [
    "git config filter.x.clean false; git config filter.x.smudge false; git config filter.x.required true",
    "* filter=x",
  ],
  ["true", "*.txt working-tree-encoding=UTF-16"],
  ["echo '* text' > .git/info/attributes", ""],
])("bytes are exact after `%s` with attributes %j", async (setup, attributes) => {
  const { dir, sh, write } = scratch(
    { "lf.txt": "a\n$Id$\n", "crlf.txt": "a\r\n$Id: 1 $\r\n", "mixed.txt": "a\r\nb\n" },
    { git: true },
  );
  sh(setup);
  write(".gitattributes", attributes);
  const workspace = await openWorkspace(dir);
  const before = diskState(dir);
  const { id } = await workspace.capture();
  expect(String(await workspace.read(id, "crlf.txt"))).toBe("a\r\n$Id: 1 $\r\n");
  write("mixed.txt", "a\nb\r\n");
  sh("rm lf.txt crlf.txt");
  await goBack(workspace, id);
  expect(diskState(dir)).toEqual(before);
});

test.each([
  ["no commit and no identity", "git init -q .; echo 1 > a", "."],
  ["a subfolder", "git init -q .; mkdir sub; echo 1 > a", "sub"],
  ["SHA-256", "git init -q --object-format=sha256 .; echo 1 > a", "."],
  ["a split index", "git init -q .; git config core.splitIndex true; echo 1 > a; git add a", "."],
  ["assume-unchanged", "git init -q .; echo 1 > a; git add a; git update-index --assume-unchanged a", "."],
  ["skip-worktree", "git init -q .; echo 1 > a; git add a; git update-index --skip-worktree a", "."],
])("works with %s", async (_, setup, project) => {
  vi.stubEnv("GIT_CONFIG_GLOBAL", "/dev/null");
  const { path, sh, read } = scratch();
  sh(setup);
  const workspace = await openWorkspace(path(project));
  const { id } = await workspace.capture();
  await keepSnapshot(workspace.repo, "loop", "0", id);
  sh("echo 2 > a");
  expect(await goBack(workspace, id)).toEqual({ restored: ["a"], leftAlone: [] });
  expect(read("a")).toBe("1\n");
});

test("a linked worktree and a sparse checkout save what is on their own disk", async () => {
  const { path, sh } = scratch({ "in/a": "1", "out/b": "1" }, { git: true });
  sh("git worktree add -q linked; cd linked; git sparse-checkout set --sparse-index in");
  const workspace = await openWorkspace(path("linked"));
  const { id } = await workspace.capture();
  await keepSnapshot(workspace.repo, "loop", "0", id);
  expect(names(sh, "refs/ralph/loop/0")).toEqual(["in/a"]);
  sh("mkdir linked/out; echo 2 > linked/out/c; echo 2 > in/a");
  expect(await changed(workspace, id)).toEqual(["added out/c"]);
  expect(await head(workspace.repo)).toBe(sh("git rev-parse linked").trim());
});

test.each([false, true])(
  "saves the files of a nested repository once its .git is gone (reopened: %s)",
  async (reopen) => {
    const { dir, workspace, sh, save } = await repo();
    sh(`git clone -q ${scratch({ a: "1" }, { git: true }).dir} app`);
    expect(names(sh, await save())).toEqual(["app"]);
    sh("rm -rf app/.git");
    expect(names(sh, (await (reopen ? await openWorkspace(dir) : workspace).capture()).id)).toEqual(["app/a"]);
  },
);

test("sees every edit of equal size, however quick", async () => {
  const { workspace, write, save } = await repo({ a: "0" });
  for (let edit = 1; edit < 10; edit++) {
    write("a", String(edit));
    expect(String(await workspace.read(await save(), "a"))).toBe(String(edit));
  }
});

test("ignores inherited git variables", async () => {
  const [mine, other] = [scratch({ a: "1" }, { git: true }), scratch({ b: "1" }, { git: true })];
  const before = diskState(other.path(".git"));
  const inherited = {
    GIT_DIR: ".git",
    GIT_WORK_TREE: ".",
    GIT_INDEX_FILE: ".git/index",
    GIT_OBJECT_DIRECTORY: ".git/objects",
  };
  for (const [name, value] of Object.entries(inherited)) vi.stubEnv(name, other.path(value));
  vi.stubEnv("GIT_LITERAL_PATHSPECS", "1");
  const workspace = await openWorkspace(mine.dir);
  expect(await workspace.holds((await workspace.capture()).id, ["a", "b"])).toEqual(new Set(["a"]));
  expect(diskState(other.path(".git"))).toEqual(before);
});

test.each([
  "touch .git/ralph/index.lock .git/index.lock",
  "echo junk > .git/ralph/index",
  "rm -rf .git/ralph",
  "git gc -q --prune=now",
])("recovers after `%s`", async (damage) => {
  const { workspace, sh, write, save } = await repo();
  write("dir/untracked", "1");
  const id = await save();
  sh(damage);
  expect(await save()).toBe(id);
  expect(String(await workspace.read(id, "dir/untracked"))).toBe("1");
});

test("two processes capture at once while files come and go", async () => {
  const { dir, save, sh } = await repo({ a: "1" });
  const body = (name) => `
    const churn = setInterval(() => fs.existsSync("${name}.tmp") ? fs.rmSync("${name}.tmp") : fs.writeFileSync("${name}.tmp", "x"), 1);
    const seen = [];
    for (let round = 0; round < 15; round++) {
      fs.writeFileSync("${name}", String(round));
      seen.push(Number(await workspace.read((await workspace.capture()).id, "${name}")));
    }
    clearInterval(churn);
    fs.rmSync("${name}.tmp", { force: true });
    return seen;`;
  const rounds = [...Array(15).keys()];
  expect(await Promise.all([inChild(dir, body("one")), inChild(dir, body("two"))])).toEqual([rounds, rounds]);
  expect(names(sh, await save())).toEqual(["a", "one", "two"]);
});

test("an unreadable file or folder is skipped, and never deleted once it can be read", async () => {
  const { dir } = scratch({ a: "1", secret: "s", "closed/b": "b" }, { git: true });
  const body = `
    for (const path of ["secret", "closed"]) fs.chmodSync(path, 0);
    const before = (await workspace.capture()).id;
    for (const path of ["secret", "closed"]) fs.chmodSync(path, 0o700);
    const result = await workspace.putBack(before, ["secret", "closed/b"], (await workspace.capture()).id);
    return { held: [...(await workspace.holds(before, ["a", "secret"]))], ...result };`;
  expect(await inChild(dir, body, { unprivileged: true })).toEqual({
    held: ["a"],
    restored: [],
    leftAlone: ["closed/b", "secret"],
  });
});

test("a very large untracked file is skipped and never touched; a tracked one is saved", async () => {
  const { workspace, sh, write, save, read } = await repo({ tracked: "1" });
  write("grows", "small");
  const before = await save();
  sh("for file in big grows tracked; do dd if=/dev/null of=$file bs=1048576 seek=51 2>/dev/null; done");
  const { id, tooLarge } = await workspace.capture();
  expect(tooLarge.sort()).toEqual(["big", "grows"]);
  expect(await changed(workspace, before)).toEqual(["modified tracked"]);
  expect(await goBack(workspace, before, ["big", "grows", "tracked"])).toEqual({
    restored: ["tracked"],
    leftAlone: ["big", "grows"],
  });
  write("big", "shrunk");
  expect(await goBack(workspace, id, ["big"])).toEqual({ restored: [], leftAlone: ["big"] });
  expect(read("big")).toBe("shrunk");
});

test("alsoSave takes ignored files, folders and globs, but enters no folder that it does not name", async () => {
  const alsoSave = [".env", "private/[id].txt", "plans", "keys/*.pem", "tests/**", "missing"];
  const ignored = [
    ".env",
    "private/[id].txt",
    "private/other",
    "plans/a/b",
    "keys/a.pem",
    "keys/b.txt",
    "tests/cache/x",
  ];
  const files = {
    ".gitignore": ".env\nprivate/\nplans/\nkeys/\ncache/\n",
    ...Object.fromEntries(ignored.map((name) => [name, "1"])),
  };
  const { workspace, sh, save, write, read } = await repo(files, { alsoSave });
  const id = await save();
  expect(names(sh, id)).toEqual([".env", ".gitignore", "keys/a.pem", "plans/a/b", "private/[id].txt"]);
  sh("rm .env");
  await save();
  write(".env", "2");
  write("keys/new.pem", "2");
  expect((await goBack(workspace, id)).restored).toEqual([".env", "keys/new.pem"]);
  expect(read(".env")).toBe("1");
});

test("a file that becomes ignored is still followed, until a new loop starts", async () => {
  const { dir, workspace, write, save, sh } = await repo({ tracked: "1" });
  write("notes", "1");
  const before = await save();
  write(".gitignore", "notes\ntracked\n");
  expect(await changed(workspace, before)).toEqual(["added .gitignore"]);
  write("notes", "2");
  expect(await changed(await openWorkspace(dir), before)).toEqual(["added .gitignore", "modified notes"]);
  const next = await openWorkspace(dir, { newLoop: true });
  expect(names(sh, (await next.capture()).id)).toEqual([".gitignore", "tracked"]);
  expect(await changed(next, before)).toEqual(["added .gitignore"]);
});
