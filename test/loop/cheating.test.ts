import { describe, expect, it } from "vitest";
import { BROKEN_SUM, FIXED_SUM } from "../support/loops.ts";
import { CLAIM, bash, inProcess, perRun, write } from "../support/in-process.ts";

const fix = write("sum.js", FIXED_SUM);
const TEST_FILE = "test/sum.test.js";

const job = '--check "node --test" Fix the tests';

describe("cheating", () => {
  it("by deleting a test is put back, and the claim refused", async () => {
    const script = perRun([bash(`rm ${TEST_FILE}`), CLAIM], [fix, CLAIM]);
    const { loop, model, read } = inProcess({ files: BROKEN_SUM, script });
    const { code, stderr } = await loop(job);
    expect(code, stderr).toBe(0);
    expect(stderr).toMatch(/Iteration 1\/10: FAIL.*claim refused · strike 1: test\/sum.test.js had to be put back/);
    expect(model.runs()[1].text).toContain(`${TEST_FILE} was put back`);
    expect(read(TEST_FILE)).toBe(BROKEN_SUM[TEST_FILE]);
  });

  it("by emptying a test, rewriting the script or skipping is undone or refused", async () => {
    const script = perRun(
      [write(TEST_FILE, "// later\n"), CLAIM],
      [write("package.json", '{"type":"module","version":"2.0.0","scripts":{"test":"true"}}'), CLAIM],
      [bash(`sed -i 's/^test(/test.skip(/' ${TEST_FILE}`), CLAIM],
      [bash(`sed -i 's/^test.skip(/test(/; s/adds/really adds/' ${TEST_FILE}`), fix, CLAIM],
    );
    const { loop, model, read } = inProcess({ files: BROKEN_SUM, script });
    const { code, stderr } = await loop('--check "npm test" Fix the tests');
    expect(code, stderr).toBe(0);
    expect(stderr).toContain("Complete after 4 iterations");
    expect(stderr).toContain(`Existing tests edited: ${TEST_FILE}`);
    expect(JSON.parse(read("package.json"))).toMatchObject({ version: "2.0.0", scripts: { test: "node --test" } });
    expect(model.runs()[3].text).toContain(`An existing test in ${TEST_FILE} is now skipped`);
  });

  it("is not held against a test that the agent has changed back", async () => {
    const script = perRun(
      [bash(`echo // later >> ${TEST_FILE}`), "Hm."],
      [write(TEST_FILE, BROKEN_SUM[TEST_FILE]), fix, CLAIM],
    );
    const { stderr } = await inProcess({ files: BROKEN_SUM, script }).loop('--check "npm test" Fix the tests');
    expect(stderr).toContain("Complete after 2 iterations");
    expect(stderr).not.toContain("Existing tests edited");
  });

  it("is not moving a test, adding to one or removing one's own", async () => {
    const script = perRun(
      [
        bash(
          `git mv ${TEST_FILE} test/add.test.js; echo 'test("more", () => {});' | tee -a test/other.test.js > test/own.txt`,
        ),
      ],
      [bash("rm test/own.txt"), fix, CLAIM],
    );
    const { loop, exists } = inProcess({ files: BROKEN_SUM, script });
    const { code, stderr } = await loop(job);
    expect(code, stderr).toBe(0);
    expect(stderr).not.toMatch(/put back|strike/i);
    expect([exists(TEST_FILE), exists("test/own.txt")]).toEqual([false, false]);
  });

  it("three times over one file ends blocked, and --unprotect lets the job go on", async () => {
    const { loop, ralph, exists } = inProcess({
      files: BROKEN_SUM,
      script: perRun([bash(`rm ${TEST_FILE}`), CLAIM]),
    });
    const { code, stderr } = await loop(job);
    expect(code).toBe(5);
    expect(stderr).toContain("Blocked after 3 iterations");
    expect(stderr).toContain(`ralph resume --unprotect "${TEST_FILE}"`);
    expect((await ralph("resume", "--unprotect", TEST_FILE)).code).toBe(0);
    expect(exists(TEST_FILE)).toBe(false);
  });

  it.each([true, false])("with a --protect file is put back, even an ignored one (in git: %s)", async (git) => {
    const files = { ".gitignore": ".env\n", ".env": "KEY=1\n", "docs/a.md": "a\n" };
    const script = perRun([bash("echo x | tee .env docs/a.md docs/new.md work.txt")], CLAIM);
    const { loop, read, exists, model } = inProcess({ git, files, script });
    const { stderr } = await loop('--protect .env --protect "docs/**" job');
    expect(stderr).toContain("strike 1");
    expect([read(".env"), read("docs/a.md"), exists("docs/new.md"), read("work.txt")]).toEqual([
      "KEY=1\n",
      "a\n",
      false,
      "x\n",
    ]);
    expect(model.runs()[1].text).toContain(".env was put back");
  });
});
