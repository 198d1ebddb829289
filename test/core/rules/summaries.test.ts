import { expect, test } from "vitest";
import { passed, summaryOf } from "../../../extensions/core/rules/summaries.ts";
import { callsOn, markOf } from "../../../extensions/report/account/verdicts.ts";
import { check, iterationOf, judgedAs } from "../sample-records.ts";

const green = { checks: [check("t", true)] };
const red = { checks: [check("t", false)] };

test.each([
  [{ closingWords: "## Summary\nChanges:\n- Fixed \x1b[1madd\n- More" }, "Fixed add"],
  [{ closingWords: "**<promise>COMPLETE</promise>**\nAll green." }, "All green."],
  [{ closingWords: "# Done" }, "# Done"],
  [{ closingWords: "Half", cutShort: "timeout" }, "timed out"],
])("the summary of %j", (fields, summary) => expect(summaryOf(iterationOf(fields))).toBe(summary));

test.each([
  [{}, undefined, []],
  [{ checks: [{ ...check("t", true), flaky: true }], commit: "0123456789" }, true, ["flaky", "commit 0123456"]],
  [{ ...red, claimed: true }, false, ["claim refused"]],
  [{ ...red, claimed: true, cutShort: "interrupted" }, undefined, []],
  [{ ...red, claimed: true, task: { verdict: "done" }, ...judgedAs("untested") }, false, ["task done, not tested"]],
  [{ ...red, claimed: true, task: { verdict: "repeat" } }, false, ["claim to be repeated"]],
  [{ claimed: true, task: { verdict: "refused" } }, false, ["claim refused"]],
  [{ task: { verdict: "done" }, ...judgedAs("no-code") }, undefined, ["task done, no code"]],
  [{ task: { verdict: "done", verification: check("v", true) }, ...judgedAs("verified") }, true, ["task done"]],
  [
    { task: { verdict: "done" }, review: { verdict: "PASS" }, ...judgedAs("reviewed") },
    undefined,
    ["task done, reviewed", "review PASS"],
  ],
  [{ checks: [check("t", true)], disputes: [{}] }, true, ["disputed"]],
  [{ ...green, task: { verdict: "open" }, blocked: "Which?" }, undefined, ["asks you"]],
  [
    { ...green, task: { verdict: "refused" }, objections: ["Why?"], judgement: { ask: "dispute" } },
    true,
    ["sent back"],
  ],
  [{ score: 0, discarded: true }, undefined, ["score 0", "set aside"]],
  [{ putBack: [..."abcd"].map((path) => ({ path })) }, undefined, ["put back a, b, c and 1 more"]],
  [{ putBack: [{ path: "a" }], strike: { count: 2, reason: "a\nb" } }, undefined, ["strike 2: a b"]],
])("the verdict and calls on %j", (fields, verdict, calls) => {
  expect(passed(iterationOf(fields))).toBe(verdict);
  expect(callsOn(iterationOf(fields)).map(({ text }) => text)).toEqual(calls);
});

test.each([
  ["verified", "✓"],
  ["reviewed", "◆"],
  ["disputed", "?"],
  ["untested", "?"],
  ["no-code", "○"],
])("a task that is %s has the mark %s, though its check passed", (status, mark) => {
  expect(markOf(iterationOf({ ...green, task: { verdict: "done" }, ...judgedAs(status) }))).toBe(mark);
});
