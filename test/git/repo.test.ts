import { afterEach, describe, expect, test, vi } from "vitest";
import { commit } from "../../extensions/git/commit/commit.ts";
import { finishCutOffCommit, noteCommit } from "../../extensions/git/commit/users-index.ts";
import { forget, head, keepSnapshot, latestCommits } from "../../extensions/git/refs.ts";
import { shortStatus, uncommittedPaths } from "../../extensions/git/status.ts";
import { patch } from "../../extensions/git/trees.ts";
import { openWorkspace } from "../../extensions/git/workspace.ts";
import { scratch } from "../support/scratch.ts";
import { repo } from "./support.ts";

afterEach(() => vi.unstubAllEnvs());

test("kept snapshots survive gc, trouble no git command, and can be forgotten", async () => {
  const { dir, workspace, repository, write, save, sh } = await repo();
  write("a", "kept");
  const id = await save();
  for (const loop of ["one", "one-more"]) await keepSnapshot(repository, loop, "0", id);
  sh("git gc -q --prune=now && git fsck --strict 2>&1");
  scratch().sh(
    `git clone -q --mirror ${dir} copy && cd ${dir} && git push -q --mirror "$OLDPWD/copy" && git fetch -q "$OLDPWD/copy"`,
  );
  expect(sh("git log --all --format=%s")).toBe("start\n");
  expect(String(await workspace.read(id, "a"))).toBe("kept");
  await forget(repository, ["one", "unknown"]);
  expect(sh("git for-each-ref --format='%(refname)' refs/ralph")).toBe("refs/ralph/one-more/0\n");
  await expect(keepSnapshot(repository, "../heads", "main", id)).rejects.toThrow("cannot name a snapshot");
  await expect(keepSnapshot(repository, "one", "1", "1".repeat(40))).rejects.toThrow("nonexistent object");
});

test("a patch is plain, can be narrowed, and is cut at the limit", async () => {
  const { repository, write, save, sh } = await repo({ a: "1\n", b: "1\n", ".gitattributes": "* diff=x" });
  sh("git config color.ui always; git config diff.external false; git config diff.x.textconv false");
  const before = await save();
  write("a", "2\n");
  write("b", "line\n".repeat(100_000));
  const after = await save();
  expect(await patch(repository, before, after, ["a"])).toMatch(
    /^diff --git a\/a b\/a\n.*\n--- a\/a\n\+\+\+ b\/a\n@@ -1 \+1 @@\n-1\n\+2\n$/,
  );
  expect(await patch(repository, before, after, [])).toBe("");
  const cut = await patch(repository, before, after, undefined, 500);
  expect([Buffer.byteLength(cut), cut.at(-1)]).toEqual([500, "…"]);
});

test("head and recent commits, from unborn to packed and detached", async () => {
  const { dir, sh } = scratch();
  sh("git init -q -b main; git config user.name T; git config user.email t@example.com");
  const { repo: repository } = await openWorkspace(dir);
  expect([await head(repository), await latestCommits(repository, 5)]).toEqual([null, []]);
  for (const move of [
    "git commit -q --allow-empty -m one",
    "git pack-refs --all",
    "git checkout -q --detach; git commit -q --allow-empty -m two",
  ]) {
    sh(move);
    expect(await head(repository)).toBe(sh("git rev-parse HEAD").trim());
  }
  expect(await latestCommits(repository, 1)).toEqual([`${sh("git rev-parse --short HEAD").trim()} two`]);
});

test("lists what is uncommitted", async () => {
  const { repository, sh } = await repo({ old: "content", edited: "1", clean: "1" });
  sh("git mv old new; echo 2 > edited; mkdir dir; echo > dir/a");
  expect((await uncommittedPaths(repository)).sort()).toEqual(["dir/a", "edited", "new", "old"]);
  expect(await shortStatus(repository)).toBe(" M edited\nR  old -> new\n?? dir/");
});

describe("commit", () => {
  const hook = ({ write, sh }, name, body) => {
    write(`.git/hooks/${name}`, `#!/bin/sh\n${body}`);
    sh(`chmod +x .git/hooks/${name}`);
  };

  test("takes only the given paths, and leaves the rest staged", async () => {
    const project = await repo({ a: "1", gone: "1", swap: "1", staged: "1", untrack: "1", ".gitignore": ".env\n" });
    const { repository, sh } = project;
    sh("echo 2 | tee a staged '*' other .env; git add staged; rm gone swap; mkdir swap; echo > swap/in");
    sh("git rm -q --cached untrack; echo untrack >> .git/info/exclude");
    hook(project, "pre-commit", "echo formatted > a; git add a");
    const result = await commit(
      repository,
      ["a", "gone", "*", "swap", "swap/in", "untrack", ".env", "never"],
      "# One $thing\n\nBody",
    );
    expect(result).toEqual({ commit: sh("git rev-parse HEAD").trim(), added: ["*", "swap/in"] });
    expect(sh("git show --format='%an %s' --name-status --no-renames")).toBe(
      "Test # One $thing\n\nA\t*\nM\ta\nD\tgone\nD\tswap\nA\tswap/in\nD\tuntrack\n",
    );
    expect(sh("git diff-files --name-only; git status --porcelain")).toBe("M  staged\n?? other\n");
  });

  test("logs all that a refusing hook prints, and gives its end", async () => {
    const project = await repo({ a: "1" });
    project.write("a", "2");
    hook(project, "pre-commit", "seq 20000; exit 1");
    const { failed } = await commit(project.repository, ["a"], "m", { log: project.path(".git/logs-of/commit.log") });
    expect(project.read(".git/logs-of/commit.log")).toBe(project.sh("seq 20000"));
    expect([failed.endsWith("19999\n20000"), failed.length <= 4000]).toEqual([true, true]);
  });

  test.each([
    ["a later commit", "true"],
    ["the first commit", "git checkout -q --orphan fresh; git rm -rq --cached ."],
  ])("mends the index after a kill in %s, and keeps what was staged since", async (_, setup) => {
    const { workspace, repository, sh } = await repo({ a: "1", b: "1" });
    sh(setup);
    noteCommit(workspace.place, await head(repository));
    sh("echo 2 | tee a b > c; export GIT_INDEX_FILE=.git/other; git add a b c; git commit -qm cut-off");
    sh("echo mine > b; git add b; echo later > b");
    await finishCutOffCommit(workspace.place);
    expect(sh("git status --porcelain")).toBe("MM b\n");
  });

  test("says when there is nothing to commit", async () => {
    const { repository, sh } = await repo({ a: "1" });
    sh("echo 2 > a; git add a; printf 1 > a");
    for (const paths of [[], ["a"], ["never"]]) expect(await commit(repository, paths, "m")).toEqual({ nothing: true });
  });

  test("makes a first commit, but not without an identity", async () => {
    vi.stubEnv("GIT_CONFIG_GLOBAL", "/dev/null");
    for (const name of ["AUTHOR_NAME", "AUTHOR_EMAIL", "COMMITTER_NAME", "COMMITTER_EMAIL"])
      vi.stubEnv(`GIT_${name}`, undefined);
    const { dir, sh } = scratch({ a: "1", b: "1" });
    sh("git init -q; git config user.useConfigOnly true; git add b");
    const { repo: repository } = await openWorkspace(dir);
    expect((await commit(repository, ["a"], "first")).failed).toMatch(/who you are/);
    sh("git config user.name T; git config user.email t@example.com");
    await commit(repository, ["a"], "first");
    expect(sh("git ls-tree --name-only HEAD; git status --porcelain")).toBe("a\nA  b\n");
  });

  test.each([
    ["a hook refuses", "echo lint failed; exit 1", "true", {}, /lint failed/],
    ["a hook hangs", "sleep 60", "true", { timeoutMs: 200 }, /timed out/],
    ["it is interrupted", "true", "true", { signal: AbortSignal.abort() }, /interrupted/],
    ["a merge is in progress", "true", "git rev-parse HEAD > .git/MERGE_HEAD", {}, /merge is in progress/],
  ])("leaves branch and index as they were when %s", async (_, body, setup, options, reason) => {
    const project = await repo({ a: "1" });
    project.sh(`echo 2 | tee a new; git add a; ${setup}`);
    hook(project, "pre-commit", body);
    const look = () => project.sh("git rev-parse HEAD; cksum .git/index*");
    const before = look();
    expect((await commit(project.repository, ["a", "new"], "m", options)).failed).toMatch(reason);
    expect(look()).toBe(before);
  });
});
