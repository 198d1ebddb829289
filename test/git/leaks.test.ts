import { expect, test } from "vitest";
import { commit } from "../../extensions/git/commit/commit.ts";
import { findProgram } from "../../extensions/system/process/programs.ts";
import { steppedProject } from "../loop/stepped-loops.ts";
import { scratch } from "../support/scratch.ts";
import { changed, repo } from "./support.ts";

test.skipIf(!findProgram("git-crypt"))(
  "a loop warns once about git-crypt, and its remedy keeps a mirror clean",
  async () => {
    const { run, sh } = steppedProject({ a: "0" });
    sh("git-crypt init 2>&1; echo '*.key filter=git-crypt diff=git-crypt' > .gitattributes; echo hunter2 > db.key");
    sh("git add .; git commit -qm secret");
    const { warnings } = await run(["echo 1 > a", "echo hunter2 >> db.key"]);
    expect(warnings).toEqual([
      expect.stringMatching(/^Snapshots hold db\.key as on disk, without git's filter "git-crypt"/),
    ]);
    const mirrored = () => {
      const mirror = scratch();
      sh(`git init -q --bare ${mirror.dir}; git push -q --mirror ${mirror.dir}`);
      return mirror.sh("git cat-file --batch-all-objects --batch");
    };
    expect(mirrored()).toContain("hunter2");
    sh(warnings[0].split(": ").at(-1));
    expect(mirrored()).not.toContain("hunter2");
  },
);

test.each([
  ["crypt.clean", "transcrypt clean %f", 1],
  ["crypt.process", "git-agecrypt process", 1],
  ["crypt.clean", "git-lfs clean -- %f | gpg -e", 1],
  ["crypt.clean", "git-lfs clean -- %f", 0],
  ["crypt.process", "/usr/bin/git-lfs filter-process", 0],
  ["crypt.clean", "cat", 0],
  ["crypt.smudge", "sops -d", 0],
  ["unused.clean", "sops -e", 0],
])("filter.%s = %s gives %i warning", async (key, command, warnings) => {
  const { workspace, sh } = await repo({ ".gitattributes": "*.key filter=crypt", "a.key": "1" });
  sh(`git config filter.${key} '${command}'`);
  expect((await workspace.capture()).warnings).toHaveLength(warnings);
});

test("a filter, a file or an attribute that comes later is named too, each file once", async () => {
  const { workspace, sh } = await repo({ ".gitattributes": "*.key filter=my.crypt\n", "a.key": "1", "sub/env": "1" });
  const named = async (line) => (
    sh(line),
    (await workspace.capture()).warnings.map((text) => /hold (.*) as on/.exec(text)[1])
  );
  expect(await named("true")).toEqual([]);
  expect(await named("git config filter.my.crypt.clean rev")).toEqual(["a.key"]);
  expect(await named("echo 2 | tee a.key b.key c")).toEqual(["a.key", "b.key"]);
  expect(await named("echo 'env filter=my.crypt' > sub/.gitattributes")).toEqual(["a.key", "b.key", "sub/env"]);
});

test.each([false, true])("the QA log is in no diff or commit (tracked: %s)", async (tracked) => {
  const log = "app/.agent/errors.log";
  const { workspace, repository, write, save, sh } = await repo({ a: "1", ...(tracked && { [log]: "old" }) });
  const before = await save();
  for (const path of ["a", log]) write(path, "2");
  expect(await changed(workspace, before)).toEqual(["modified a"]);
  await commit(repository, ["a", log], "Work");
  expect(sh("git show --format= --name-only")).toBe("a\n");
});
