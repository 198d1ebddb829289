import { expect, it } from "vitest";
import { CLAIM, bash, inProcess, perRun } from "../support/in-process.ts";
import { status } from "../support/loops.ts";

const HINT = 'Nothing checks this loop. Try --check "npm test".';
const withTests = (test: string) => ({ "package.json": JSON.stringify({ scripts: { test } }) });

it("suggests the project's tests at the start and the end, runs nothing, and quotes a finished agent", async () => {
  const { loop, ralph } = inProcess({ files: withTests("touch ran"), script: () => "Half done.\nThe rest is hard." });
  const { stderr } = await loop("--max 1 Go");
  expect(stderr.split(HINT)).toHaveLength(3);
  expect(stderr).toMatch(/○ Finished[^]*last words: "Half done. The rest is hard."/);
  expect(stderr).not.toMatch(/may run|review|Run once/);
  expect((await ralph("status")).stdout).toContain(HINT);
});

it("runs them once at the end of a task loop, where they gate nothing and nothing is called a pass", async () => {
  const files = { ...withTests("echo run >> runs; echo Error: red; exit 1"), "TODO.md": "- [ ] one\n" };
  const user = inProcess({ files, script: perRun([bash("touch a"), CLAIM]) });
  const { code, stderr } = await user.loop("--tasks");
  expect([code, user.read("runs")]).toEqual([0, "run\n"]);
  expect(stderr).toMatch(
    /may run: npm test[^]*\? Complete \(unverified\)[^]*only to let you know: npm test fails: Error: red/,
  );
  expect(stderr).not.toMatch(/\bpass\b/);
  expect((await status(user)).loop).toMatchObject({ verified: false, reviewed: false, disputed: [] });
});

it("warns once of a check that cannot start", async () => {
  const { loop } = inProcess({ files: withTests("true"), script: () => "Looked." });
  const { stderr } = await loop("--check no-such-program --max 2 Go");
  expect(stderr.match(/The check no-such-program cannot start: .*not found/g)).toHaveLength(1);
  expect(stderr).toContain("a dispute over the checks costs a review");
  expect(stderr).not.toContain(HINT);
});

it("says after an undo that the files are not those that were judged, until they are restored", async () => {
  const { loop, ralph } = inProcess({ script: perRun([bash("touch a"), CLAIM]) });
  await loop("--check 'ls | grep ^a' Go");
  await ralph("undo");
  expect((await ralph("status")).stdout).toMatch(/^↶ Complete[^]*no longer those that were judged/);
  await ralph("restore", "1");
  expect((await ralph("status")).stdout).toMatch(/^✓ Complete(?![^]*no longer)/);
});

it.each([
  ["rm a.test.js", 'allow that with --unprotect "a.test.js"'],
  ["sed -i s/^it/it.skip/ a.test.js", "name its file with --unprotect"],
])("names --unprotect the first time that the agent runs %s", async (command, hint) => {
  const files = { "a.test.js": 'it("adds", () => {});\n' };
  const { loop } = inProcess({ files, script: perRun([bash(command), "Changed."]) });
  expect((await loop("--check true --max 1 Go")).stderr.split(hint)).toHaveLength(3);
});
