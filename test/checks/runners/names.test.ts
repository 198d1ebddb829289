// The outputs are those of the real runners on tiny projects, with stack traces cut short.
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { runCheck } from "../../../extensions/checks/run/run-check.ts";
import { testId } from "../../../extensions/core/journal/check.ts";
import { scratch } from "../../support/scratch.ts";

const outputOf = (name: string) => readFileSync(new URL(`outputs/${name}.txt`, import.meta.url), "utf8");

async function check(output: string, command = "cat out; exit 1", files = {}) {
  const project = scratch(files);
  project.write("out", output.replaceAll("/project", project.dir));
  const result = await runCheck(command, { project: project.dir, log: "log", timeoutMs: 60_000 });
  const failed = result.tests?.failed.map((each) => testId(each) + (each.crashed ? " (crashed)" : ""));
  return { result, failed };
}

const basket = (file: string) =>
  ["basket > postage > is added", "basket > totals (crashed)", "top # one"].map((name) => `${file} > ${name}`);
const NODE = [...basket("test/a.test.js"), "test/a.test.js > parent > child"];
const GO = ["shop/a > TestBasket/adds_postage", "shop/c > TestBasket (crashed)"];
const CARGO = ["--lib > tests::postage", "--lib > tests::refuses", "--lib > tests::totals (crashed)"];
const adds = (scope: string) => ["a", "b"].map((name) => `${scope}/${name} > packages/${name}/a.test.js > adds`);
const whole = { complete: true };
const early = { complete: true, stoppedEarly: true };
const partial = { complete: false };

test.each([
  ["node-20-tap", NODE, ["test/b.test.js"], whole, 6],
  ["node-22-tap", NODE, ["test/b.test.js"], whole, 6],
  ["node-20-spec", NODE, ["test/b.test.js"], whole, 6],
  ["node-22-spec", NODE, ["test/b.test.js"], whole, 6],
  ["node-tap-hooks", [], [], partial, 2],
  ["node-spec-hooks", [], [], partial, 2],
  ["jest", [...basket("a.test.js"), "hook.test.js > db > reads"], ["b.test.js"], whole, 6],
  ["jest-one-file", basket("a.test.js"), [], whole, 4],
  ["vitest", basket("a.test.js"), ["b.test.js"], partial, 5],
  ["mocha", ["top # one", "basket > totals (crashed)", "basket > postage > is added"], [], partial, 5],
  ["mocha-dots", ["top # one"], [], whole, 1],
  ["mocha-unloaded", [], ["b.js"], { complete: false, stoppedEarly: true }, undefined],
  ["ava", ["a > adds postage", "a > totals", "a > empty", "a > rejects (crashed)"], ["test/b.js"], whole, 4],
  ["ava-one-file", ["a > adds postage", "a > totals", "empty", "a > rejects (crashed)"], [], whole, 4],
  ["ava-hook", [], [], partial, undefined],
  ["bun", basket("a.test.js"), ["b.test.js"], partial, 6],
  ["bun-one-file", basket("a.test.js"), [], whole, 4],
  [
    "deno",
    ["a.test.js > adds postage", "a.test.js > totals (crashed)", "a.test.js > basket > inner"],
    ["b.test.js"],
    whole,
    4,
  ],
  [
    "pytest",
    [
      "test_a.py > TestBasket > test_postage",
      "test_a.py > TestBasket > test_sub",
      "test_a.py > TestBasket > test_totals (crashed)",
      "hook.py > test_p[a - b]",
    ],
    ["test_b.py"],
    partial,
    5,
  ],
  ["pytest-first-failure", ["test_a.py > TestBasket > test_postage"], [], early, 2],
  ["pytest-unloaded", [], ["test_b.py"], early, 0],
  [
    "unittest",
    ["test_totals (crashed)", "test_postage", "test_sub"].map((name) => `test_a > TestBasket > ${name}`),
    ["test_b"],
    whole,
    4,
  ],
  ["go", GO, ["shop/b"], early, 2],
  ["go-json", GO, ["shop/b"], early, 3],
  ["cargo", [...CARGO, "--test it > postage", "--doc > src/lib.rs > one"], [], whole, 4],
  ["cargo-quiet", CARGO, [], early, 4],
  ["turbo", adds("@shop"), [], whole, 4],
  ["turbo-lint", adds("@shop"), [], partial, 4],
  ["nx", adds("@shop"), [], whole, 4],
  ["nx-stream", adds("@shop"), [], whole, 4],
  ["pnpm", adds("packages"), [], whole, 4],
  ["pnpm-first-failure", adds("packages").slice(0, 1), [], { complete: false, stoppedEarly: true }, 2],
])("the failures of %s", async (name, expected, unloaded, traits, testsRun) => {
  const { result, failed } = await check(outputOf(name));
  expect(failed?.toSorted()).toEqual(expected.toSorted());
  expect(result.tests).toEqual({ failed: expect.any(Array), unloaded, ...traits });
  expect(result.testsRun).toBe(testsRun);
});

test("a green run says whether its runner can be read", async () => {
  expect((await check(outputOf("deno-green"), "cat out")).result.tests).toEqual({ failed: [], unloaded: [], ...whole });
  expect((await check("3 examples, 0 failures\n", "cat out")).result.tests).toBeUndefined();
});

test("a wrapper's success stands in for a count, but not for a count of none", async () => {
  expect((await check(outputOf("nx-green"), "cat out")).result).toMatchObject({ passed: true, quiet: true });
  const none = "a:test: # tests 0\na:test: # pass 0\na:test: # fail 0\n Tasks:    1 successful, 1 total\n";
  expect((await check(none, "cat out")).result).toMatchObject({ passed: false, ending: "no-tests" });
});

describe("a list is incomplete", () => {
  const red = outputOf("jest-one-file");
  const files = { "test.sh": "cat out; exit 1" };

  test.each([
    ["when the tally has more", red.replace("3 failed", "4 failed"), undefined],
    ["when a linter failed too", `✖ 2 problems (2 errors, 0 warnings)\n${red}`, undefined],
    ["when a runner with no reader failed too", `${red}\n3 examples, 1 failure\n`, undefined],
    ["when a step after green tests failed", outputOf("deno-green"), undefined],
    ["when a silent step ran after the tests", red, "sh test.sh; grep -q absent out"],
    ["when the run was killed", red, "cat out; exit 137"],
  ])("%s", async (_name, output, command) => {
    expect((await check(output, command, files)).result.tests?.complete).toBe(false);
  });

  test("past the journal's limit", async () => {
    const names = Array.from({ length: 201 }, (_, n) => `FAILED a.py::test_${n}\n`).join("");
    const { result } = await check(`${names}201 failed in 0.1s\n`);
    expect(result.tests?.failed).toHaveLength(200);
    expect(result.tests?.complete).toBe(false);
  });

  test("but not when a linter passed first", async () => {
    const { result } = await check(red, "sh lint.sh --check test && sh test.sh", { ...files, "lint.sh": "true" });
    expect(result.tests).toEqual({ failed: expect.any(Array), unloaded: [], complete: true });
  });

  test("but not when later tests were only kept from running", async () => {
    expect((await check(red, "sh test.sh && sh test.sh e2e", files)).result.tests).toMatchObject(early);
  });
});

test.each([
  [1, ["a.js > adds"]],
  [2, ["a.js > adds", "a.js > adds (2)"]],
])("a name that comes twice, with a tally of %i", async (tally, expected) => {
  const { result, failed } = await check(`FAIL a.js\n  ● adds\n  ● adds\nTests: ${tally} failed, 2 total\n`);
  expect(failed).toEqual(expected);
  expect(result.tests?.complete).toBe(true);
});

describe("behind a pipe", () => {
  test.each(["node-22-spec", "jest", "vitest", "mocha", "ava", "bun", "deno", "go", "go-json", "cargo", "turbo"])(
    "a failure of %s fails the check",
    async (name) => {
      expect((await check(outputOf(name), "cat out | cat")).result).toMatchObject({ passed: false, exitCode: 0 });
    },
  );

  test("in a script too", async () => {
    const files = { "all.sh": "sh test.sh 2>&1 | tee copy", "test.sh": "cat out; exit 1" };
    expect((await check(outputOf("jest"), "sh all.sh", files)).result.passed).toBe(false);
  });

  test.each([
    ["a retry that passed", "1 failed, 2 passed in 0.1s\n1 passed in 0.1s\n", "cat out | cat"],
    ["a tally that a passing test printed", "# pass 0\n# fail 1\n3 passed in 0.1s\n", "cat out | cat"],
    ["a script that expects a failure, with no pipe", "# pass 1\n# fail 1\nAs expected\n", "cat out"],
  ])("%s is no failure", async (_name, output, command) => {
    expect((await check(output, command)).result.passed).toBe(true);
  });
});
