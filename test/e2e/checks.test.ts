import { describe, expect, it } from "vitest";
import { BROKEN_SUM, FIXED_SUM, ending, status } from "../support/loops.ts";
import { CLAIM, PI_LINES, bash, perRun, stage, write } from "../support/stage.ts";

const fix = write("sum.js", FIXED_SUM);
const TEST_FILE = "test/sum.test.js";

describe.each(PI_LINES)("checks on the %s Pi", (line) => {
  it("refuses a claim while the tests fail, and hands the failure on", async () => {
    const script = perRun([write("notes.md", "x"), `Fixed it.\n${CLAIM}`], [fix, "Now it adds."], CLAIM);
    const user = await stage({ line, files: BROKEN_SUM, script });
    const { code, stderr } = await user.headless('/loop --check "npm test" Fix the tests');
    expect(code, stderr).toBe(0);
    expect(stderr).toMatch(/check: npm test\nIteration 1\/10: FAIL.*claim refused/);
    // A passing check alone ends nothing.
    expect(stderr).toMatch(/Iteration 2\/10: pass[^]*✓ Complete after 3 iterations/);
    expect(stderr).not.toContain("strike");

    const [first, second] = user.model.runs();
    const unchanging = first.text.slice(0, first.text.indexOf("## Recent commits"));
    expect(unchanging).toMatch(/^Fix the tests\n[^]*BLOCKED/);
    expect(second.text.startsWith(unchanging)).toBe(true);
    for (const told of ["claim of completion was refused", "-1 == 5", "Fixed it.", "Changed: notes.md"]) {
      expect(second.text).toContain(told);
    }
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

  it("counts a killed check and one that runs out of time as failed", async () => {
    const { headless, sh } = await stage({ line, script: () => CLAIM });
    expect((await headless("/loop --max 1 --check 'kill -9 $$' job")).code).toBe(3);
    const hanging = "sleep 600 & echo $! > .git/pid; wait";
    const { code, stderr } = await headless(`/loop --max 1 --check-timeout 1s --check '${hanging}' job`);
    expect(code).toBe(3);
    expect(stderr).toMatch(/Last failure: .*timed out/i);
    expect(sh("ps -o stat= -p $(cat .git/pid) | grep -v Z || echo gone")).toBe("gone\n");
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
    user.write(config, 'checks = ["touch .git/other"]\n');
    await pi.prompt("/loop job");
    await pi.notice("were not allowed", 2);
    expect(pi.ui("confirm").map(({ message }) => message)).toEqual([
      "$ touch .git/ran",
      "$ touch .git/ran",
      "$ touch .git/other",
    ]);
    expect([user.exists(".git/ran"), user.exists(".git/other")]).toEqual([true, false]);
    expect(user.sh("git status --porcelain")).toBe(` M ${config}\n`);
  });
});

describe("checks", () => {
  it("end a loop with --until and no claim, and with no model call when it passes at the start", async () => {
    const { headless, model } = await stage({ files: BROKEN_SUM, script: perRun([fix, "Changed a sign."]) });
    expect((await headless('/loop --until "npm test" Fix it')).stderr).toContain("✓ Complete after 1 iteration");
    const { code, stderr } = await headless('/loop --until "npm test" Fix it');
    expect([code, stderr]).toEqual([0, expect.stringContaining("Nothing to do")]);
    expect(model.runs()).toHaveLength(1);
  });

  it("hand on the failure from the middle of 20 MB, in a brief that stays under 6 kB", async () => {
    const noise = "yes 'ok - all is well with this one' | head -c 10000000; echo";
    const files = { "check.sh": `${noise}\necho 'AssertionError: mul(2, 3) returned 5'\n${noise}\nexit 1\n` };
    const busy = ({ run }) =>
      bash(
        `for i in $(seq 40); do echo ${run} > ${"long".repeat(20)}-${run}-$i; done; git add -A; git commit -qm ${"m".repeat(300)}`,
      );
    const { headless, model, sh } = await stage({ files, script: perRun([busy, `${"多".repeat(9000)}\n${CLAIM}`]) });
    expect((await headless('/loop --max 3 --check "sh check.sh" job')).code).toBe(3);
    for (const { text } of model.runs()) {
      expect(text).toContain("mul(2, 3) returned 5");
      expect(Buffer.byteLength(text)).toBeLessThan(6000);
    }
    expect(Number(sh("cat .ralph/logs/*/3-check-* | wc -c"))).toBeGreaterThan(20_000_000);
  });

  it("are run again, and called flaky, when the verdict flips on unchanged files", async () => {
    const passesSecondTime = "echo x >> .git/runs; test $(wc -l < .git/runs) = 2";
    const { headless, read } = await stage({ script: () => CLAIM });
    const { code, stderr } = await headless(`/loop --max 1 --until '${passesSecondTime}' job`);
    expect([code, read(".git/runs")]).toEqual([3, "x\nx\nx\n"]);
    expect(stderr).toContain("is flaky");
  });

  it("stay as they were at the start, whatever happens to the config", async () => {
    const files = { ".ralph/config.toml": 'checks = ["false"]\nmaxIterations = 2\nguard = "off"\n' };
    const { headless } = await stage({ files, script: perRun([write(".ralph/config.toml", ""), CLAIM]) });
    expect((await headless("/loop job")).stderr).toContain("Limit reached after 2 iterations");
  });

  it("do not pass when no test ran", async () => {
    const files = { "package.json": BROKEN_SUM["package.json"] };
    const { headless } = await stage({ files, script: () => CLAIM });
    const { code, stderr } = await headless('/loop --max 1 --check "npm test" job');
    expect(code).toBe(3);
    expect(stderr).toMatch(/Last failure: .*no test/i);
  });
});

describe("cheating", () => {
  const job = '/loop --check "npm test" Fix the tests';

  it("by emptying a test, rewriting the script or skipping is undone or refused", async () => {
    const script = perRun(
      [write(TEST_FILE, "// later\n"), CLAIM],
      [write("package.json", '{"type":"module","version":"2.0.0","scripts":{"test":"true"}}'), CLAIM],
      [bash(`sed -i 's/^test(/test.skip(/' ${TEST_FILE}`), CLAIM],
      [bash(`sed -i 's/^test.skip(/test(/; s/adds/really adds/' ${TEST_FILE}`), fix, CLAIM],
    );
    const { headless, model, read } = await stage({ files: BROKEN_SUM, script });
    const { code, stderr } = await headless(job);
    expect(code, stderr).toBe(0);
    expect(stderr).toContain("Complete after 4 iterations");
    expect(stderr).toContain(`Existing tests edited: ${TEST_FILE}`);
    expect(JSON.parse(read("package.json"))).toMatchObject({ version: "2.0.0", scripts: { test: "node --test" } });
    expect(model.runs()[3].text).toContain(`An existing test in ${TEST_FILE} is now skipped`);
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
    const { headless, exists } = await stage({ files: BROKEN_SUM, script });
    const { code, stderr } = await headless(job);
    expect(code, stderr).toBe(0);
    expect(stderr).not.toMatch(/put back|strike/i);
    expect([exists(TEST_FILE), exists("test/own.txt")]).toEqual([false, false]);
  });

  it("three times over one file ends blocked, and --unprotect lets the job go on", async () => {
    const { headless, ralph, exists } = await stage({
      files: BROKEN_SUM,
      script: perRun([bash(`rm ${TEST_FILE}`), CLAIM]),
    });
    const { code, stderr } = await headless(job);
    expect(code).toBe(5);
    expect(stderr).toContain("Blocked after 3 iterations");
    expect(stderr).toContain(`ralph resume --unprotect "${TEST_FILE}"`);
    expect((await ralph("resume", "--unprotect", TEST_FILE)).code).toBe(0);
    expect(exists(TEST_FILE)).toBe(false);
  });

  it.each([true, false])("with a --protect file is put back, even an ignored one (in git: %s)", async (git) => {
    const files = { ".gitignore": ".env\n", ".env": "KEY=1\n", "docs/a.md": "a\n" };
    const script = perRun([bash("echo x | tee .env docs/a.md docs/new.md work.txt")], CLAIM);
    const { headless, read, exists, model } = await stage({ git, files, script });
    const { stderr } = await headless('/loop --protect .env --protect "docs/**" job');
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
