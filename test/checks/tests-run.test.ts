import { expect, test } from "vitest";
import { runCheck } from "../../extensions/checks/run/run-check.ts";
import { scratch } from "../support/scratch.ts";

const run = (command, files) => runCheck(command, { project: scratch(files).dir, log: "log", timeoutMs: 60_000 });
const printing = (out, exitCode = 1) => run(`cat out; exit ${exitCode}`, { out });

test.each([
  ["ℹ tests 2\nℹ pass 0\nℹ fail 0", "ℹ tests 2\nℹ pass 2"],
  ["No test files found, exiting with code 0", "      Tests  1 passed | 2 skipped (3)"],
  ["Tests:       2 skipped, 2 total", "Tests:       2 skipped, 1 passed, 3 total"],
  ["  0 passing (1ms)", "  10 passing (1ms)"],
  ["=== no tests ran in 0.01s ===", "=== 3 passed in 0.01s ==="],
  ["Ran 0 tests in 0.000s", "Ran 1 test in 0.000s"],
  ["?   \ta/b\t[no test files]\nok  \ta\t0.002s [no tests to run]", "ok  \ta/c\t(cached)"],
  ["test result: ok. 0 passed; 0 failed", "test result: ok. 2 passed; 0 failed"],
  ["[INFO] No tests to run.", "[INFO] Tests run: 4, Failures: 0"],
  ["> Task :lib:test NO-SOURCE", "> Task :app:test"],
  ["No test is available in a.dll.", "Passed!  - Failed:     0, Passed:     3"],
  ["0 examples, 0 failures", "10 examples, 0 failures"],
  ["Running 2 tests using 1 worker\n\n  2 skipped", "  1 passed (2.1s)"],
  ["# tests 0\n# pass 0\n# fail 0", "  3 tests passed"],
  ["test result: ok. 0 passed; 0 failed", "     Summary [   0.006s] 3 tests run: 3 passed, 0 skipped"],
  ["No tests were found!!!", "100% tests passed, 0 tests failed out of 1"],
  ["1/1 Test #3: c ...***Skipped   0.01 sec\n100% tests passed, 0 tests failed out of 1", "3 passed"],
  ["s\nRan 1 test in 0.000s\n\nOK (skipped=1)", "s.\nRan 1 test in 0.000s\n\nOK (skipped=1)"],
  ["=== RUN   TestA\n--- SKIP: TestA (0.00s)\nPASS\nok  \ta\t0.002s", "--- PASS: TestB (0.00s)"],
  ["[WARNING] Tests run: 2, Failures: 0, Errors: 0, Skipped: 2", " 2 pass\n 0 fail"],
  ["No tests executed!", "OK (3 tests, 3 assertions)"],
])("%j is no pass, unless other tests ran", async (none, some) => {
  expect(await printing(`${none}\n`, 0)).toMatchObject({ passed: false, ending: "no-tests" });
  expect((await printing(`${none}\n${some}\n${none}\n`, 0)).passed).toBe(true);
});

test.each([
  ["no runner", "built 3 files\n2 skipped\nSUBFAILED\nnot ok 1 - a.js", undefined],
  ["a runner that gives no count", "> Task :lib:test NO-SOURCE\n> Task :app:test", undefined],
  ["two runners", "# pass 2\n# fail 0\n=== 3 passed, 1 deselected in 0.1s ===", 5],
  ["Vitest", " Test Files  2 failed (2)\n      Tests  1 failed | 1 passed | 1 skipped | 1 todo (4)", 2],
  ["Jest", "Test Suites: 1 failed, 1 total\nTests:       1 failed, 2 skipped, 3 passed, 6 total", 4],
  ["Mocha", "  3 passing (1ms)\n  1 pending\n  2 failing", 5],
  ["Playwright", "Running 5 tests using 2 workers\n  1 failed\n  1 flaky\n  1 skipped\n  2 passed (3s)", 4],
  ["an error in teardown", "=== 2 passed, 1 error in 0.1s ===", 2],
  ["an error in collection", "=== 1 error in 3.22s ===", 0],
  ["a plugin's reruns", "1 failed, 1 passed, 3 rerun in 0.1s", 2],
  ["the command's own rerun", "1 failed, 2 passed in 0.1s\n1 failed, 2 deselected in 0.1s", 3],
  ["failed subtests", "SUBFAILED(i=1) a.py::t\nSUBFAILED(i=2) a.py::t\n3 failed, 1 subtests passed in 0.1s", 1],
  [
    "a module that fails to load",
    "ERROR: test_b (unittest.loader._FailedTest.test_b)\nRan 4 tests in 0.002s\n\nFAILED (errors=1, skipped=1)",
    2,
  ],
  ["Cargo", "test result: ok. 2 passed; 0 failed\ntest result: FAILED. 1 passed; 1 failed; 1 ignored", 4],
  [
    "nextest",
    "    test result: FAILED. 0 passed; 1 failed\n Summary [   0.006s] 3 tests run: 2 passed, 1 failed, 0 skipped",
    3,
  ],
  ["CTest", "3/4 Test #3: c ....***Skipped   0.00 sec\n67% tests passed, 1 tests failed out of 3", 2],
  [
    "Go's packages",
    "--- FAIL: TestA (0.00s)\n--- FAIL: TestB (0.00s)\nFAIL\nFAIL\ta\t0.1s\nok  \tb\t(cached)\nFAIL\tc [build failed]",
    2,
  ],
  [
    "Go's tests",
    "=== RUN   TestA\n--- FAIL: TestA (0.00s)\n    --- FAIL: TestA/x (0.00s)\n--- PASS: TestB (0.00s)\nFAIL\ta\t0.1s",
    2,
  ],
  ["a quiet Maven, which prints nothing when green", "[ERROR] Tests run: 4, Failures: 1, Errors: 0", undefined],
])("the count of %s", async (_name, output, expected) => expect((await printing(output)).testsRun).toBe(expected));

test.each(["tap", "spec"])("Node's %s reporter counts a red run as it does a green one", async (reporter) => {
  const suite = (body) =>
    `import { test } from "node:test"; test("a", () => {}); test.skip("b", () => {}); test("c", () => { ${body} });`;
  const command = `node --test --test-reporter=${reporter}`;
  const red = await run(command, { "a.test.mjs": suite("throw 1"), "b.test.mjs": 'import "./missing.mjs";' });
  expect(red).toMatchObject({ passed: false, testsRun: 2 });
  expect(await run(command, { "a.test.mjs": suite("") })).toMatchObject({ passed: true, testsRun: 2 });
});
