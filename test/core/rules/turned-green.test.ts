import { expect, test } from "vitest";
import { resultBefore, turnedGreen } from "../../../extensions/core/rules/turned-green.ts";
import { check, loopOf, redOn } from "../sample-records.ts";

const [red, green] = [check("t", false), check("t", true)];
const greenTests = { ...green, testsRun: 2, tests: { failed: [], unloaded: [], complete: true } };
const LOOPS_TEST = { loopsTests: ["test/new.js"], usersResults: [greenTests] };

test.each([
  ["a command", red, green, {}, "proof"],
  ["a command that passed before", green, green, {}, undefined],
  ["a command that still fails", red, red, {}, undefined],
  ["a command that comments satisfy", red, green, { onlyComments: true }, "proof"],
  ["a command that comments and a new test satisfy", red, green, { onlyComments: true, wroteTests: true }, "suspect"],
  ["a command that names a new file", red, green, { namesAddition: true }, "suspect"],
  ["a command that the loop's own test may have failed", red, green, LOOPS_TEST, "suspect"],
  ["a named test", redOn(["a"]), greenTests, {}, "proof"],
  ["one of two named tests", redOn(["a", "b"]), redOn(["b"]), {}, "proof"],
  ["a test that only comments mended", redOn(["a"]), greenTests, { onlyComments: true }, "suspect"],
  ["a flaky test", redOn(["a"]), greenTests, { flakyTests: ["a"] }, undefined],
  ["a test that the loop added", redOn(["new.js:a"]), greenTests, LOOPS_TEST, "suspect"],
  ["a test in another file than the loop's", redOn(["old.js:a"]), greenTests, LOOPS_TEST, "proof"],
  ["a check that ran no test", red, greenTests, {}, "suspect"],
  ["a file that did not load", redOn([], { unloaded: ["a.js"] }), greenTests, {}, "suspect"],
])("%s, before and after", (_name, before, after, given, kind) => {
  const all = { usersResults: [before], loopsTests: [], flakyTests: [], before, after, ...given };
  expect(turnedGreen(all, all)?.kind).toBe(kind);
});

test("a check that the agent broke and mended was green before, and one that the user mended is too", () => {
  const broken = loopOf("--check t").baseline({ green: true }).play({});
  expect(resultBefore(broken.record, "t", 1).passed).toBe(true);

  const mended = loopOf("--check t").baseline().play({});
  expect(resultBefore(mended.record, "t", 1).passed).toBe(false);
  mended.add({ type: "baseline", userPaths: [], edited: ["a.js"], standing: { checks: [green], objections: [] } });
  expect(resultBefore(mended.record, "t", 1).passed).toBe(true);
});
