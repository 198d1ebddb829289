import { existsSync, readFileSync, statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { copyInstalled } from "../../extensions/copy/installed.ts";
import { makeCopy, markReady } from "../../extensions/copy/make.ts";
import { newCopyFor } from "../../extensions/copy/place.ts";
import { lastLook, removeCopy } from "../../extensions/copy/remove.ts";
import { chooseKept, rescueFolder } from "../../extensions/copy/rescue.ts";
import { showSnapshot, standAt } from "../../extensions/copy/show.ts";
import { survey } from "../../extensions/copy/survey.ts";
import { unsavedInCopy } from "../../extensions/copy/unsaved.ts";
import { head } from "../../extensions/git/refs.ts";
import { openWorkspace } from "../../extensions/git/workspace.ts";
import { copiesFor } from "../../extensions/state/worktrees.ts";
import { findProgram } from "../../extensions/system/process/programs.ts";
import { folder } from "../support/folder.ts";
import { inProcess } from "../support/in-process.ts";
import { leftOver } from "../support/worktrees.ts";

const LOOP = "20270101-000000-000";

async function copyOf(source) {
  const { repo, place } = await openWorkspace(source.dir);
  const copy = newCopyFor(place, LOOP, "scratch");
  await makeCopy(repo, copy, await survey(repo, []), { commit: await head(repo) });
  markReady(source.dir, copy);
  // Files are dated by a clock that lags by up to one tick of the kernel.
  await sleep(15);
  const remove = async () => {
    const said = await lastLook(source.dir, copy);
    await removeCopy(source.dir, copy);
    return said.join("\n");
  };
  return { ...folder(copy.root), copy, remove, archive: rescueFolder(copy) };
}

describe("a copy", () => {
  it("has hidden edits as they are on disk, and hides them too", async () => {
    const user = inProcess({ files: { skipped: "old\n", assumed: "old\n", deleted: "old\n" } });
    user.sh("git update-index --skip-worktree skipped; git update-index --assume-unchanged assumed");
    user.sh("echo local > skipped; echo local > assumed; rm deleted; echo draft > untracked");
    const made = await copyOf(user);
    expect(made.sh("cat skipped assumed untracked")).toBe("local\nlocal\ndraft\n");
    expect(made.sh("git status -s")).toBe(" D deleted\n?? untracked\n");
    made.write("skipped", "the agent's\n");
    expect(await made.remove()).toContain(`${made.archive}/: skipped.`);
    expect(leftOver(user)).toBe("");
  });

  it("has private files and folders as private, empty folders, and names that are not UTF-8", async () => {
    const user = inProcess({ files: { "keys/tracked": "", ".gitignore": "ignored/\n" } });
    user.sh("mkdir empty ignored; touch untracked ignored/key; chmod 600 keys/* untracked ignored/*");
    user.sh("chmod 700 keys ignored");
    if (process.platform === "linux") user.sh(String.raw`echo odd > "ignored/$(printf 'caf\351')"`);
    const made = await copyOf(user);
    const modes = ["keys", "ignored", "keys/tracked", "untracked", "ignored/key"].map(
      (path) => statSync(made.path(path)).mode & 0o777,
    );
    expect(modes).toEqual([0o700, 0o700, 0o600, 0o600, 0o600]);
    expect(made.exists("empty")).toBe(true);
    expect(made.sh("cat ignored/*")).toBe(user.sh("cat ignored/*"));
  });

  it("warns of no .env file that is deleted, or is a link that leads nowhere", async () => {
    const user = inProcess({ files: { ".env.deleted": "KEY=1\n" } });
    user.sh("rm .env.deleted; echo KEY=2 > .env; ln -s missing .env.dangling; ln -s .env.circle .env.circle");
    const { repo } = await openWorkspace(user.dir);
    expect((await survey(repo, [])).warnings).toEqual([
      "The worktree has a copy of .env, so it shares the services named there with you.",
    ]);
  });

  it.runIf(findProgram("git-crypt"))("has what git-crypt has unlocked, and commits it encrypted", async () => {
    const user = inProcess();
    user.sh("git-crypt init 2>&1; echo 'secret filter=git-crypt' > .gitattributes; echo plain > secret");
    user.sh("git add .; git commit -qm secret");
    const made = await copyOf(user);
    expect(made.sh("cat secret; git status -s")).toBe("plain\n");
    expect(made.sh("echo more >> secret; git commit -qam more; git cat-file blob HEAD:secret")).toMatch(/^\0GITCRYPT/);
  });

  it("of a sparse, partial clone is as sparse, and fetches nothing", async () => {
    const user = inProcess({ files: { "app/a": "a", "other/b": "b", "other/c": "c" } });
    user.sh("git config uploadpack.allowFilter true; git config uploadpack.allowAnySHA1InWant true");
    user.sh('git clone -q --filter=blob:none --sparse "file://$PWD" ../clone; git -C ../clone sparse-checkout set app');
    const clone = folder(user.path("../clone"));
    const made = await copyOf(clone);
    expect(made.sh("ls; git status -s; git sparse-checkout list")).toBe("app\napp\n");
    await made.remove();
    expect(clone.sh("git rev-list --objects --missing=print HEAD | grep -c '^?'")).toBe("2\n");
  });

  it("can be made from another, be shown a snapshot, and be found by its record alone", async () => {
    const user = inProcess({ files: { a: "1", ".gitignore": "out\n" } });
    const first = await copyOf(user);
    first.write("a", "2");
    const second = await copyOf(first);
    expect(second.read("a")).toBe("2");

    user.sh("echo 3 > a; : > .gitignore; mkdir out ../outside; echo new > out/file; echo mine > ../outside/file");
    second.sh(`ln -s '${user.path("../outside")}' out`);
    const { id: target } = await (await openWorkspace(user.dir)).capture();
    const workspace = await openWorkspace(second.dir);
    const { id: present } = await workspace.capture();
    const said = await showSnapshot(user.dir, second.copy, { workspace, present, target, paths: ["a", "out/file"] });
    expect(second.sh("cat a out/file")).toBe("3\nnew\n");
    expect(user.read("../outside/file")).toBe("mine\n");
    expect(said).toEqual([expect.stringContaining("-replaced/: out.")]);

    for (const copy of copiesFor(user.dir, LOOP)) await removeCopy(user.dir, copy);
    expect([existsSync(first.dir), existsSync(second.dir), leftOver(user)]).toEqual([false, false, ""]);
  });
});

describe("the last look", () => {
  it("keeps what was made in any ignored folder, and names a large one as a whole", async () => {
    const user = inProcess({ files: { ".gitignore": "out\nbuild\n__pycache__\n", "out/old": "old" } });
    const made = await copyOf(user);
    made.sh("echo result > out/new.csv; touch out/old; mkdir -p build/objects __pycache__; touch __pycache__/a.pyc");
    made.sh("cd build/objects; touch 1 2 3 4 5; chmod 555 .");
    expect(await made.remove()).toContain(`${made.archive}/: build/objects/, out/new.csv.`);
    expect(user.sh(`cd ${made.archive}; find . -type f | wc -l; cat out/*`)).toMatch(/^\s*7\nresult\n$/);
    expect(existsSync(made.dir)).toBe(false);
  });

  it("names what is past the size", async () => {
    const made = await copyOf(inProcess({ files: { ".gitignore": "target\n" } }));
    made.sh("mkdir target; truncate -s 2G target/huge; echo small > target/result");
    expect(await made.remove()).toMatch(/kept in .*: target\/result\.\nNot kept .* past 1 GB.*: target\/huge\./);
  });

  it.each([
    ["a whole result before the small files of a build", { "out/r": 6, "t/1": 1, "t/2": 4, "t/3": 7 }, ["out/", "t/1"]],
    ["the smallest part of a folder that is too large", { "t/big/1": 11, "t/r": 2 }, ["t/r"]],
    ["no part of a git folder", { "lib/.git/a": 1, "lib/.git/b": 20, "lib/file": 1 }, ["lib/file"]],
  ])("with room for 10 bytes keeps %s", (_what, sizes, expected) => {
    const files = Object.entries(sizes).map(([path, size]) => ({ path, stats: { size } }));
    expect(chooseKept(files, 10).kept.map(({ name }) => name)).toEqual(expected);
  });

  it("keeps commits that were left behind, and what was only staged", async () => {
    const user = inProcess({ files: { a: "1\n" } });
    const made = await copyOf(user);
    made.sh("echo first > a; git commit -qam first");
    await standAt(made.copy, (await openWorkspace(made.dir)).repo, user.sh("git rev-parse HEAD").trim());
    made.sh("echo second > a; git commit -qam second; git checkout -qb side main");
    made.sh("echo staged > a; git add a; echo last > a");
    const said = await made.remove();
    user.sh("git gc -q --prune=now");
    const commits = Array.from(said.matchAll(/(\w{12}) "/g), ([, commit]) => user.sh(`git show ${commit}:a`));
    expect(commits.sort()).toEqual(["first\n", "second\n", "staged\n"]);
    expect(said).toContain("The branch side");
    expect(user.read(`${made.archive}/a`)).toBe("last\n");
  });

  it("keeps a nested repository with its history, and edits in a submodule", async () => {
    const user = inProcess();
    const repository = (name) => `git init -q ${name}; (cd ${name}; echo 1 > file; git add .; git commit -qm one)`;
    user.sh(
      `${repository("sub")}; git add sub 2>&1; git commit -qm sub; ${repository("nested")}; ${repository("idle")}`,
    );
    const made = await copyOf(user);
    made.sh("echo edit > sub/file; git -C idle status; cd nested; echo 2 > file; git commit -qam two");
    await made.remove();
    expect(user.sh(`cd ${made.archive}; ls; cat sub/file; git -C nested log --format=%s`)).toBe(
      "nested\nsub\nedit\ntwo\none\n",
    );
  });

  it("keeps the files of a copy whose link to git is broken, and those beside it", async () => {
    const user = inProcess({ files: { a: "1\n", b: "1\n" } });
    const made = await copyOf(user);
    made.sh("rm .git; echo 2 > a; echo beside > ../result");
    expect(await made.remove()).toMatch(/\/: a\.\n.*-beside\/: .*result\./);
    expect(leftOver(user)).toBe("");
  });

  it("writes through no link in the archive, and replaces nothing there", async () => {
    const user = inProcess({ files: { ".gitignore": "out\n" } });
    const made = await copyOf(user);
    user.sh(`mkdir -p ../outside ${made.archive}; ln -s "$PWD/../outside" ${made.archive}/out`);
    made.write("out/file", "result");
    await made.remove();
    expect([user.sh("ls ../outside"), user.read(`${made.archive}-2/out/file`)]).toEqual(["", "result"]);
  });
});

describe("installed packages", () => {
  const SITE = ".venv/lib/python3/site-packages";
  const FILES = {
    ".gitignore": "node_modules\n.venv\n",
    "package.json": "{}",
    "node_modules/dep/package.json": "{}",
    "node_modules/dep/index.js": "1",
    ".venv/pyvenv.cfg": "",
    [`${SITE}/dep.py`]: "1",
  };
  const MANIFEST = "echo changed > package.json";
  const NPM_INSTALL = "echo 2 | tee node_modules/dep/package.json node_modules/dep/index.js";
  const PIP_INSTALL = `cd ${SITE}; echo 2 > dep.py; mkdir dep-2.dist-info; printf 'dep.py,,\\ndep-2.dist-info/RECORD,,\\n' > dep-2.dist-info/RECORD`;
  const INDEX = "node_modules/dep/index.js";

  it.each([
    ["an edit", `echo 2 > ${INDEX}`, [INDEX]],
    ["an edit beside a changed manifest", `${MANIFEST}; echo 2 > ${INDEX}`, [INDEX]],
    ["an install", `${MANIFEST}; ${NPM_INSTALL}`, []],
    ["an edit after an install", `${MANIFEST}; ${NPM_INSTALL}; touch -t 209901010000 ${INDEX}`, [INDEX]],
    ["an install that no manifest records", NPM_INSTALL, [INDEX, "node_modules/dep/package.json"]],
    ["a reinstall of the same", `printf 1 > ${INDEX}`, []],
    ["a cache", `mkdir node_modules/.cache ${SITE}/__pycache__; touch node_modules/.cache/a ${SITE}/__pycache__/a`, []],
    ["a Python edit", `${MANIFEST}; echo 2 > ${SITE}/dep.py`, [`${SITE}/dep.py`]],
    ["a Python install", `${MANIFEST}; ${PIP_INSTALL}`, []],
  ])("after %s are told apart", async (_what, command, edited) => {
    const user = inProcess({ files: FILES });
    const made = await copyOf(user);
    made.sh(command);
    expect((await unsavedInCopy(user.dir, made.copy)).editedPackages).toEqual(edited);
  });

  it("are not copied through a link, whether to a package, a scope or a file", async () => {
    const user = inProcess({ files: FILES });
    user.sh("mkdir -p ../lib ../scope/x; echo mine | tee ../lib/index.js ../scope/x/index.js ../file");
    user.sh("cd node_modules; ln -s ../../lib lib; ln -s ../../scope @scope; ln -sf ../../../file dep/index.js");
    const made = await copyOf(user);
    made.sh("cd node_modules; rm lib @scope dep/index.js; mkdir -p lib @scope/x");
    made.sh("cd node_modules; echo published | tee lib/index.js lib/new.js @scope/x/index.js dep/index.js");
    const { links } = await copyInstalled(made.dir, user.dir);
    expect(links.sort()).toEqual(["node_modules/@scope", "node_modules/lib"]);
    expect(user.sh("cat ../lib/* ../scope/x/* ../file")).toBe("mine\n".repeat(3));
    expect(readFileSync(user.path(INDEX), "utf8")).toBe("published\n");
  });
});
