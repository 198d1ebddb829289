import { describe, expect, it } from "vitest";
import { CLAIM, bash, inProcess, perRun, write } from "../support/in-process.ts";
import { BROKEN_SUM, FIXED_SUM, status } from "../support/loops.ts";

const fix = write("sum.js", FIXED_SUM);

describe("checks", () => {
  it("refuse a claim while the tests fail, and hand the failure on", async () => {
    const script = perRun([write("notes.md", "x"), `Fixed it.\n${CLAIM}`], [fix, "Now it adds."], CLAIM);
    const user = inProcess({ files: BROKEN_SUM, script });
    const { code, stderr } = await user.loop('--check "npm test" Fix the tests');
    expect(code, stderr).toBe(0);
    expect(stderr).toMatch(/check: npm test\n {2}review: .*\nIteration 1\/10: FAIL.*claim refused/);
    // A passing check alone ends nothing.
    expect(stderr).toMatch(/Iteration 2\/10: pass[^]*✓ Complete after 3 iterations/);
    expect(stderr).not.toContain("strike");

    const [first, second] = user.model.runs();
    const unchanging = first.text.slice(0, first.text.indexOf("## Failing"));
    expect(unchanging).toMatch(/^Fix the tests\n[^]*BLOCKED/);
    expect(second.text.startsWith(unchanging)).toBe(true);
    for (const told of ["claim of completion was refused", "-1 == 5", "Fixed it.", "Changed: notes.md"]) {
      expect(second.text).toContain(told);
    }
    expect((await status(user)).loop).toMatchObject({ outcome: "complete", verified: true });
  });

  it("count a killed check and one that runs out of time as failed", async () => {
    const { loop, sh } = inProcess({ script: () => CLAIM });
    expect((await loop("--max 1 --check 'kill -9 $$' job")).code).toBe(3);
    const hanging = "sleep 600 & echo $! > .git/pid; wait";
    const { code, stderr } = await loop(`--max 1 --check-timeout 1s --check '${hanging}' job`);
    expect(code).toBe(3);
    expect(stderr).toMatch(/Last failure: .*timed out/i);
    expect(sh("ps -o stat= -p $(cat .git/pid) | grep -v Z || echo gone")).toBe("gone\n");
  });

  it("end a loop with --until and no claim, and with no model call when it passes at the start", async () => {
    const { loop, model } = inProcess({ files: BROKEN_SUM, script: perRun([fix, "Changed a sign."]) });
    expect((await loop('--until "npm test" Fix it')).stderr).toContain("✓ Complete after 1 iteration");
    const { code, stderr } = await loop('--until "npm test" Fix it');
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
    const { loop, model, sh } = inProcess({ files, script: perRun([busy, `${"多".repeat(9000)}\n${CLAIM}`]) });
    expect((await loop('--max 3 --check "sh check.sh" job')).code).toBe(3);
    for (const { text } of model.runs()) {
      expect(text).toContain("mul(2, 3) returned 5");
      expect(Buffer.byteLength(text)).toBeLessThan(6000);
    }
    expect(Number(sh("cat .ralph/logs/*/3-check-* | wc -c"))).toBeGreaterThan(20_000_000);
  });

  it("are run again, and called flaky, when the verdict flips on unchanged files", async () => {
    const passesSecondTime = "echo x >> .git/runs; test $(wc -l < .git/runs) = 2";
    const { loop, read } = inProcess({ script: () => CLAIM });
    const { code, stderr } = await loop(`--max 1 --until '${passesSecondTime}' job`);
    expect([code, read(".git/runs")]).toEqual([3, "x\nx\nx\n"]);
    expect(stderr).toContain("is flaky");
  });

  it("stay as they were at the start, whatever happens to the config", async () => {
    const files = { ".ralph/config.toml": 'checks = ["false"]\nmaxIterations = 2\nguard = "off"\n' };
    const { loop } = inProcess({ files, script: perRun([write(".ralph/config.toml", ""), CLAIM]) });
    expect((await loop("job")).stderr).toContain("Limit reached after 2 iterations");
  });

  it("do not pass when no test ran", async () => {
    const files = { "package.json": BROKEN_SUM["package.json"] };
    const { loop } = inProcess({ files, script: () => CLAIM });
    const { code, stderr } = await loop('--max 1 --check "npm test" job');
    expect(code).toBe(3);
    expect(stderr).toMatch(/Last failure: .*no test/i);
  });
});
