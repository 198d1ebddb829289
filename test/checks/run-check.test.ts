import { statSync } from "node:fs";
import { resolve } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { runCheck } from "../../extensions/checks/run/run-check.ts";
import { shellQuote } from "../../extensions/system/process/programs.ts";
import { scratch } from "../support/scratch.ts";

const LOG = "logs/1/check.log";
const run = (command, project = scratch(), options = {}) =>
  runCheck(command, { project: project.dir, log: LOG, timeoutMs: 60_000, ...options });
const printing = (text, exitCode = 1) => run(`cat out; exit ${exitCode}`, scratch({ out: text }));
afterEach(() => vi.unstubAllEnvs());

describe("endings", () => {
  test("a pass has no signature, and the log has all the output", async () => {
    const project = scratch();
    const result = await run('echo "$WORD"; echo done', project, { env: { WORD: "hello" } });
    expect(result).toMatchObject({
      passed: true,
      ending: "exited",
      excerpt: "hello\ndone",
      headline: "done",
      signature: null,
      log: LOG,
    });
    expect(project.read(LOG)).toBe("hello\ndone\n");
  });

  test.each([
    ["exit 3", {}, { ending: "exited", exitCode: 3, signature: null, headline: "Exit code 3, no output" }],
    ["sleep 60", { timeoutMs: 50 }, { ending: "timeout", signature: null, headline: "Timed out after 0.05 s" }],
    ["kill -9 $$", {}, { ending: "killed", headline: "Killed by SIGKILL" }],
    ["true", { signal: AbortSignal.abort() }, { ending: "aborted", headline: "Interrupted" }],
    [
      "echo FAIL; no-such-program",
      {},
      { exitCode: 127, headline: expect.stringMatching(/no-such-program: .*not found/) },
    ],
  ])("%s fails", async (command, options, expected) => {
    expect(await run(command, scratch(), options)).toMatchObject({ passed: false, ...expected });
  });

  test("a log that cannot be written is an error", async () => {
    await expect(run("true", scratch({ logs: "a file" }))).rejects.toThrow(/logs/);
  });
});

describe("real runners", () => {
  const passing = Array.from({ length: 60 }, (_, n) => `it("Error: does not fail on input ${n}", () => {});`).join(
    "\n",
  );
  const suite = (from, actual) =>
    `import { it } from "${from}"; import assert from "node:assert";\n${passing}\n` +
    `it("multiplies", () => assert.equal(${actual}, 6, "mul(2, 3) returned ${actual}"));\n${passing}`;

  test.each([
    ["node --test --test-reporter=tap", "node:test"],
    ["node --test --test-reporter=spec", "node:test"],
    [
      `node ${shellQuote(resolve("node_modules/vitest/vitest.mjs"))} run --reporter=verbose`,
      resolve("node_modules/vitest/dist/index.js"),
    ],
  ])("%s", async (command, from) => {
    vi.stubEnv("NODE_TEST_CONTEXT", "child-v8");
    vi.stubEnv("FORCE_COLOR", "1");
    const project = scratch({ "a.test.mjs": suite(from.replaceAll("\\", "/"), 5) });
    const first = await run(command, project);
    expect(first.passed).toBe(false);
    expect(first.headline).toMatch(/multiplies.*mul\(2, 3\) returned 5/);
    expect(first.excerpt).toContain("mul(2, 3) returned 5");
    expect((await run(command, project)).signature).toBe(first.signature);
    project.write(
      "a.test.mjs",
      project.read("a.test.mjs").replace("equal(5", "equal(4").replace("returned 5", "returned 4"),
    );
    expect((await run(command, project)).signature).not.toBe(first.signature);
  });

  test("node --test with no test file is no pass", async () => {
    expect(await run("node --test")).toMatchObject({ passed: false, ending: "no-tests", exitCode: 0 });
  });
});

describe("the excerpt", () => {
  const chatter =
    "✓ reports an error when the upload fails\nok 7 - FAIL is no error\nError: logged by a passing test\n";

  test.each([
    [
      "  ● multiplies\n\n    expect(received).toBe(expected)\n\n    Expected: 6\n    Received: 5",
      "● multiplies: Expected: 6, Received: 5",
    ],
    ["  1 failing\n\n  1) multiplies:\n     Error: got 5", "1 failing: Error: got 5"],
    ["____ test_mul ____\n>   assert mul(2, 3) == 6\nE   assert 5 == 6", "test_mul: assert 5 == 6"],
    [
      "FAIL: test_mul (m.T)\nTraceback (most recent call last):\nAssertionError: 5 != 6",
      "FAIL: test_mul (m.T): AssertionError: 5 != 6",
    ],
    [
      "=== RUN   TestMul\n    mul_test.go:9: got 5\n--- FAIL: TestMul (0.00s)",
      "--- FAIL: TestMul: mul_test.go:9: got 5",
    ],
    ["thread 'mul' panicked at src/lib.rs:1:1:\ngot 5", "thread 'mul' panicked at src/lib.rs:1:1: got 5"],
    ["a.ts(1,7): error TS2322: Wrong type.", "a.ts(1,7): error TS2322: Wrong type."],
    ["src/a.js\n  1:1  error  'x' is not defined  no-undef", "src/a.js: 1:1 error 'x' is not defined no-undef"],
    ["a.c:1:19: error: 'x' undeclared", "a.c:1:19: error: 'x' undeclared"],
    ["\x1b[31mTypeError: mul is not a function\x1b[0m", "TypeError: mul is not a function"],
    ["step 3 failed: 5 is not 6", "step 3 failed: 5 is not 6"],
  ])("finds %j among passing lines", async (failure, headline) => {
    const result = await printing(`${chatter.repeat(3000)}ok 8\n${failure}\n${chatter.repeat(3000)}`);
    expect(result.headline).toBe(headline);
    expect(result.excerpt).toContain(headline.slice(-3));
    expect(Buffer.byteLength(result.excerpt)).toBeLessThanOrEqual(2500);
  });

  test.each(["\n", " "])("finds the failure in the middle of 20 MB joined by %j", async (joiner) => {
    const half = `handled error case${joiner}`.repeat(550_000);
    const project = scratch({ out: `${half}\nnot ok 9 - multiplies\n  error: 'returned 5'\n${half}` });
    expect((await run("cat out; exit 1", project)).excerpt).toContain("not ok 9 - multiplies\n  error: 'returned 5'");
    expect(statSync(project.path(LOG)).size).toBe(statSync(project.path("out")).size);
  });

  test.each([0, 1])("stays small with wide characters on both streams and exit code %i", async (exitCode) => {
    const { excerpt } = await run(
      `cat out; cat out >&2; exit ${exitCode}`,
      scratch({ out: `✖ ${"日本語".repeat(200)}\n`.repeat(300) }),
    );
    expect(Buffer.byteLength(excerpt)).toBeLessThanOrEqual(2500);
    expect(excerpt).toMatch(/^[…✖ 日本語\n]+$/);
  });
});

describe("the signature", () => {
  const signatures = (texts) => Promise.all(texts.map(async (text) => (await printing(text)).signature));
  const long = (middle) => `${"a line of output\n".repeat(20_000)}${middle}\n${"a line of output\n".repeat(20_000)}`;

  test.each([
    ["✕ gives the expected sum (3 ms)", "✕ gives the expected sum"],
    ["=== 1 failed in 9.9s ===", "==== 1 failed in 10.25s ===="],
    ["2026-01-02T03:04:05.678Z expected 6, got 5 after 12ms", "2026-01-03T13:14:15.000Z expected 6, got 5 after 7ms"],
    ["(node:123) pid 123 on 127.0.0.1:41234", "(node:98) pid 98 on 127.0.0.1:50001"],
    ["no /tmp/run-a1/x for <Foo at 0x7f12ab34cd56>", "no /tmp/run-Zq/x for <Foo at 0x7fe0aa11bb22>"],
    ["FAIL a\nFAIL b\nTime: 1.2 s", "FAIL b\nFAIL a\nTime: 0.4 s, estimated 1 s"],
    [long("FAIL a (9ms)"), long("FAIL a (1234ms)")],
  ])("is the same for the same failure (%#)", async (...texts) => {
    const [first, second] = await signatures(texts);
    expect(first).toEqual(expect.any(String));
    expect(second).toBe(first);
  });

  test.each([
    ["3 failed, 1 passed", "2 failed, 2 passed"],
    ["expected 6, got 5", "expected 6, got 4"],
    ["Expected: 60s\nReceived: 5s", "Expected: 60s\nReceived: 50s"],
    ["actual: 2026-01-02T03:00:00Z", "actual: 2026-01-02T04:00:00Z"],
    [long("FAIL a\n got 5"), long("FAIL a\n got 4")],
    [long("FAIL a\n".repeat(500)), long("FAIL a\n".repeat(499))],
  ])("differs for another failure (%#)", async (...texts) => expect(new Set(await signatures(texts)).size).toBe(2));
});

test.each([
  ["1 then 42\n", 42],
  ["delta: -3.5", -3.5],
  ["loss 1.5e-3", 0.0015],
  ["coverage 87.5%.", 87.5],
  ["1,234,567.5 ops", 1234567.5],
  ["1,2,3", 3],
  ["\x1b[32m12\x1b[0mms at p95", 12],
  ["pages 3-7", 7],
  [".5", 0.5],
  ["0", 0],
  ["none", null],
])("the last number in %j", async (text, value) => expect((await printing(text, 0)).lastNumber).toBe(value));

test("the last number comes from stdout if it has one, however far back", async () => {
  expect((await run("echo 7; yes word | head -c 300000; echo 9 >&2")).lastNumber).toBe(7);
  expect((await run("echo word; echo 9 >&2")).lastNumber).toBe(9);
});
