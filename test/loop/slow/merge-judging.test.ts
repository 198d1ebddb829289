// What holds up merge and pr, and what they only name.
import { expect, it } from "vitest";
import { findProgram } from "../../../extensions/system/process/programs.ts";
import { REMOTE, withGh } from "../nights.ts";
import { BREAK, CHECK, MEND, RED, redProject, testOf } from "../red-project.ts";

const NIGHT = `--worktree --tasks ${CHECK} --no-review`;
const WEAKEN = { ...BREAK, "test/sum.test.js": testOf("adds", "true"), says: "Half way." };

it("a list that ended on an old failure merges, and the failure is named", async () => {
  const user = redProject({ T1: [MEND], end: [{}] });
  const ended = await user.loop(NIGHT);
  expect(ended.code).toBe(5);
  expect(ended.stderr).toContain("ralph merge");
  expect(ended.stderr).not.toContain("--unfinished");
  const { code, stdout } = await user.ralph("merge");
  expect(code).toBe(0);
  expect(stdout).toMatch(/fails without the loop's work too: .*finds drive C/);
  expect(stdout).not.toContain("The checks passed");
  expect(user.read("sum.js")).toBe(MEND["sum.js"]);
});

it.skipIf(!findProgram("pytest"))(
  "a runner that stops at an old failure which cannot be skipped has not run the rest",
  async () => {
    const pytest = { "check.sh": "pytest -x -p no:cacheprovider\n", ".gitignore": "__pycache__\n" };
    const tests = { "test_all.py": "test_old = lambda: 1 / 0\n\ndef test_later():\n    assert True\n" };
    const user = redProject({ T1: [MEND], end: [{}] }, { ...pytest, ...tests });
    expect((await user.loop(NIGHT)).stderr).toContain("the tests after it have not run");
    expect(await user.ralph("merge")).toMatchObject({ code: 2, stderr: expect.stringContaining("have not run") });
    expect(user.read("sum.js")).not.toBe(MEND["sum.js"]);
    expect((await user.ralph("merge", "--unfinished")).stdout).toContain("the tests after it have not run");
    expect(user.read("sum.js")).toBe(MEND["sum.js"]);
  },
);

it("a failure that only the merged files have holds it up, and only that must be mended", async () => {
  const user = redProject({ T1: [{ extra: "x\n" }], end: [{}, { extra: null }, {}] });
  await user.loop(NIGHT);
  user.write("test/lean.test.js", testOf("is lean", '!require("node:fs").existsSync("extra")'));
  user.write("test/late.test.js", testOf("is late", "false"));
  user.sh("git add -A; git commit -qm tests");
  expect(await user.ralph("merge")).toMatchObject({ code: 1, stderr: expect.stringContaining("is lean") });
  expect((await user.ralph("resume")).stderr).toMatch(/did so before the loop: .*is late/);
  expect((await user.ralph("merge")).code).toBe(0);
});

it.each([
  ["merge", {}],
  ["merge", RED],
  ["pr", {}],
])("%s names a weakened test that no claim was judged for (%#)", async (command, files) => {
  const user = withGh(redProject({ T1: [WEAKEN] }, files));
  user.sh(REMOTE);
  await user.loop(`${NIGHT} --max 1`);
  const { code, stdout } = await user.ralph(command, "--unfinished");
  expect(code).toBe(0);
  expect(stdout).toMatch(/Disputed: .*changes to test.sum.test.js/);
  expect(stdout).not.toContain("The checkout is on the branch");
  const delivered = command === "pr" ? "git -C ../remote show ralph/tasks:" : "git show HEAD:";
  expect(user.sh(`${delivered}test/sum.test.js`)).toBe(WEAKEN["test/sum.test.js"]);
});

it("an unmet --until holds up pr, but not with --unfinished", async () => {
  const user = withGh(redProject({ T1: [MEND] }));
  user.sh(REMOTE);
  await user.loop("--worktree --tasks --until 'sh check.sh' --max 1");
  expect(await user.ralph("pr")).toMatchObject({ code: 2, stderr: expect.stringContaining("Nothing was pushed") });
  const { code, stdout } = await user.ralph("pr", "--unfinished");
  expect(code).toBe(0);
  expect(stdout).toMatch(/is not reached: .*finds drive C/);
  expect(user.home.read("gh-body")).toMatch(/## On these commits\n\n- .*is not reached: .*finds drive C/);
});

it.each([
  ["fails on both sides", "echo no; false", 0],
  ["cannot even start on the user's side", "sh made.sh", 1],
])("with no names to go by, a check that %s", async (_, check, code) => {
  const user = redProject({ T1: [{ "made.sh": "exit 1\n" }] }, {});
  await user.loop(`--worktree --tasks --check '${check}' --max 1`);
  expect((await user.ralph("merge", "--unfinished")).code).toBe(code);
});

it("with no names to go by, the same exit code does not show that nothing new fails", async () => {
  const user = redProject({ T1: [MEND] }, {});
  expect((await user.loop("--worktree --tasks --check 'test ! -e stop && node --test'")).code).toBe(0);
  user.sh("touch stop; git add stop; git commit -qm stop");
  const { code, stderr } = await user.ralph("merge");
  expect(code).toBe(2);
  expect(stderr).toContain("Mend that failure first, or add --unfinished.");
  expect((await user.ralph("merge", "--unfinished")).stdout).toContain("a new one may hide behind the old");
});

it("what the setup built from the loop's work is not taken for the user's failure", async () => {
  const user = redProject(
    { T1: [{ ...BREAK, says: "Half way." }] },
    { ".gitignore": "built.js\n", ".ralph/config.toml": 'setup = "cp sum.js built.js"' },
  );
  await user.loop(`--worktree --tasks --check 'grep -q + built.js' --max 1`);
  user.sh("touch other; git add other; git commit -qm other");
  expect((await user.ralph("merge", "--unfinished")).code).toBe(1);
});

it("a check that fails only for lack of an ignored file of the loop's is not excused", async () => {
  const user = withGh(redProject({ T1: [{ ...MEND, drive: "C\n" }] }, { ...RED, ".gitignore": "drive\n" }));
  user.sh(REMOTE);
  expect((await user.loop(NIGHT)).code).toBe(0);
  expect(await user.ralph("pr")).toMatchObject({ code: 2, stderr: expect.stringContaining("drive") });
});
