import { afterEach, expect, test, vi } from "vitest";
import { RECORDS } from "../../extensions/core/project/own-paths.ts";
import { Refusal } from "../../extensions/core/input/refusal.ts";
import { hideRecords, locate } from "../../extensions/git/workspace.ts";
import { scratch } from "../support/scratch.ts";

afterEach(() => vi.unstubAllEnvs());

test.each(["sub/dir", "line\nbreak", ":(odd)"])(
  "finds the top from the subfolder %j, and creates nothing",
  async (folder) => {
    const { dir, path, exists } = scratch({ [`${folder}/a`]: "" }, { git: true });
    expect(await locate(path(folder))).toEqual({
      root: dir,
      prefix: `${folder}/`,
      privateDir: path(".git/ralph"),
      inGit: true,
    });
    expect(exists(".git/ralph")).toBe(false);
  },
);

test("a linked worktree has its own private folder", async () => {
  const { path, sh } = scratch({}, { git: true });
  sh("git worktree add -q linked");
  expect(await locate(path("linked"))).toMatchObject({
    root: path("linked"),
    privateDir: path(".git/worktrees/linked/ralph"),
  });
});

test("a plain folder, an ignored folder, and any folder when git is missing are outside git", async () => {
  const outside = (root) => ({ root, prefix: "", privateDir: `${root}/.ralph/private`, inGit: false });
  const plain = scratch();
  const { dir, path } = scratch({ ".gitignore": "tmp/\n", "tmp/app/a": "" }, { git: true });
  expect(await locate(plain.dir)).toEqual(outside(plain.dir));
  expect(await locate(path("tmp/app"))).toEqual(outside(path("tmp/app")));
  vi.stubEnv("PATH", plain.dir);
  expect(await locate(dir)).toEqual(outside(dir));
});

test.each([
  ["echo '[broken' >> .git/config", /bad config line/],
  ["echo junk > .git/HEAD", /looks damaged/],
  ["rm -rf .git && echo 'gitdir: gone' > .git", /not a git repository|not point to a valid repository/],
  ["git config core.bare true", /must be run in a work tree/],
])("refuses a repository after `%s`", async (damage, reason) => {
  const { dir, sh } = scratch({}, { git: true });
  sh(damage);
  const error = await locate(dir).catch((error) => error);
  expect(error).toBeInstanceOf(Refusal);
  expect(error.message).toMatch(reason);
});

test("refuses a repository of another owner with git's reason", async () => {
  const { dir } = scratch({}, { git: true });
  vi.stubEnv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1");
  vi.stubEnv("GIT_CONFIG_GLOBAL", "/dev/null");
  vi.stubEnv("GIT_CONFIG_NOSYSTEM", "1");
  await expect(locate(dir)).rejects.toThrow(/dubious ownership/);
});

test("hides the records of every project once, and leaves the user's files and rules", async () => {
  const { dir, sh, write, read } = scratch({}, { git: true });
  write(".git/info/exclude", "mine");
  for (const record of Object.values(RECORDS)) for (const project of ["", "sub/"]) write(project + record, "");
  for (const file of ["mine", ".ralph/config.toml", "sub/.ralph/prd.json"]) write(file, "");
  await hideRecords(await locate(dir));
  const once = read(".git/info/exclude");
  await hideRecords(await locate(dir));
  expect(read(".git/info/exclude")).toBe(once);
  expect(sh("git status --porcelain -uall")).toBe("?? .ralph/config.toml\n?? sub/.ralph/prd.json\n");
});
