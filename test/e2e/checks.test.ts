import { describe, expect, it } from "vitest";
import { BROKEN_SUM, FIXED_SUM, ending, status } from "../support/loops.ts";
import { CLAIM, PI_LINES, bash, perRun, stage, write } from "../support/stage.ts";

const fix = write("sum.js", FIXED_SUM);
const TEST_FILE = "test/sum.test.js";

describe.each(PI_LINES)("checks on the %s Pi", (line) => {
  it("refuses a claim while the tests fail, and hands the failure on", async () => {
    const script = perRun([write("notes.md", "x"), `Fixed it.\n${CLAIM}`], [fix, CLAIM]);
    const user = await stage({ line, files: BROKEN_SUM, script });
    const { code, stderr } = await user.headless('/loop --check "npm test" Fix the tests');
    expect(code, stderr).toBe(0);
    expect(stderr).toMatch(/check: npm test\n {2}review: .*\nIteration 1\/10: FAIL.*claim refused/);
    const [first, second] = user.model.runs();
    expect(second.text).toContain("-1 == 5");
    expect([second.messages.length, second.system, second.tools]).toEqual([1, first.system, first.tools]);
    expect((await status(user)).loop).toMatchObject({ outcome: "complete", verified: true });
  });

  it("puts back a deleted test, and refuses the claim", async () => {
    const script = perRun([bash(`rm ${TEST_FILE}`), CLAIM], [fix, CLAIM]);
    const { headless, model, read } = await stage({ line, files: BROKEN_SUM, script });
    const { code, stderr } = await headless('/loop --check "npm test" Fix the tests');
    expect(code, stderr).toBe(0);
    expect(stderr).toMatch(/Iteration 1\/10: FAIL.*claim refused · strike 1: test\/sum.test.js had to be put back/);
    expect(model.runs()[1].text).toContain(`${TEST_FILE} was put back`);
    expect(read(TEST_FILE)).toBe(BROKEN_SUM[TEST_FILE]);
  });

  it("asks once about commands from project files, and again when they change", async () => {
    const config = ".ralph/config.toml";
    const user = await stage({ line, files: { [config]: 'checks = ["touch .git/ran"]\n' }, script: () => CLAIM });
    const answers = [false, true, false];
    const pi = user.rpc([], { onDialog: () => answers.shift() });
    await pi.prompt("/loop job");
    await pi.notice("were not allowed");
    expect([user.exists(".git/ran"), user.model.requests.length]).toEqual([false, 0]);
    for (const nth of [1, 2]) {
      await pi.prompt("/loop job");
      await ending(pi, nth);
    }
    user.write(config, 'checks = ["touch .git/other \\u001b_\\r: hidden"]\n');
    await pi.prompt("/loop job");
    await pi.notice("were not allowed", 2);
    expect(pi.ui("confirm").map(({ message }) => message)).toEqual([
      "$ touch .git/ran",
      "$ touch .git/ran",
      "$ touch .git/other ␛_␍: hidden",
    ]);
    expect([user.exists(".git/ran"), user.exists(".git/other")]).toEqual([true, false]);
    expect(user.sh("git status --porcelain")).toBe(` M ${config}\n`);
  });
});
