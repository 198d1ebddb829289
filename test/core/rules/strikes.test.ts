import { expect, test } from "vitest";
import { failureSignature, strikeFor } from "../../../extensions/core/rules/strikes.ts";
import { check } from "../sample-records.ts";

const WORK = { worked: true, taskDone: false, timedOut: false, tampered: [], files: ["a"], failure: "x" };
const previous = { files: ["a", "b"], failure: "x" };

test.each([
  [{ worked: false }, "no file changed"],
  [{ worked: false, phrase: "stuck" }, 'no file changed; the agent said "stuck"'],
  [{ timedOut: true }, "the iteration timed out"],
  [{ tampered: ["test/a"] }, "test/a had to be put back"],
  [{ backToBefore: 2 }, "the files are back as they were before iteration 2"],
  [{ previous }, "the same failure again"],
])("with a goal, %j is a strike", (evidence, reason) => {
  expect(strikeFor({ ...WORK, ...evidence }, true)).toEqual({ reason, sameFailure: "previous" in evidence });
});

test.each([
  ["a failure phrase beside real work", { phrase: "stuck" }],
  ["a new failure", { previous, failure: "y" }],
  ["the same failure after touching a new file", { previous, files: ["a", "c"] }],
  ["a silent check", { previous: { ...previous, failure: null }, failure: null }],
  ["a task that needed no change", { worked: false, taskDone: true }],
])("%s is no strike", (_, evidence) => expect(strikeFor({ ...WORK, ...evidence }, true)).toBeUndefined());

test.each([
  [{ worked: false, phrase: "stuck" }, true],
  [{ tampered: ["a"] }, true],
  [{ worked: false }, false],
  [{ phrase: "stuck", timedOut: true, backToBefore: 1, previous }, false],
])("with no goal, %j is a strike: %s", (evidence, isStrike) => {
  expect(strikeFor({ ...WORK, ...evidence }, false) !== undefined).toBe(isStrike);
});

test("a failure's signature covers every red check and the task's verification, unless one is silent", () => {
  const [red, green, silent] = [check("a", false, "x"), check("b", true), check("c", false, null)];
  expect(failureSignature({ checks: [red, green], task: { verification: check("v", false, "y") } })).toBe("x y");
  expect([failureSignature({ checks: [green] }), failureSignature({ checks: [red, silent] })]).toEqual([null, null]);
});
