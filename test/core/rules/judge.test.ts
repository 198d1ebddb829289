import { describe, expect, it } from "vitest";
import { type Facts, afterReview, judge } from "../../../extensions/core/rules/judge.ts";

const NOTHING: Facts = { product: [], comments: [], others: [], mayAsk: true };
const SOURCE = { product: ["cli.js"] };
const TURNED = { turnedGreen: { command: "npm test", tests: ["rounds to cents"] } };
const FAILS = { trial: { kind: "fails", command: "npm test", tests: ["lists the newest first", "b", "c"] } } as const;
const DISPUTE = { disputes: [{ kind: "fails", text: "It fails.", paths: ["test/a.js"] }] };

describe("the first row that fits", () => {
  it.each([
    ["a dispute", { ...SOURCE, ...TURNED, ...FAILS, ...DISPUTE }, "disputed", "test/a.js changed"],
    ["an --until that passed at the start", { metAtStart: "make" }, "verified", "make passed from the start"],
    ["no change, though a test turned green", TURNED, "no-code", "nothing changed"],
    ["a test that turned green", { ...SOURCE, ...TURNED }, "verified", '"rounds to cents" failed before'],
    [
      "docs that turned a command green",
      { others: ["README.md"], turnedGreen: { command: "make docs", tests: [] } },
      "verified",
      "make docs failed before",
    ],
    ["QA that could not run", { ...SOURCE, ...TURNED, lacksQa: true }, "untested", "a layer of QA could not run"],
    ["only docs", { others: ["README.md"], ...FAILS }, "no-code", "README.md"],
    [
      "tests that fail without it",
      { ...SOURCE, ...FAILS },
      "verified",
      '"lists the newest first" and 2 more fail without it',
    ],
    [
      "a command that fails without it",
      { ...SOURCE, trial: { kind: "fails", command: "sh t.sh", tests: [] } },
      "verified",
      "sh t.sh fails without it",
    ],
    ["no check", { ...SOURCE, trial: { kind: "no-check" } }, "untested", "cli.js changed, and no check ran"],
    [
      "data with no test",
      { product: ["a.json"], trial: { kind: "no-test" } },
      "untested",
      "a.json changed, and no test did",
    ],
    [
      "a trial that could not be made",
      { ...SOURCE, trial: { kind: "cannot-tell", why: "the disk is full" } },
      "untested",
      "the loop cannot tell, since the disk is full",
    ],
  ])("%s", (_name, facts, status, reason) => {
    const judgement = judge({ ...NOTHING, ...facts });
    expect(judgement).toMatchObject({ status, reason });
    expect(judgement.ask).toBeUndefined();
  });

  it.each([
    ["only comments", { comments: ["cli.js"] }, "no-code", "comments in cli.js"],
    ["no test", { ...SOURCE, trial: { kind: "no-test" } }, "untested", "cli.js changed, and no test did"],
    [
      "a test that passes anyway",
      { ...SOURCE, trial: { kind: "passes", tried: ["test/sort.test.js"] } },
      "untested",
      "test/sort.test.js passes without the change",
    ],
    [
      "a command that only asks for a file",
      { ...SOURCE, trial: { kind: "passes-on-stubs", tried: ["test -f cli.js"] } },
      "untested",
      "empty stand-ins for what was added also pass test -f cli.js",
    ],
    [
      "a test that only crashes",
      { ...SOURCE, trial: { kind: "asserts-nothing", tried: ["test/a.js"] } },
      "untested",
      "nothing is asserted in test/a.js",
    ],
  ])("%s asks for proof, where it may", (_name, facts, status, reason) => {
    expect(judge({ ...NOTHING, ...facts })).toEqual({ status, reason, tests: [], ask: "proof" });
    expect(judge({ ...NOTHING, ...facts, mayAsk: false })).toEqual({ status, reason, tests: [] });
  });

  it("needs a trial only for a change to the product that turned nothing green", () => {
    expect(judge({ ...NOTHING, ...SOURCE })).toBeUndefined();
  });

  it("names the tests that prove it", () => {
    expect(judge({ ...NOTHING, ...SOURCE, ...FAILS }).tests).toEqual(FAILS.trial.tests);
  });
});

it.each([
  ["untested", "PASS", { status: "reviewed", inPlaceOf: "untested" }],
  ["no-code", "PASS", { status: "reviewed", inPlaceOf: "no-code" }],
  ["disputed", "PASS", { status: "reviewed", inPlaceOf: "disputed" }],
  ["verified", "PASS", { status: "verified" }],
  ["untested", "UNSURE", { status: "untested" }],
])("%s work with the verdict %s keeps its reason", (status, verdict, expected) => {
  const judged = afterReview({ status, reason: "Why.", tests: [] }, { verdict, reason: "", snapshot: "" });
  expect(judged).toEqual({ reason: "Why.", tests: [], ...expected });
});

it("asks about source that changed only in its comments, though a data file changed beside it", () => {
  const facts: Facts = { ...NOTHING, product: ["a.json"], trial: { kind: "no-test" } };
  expect(judge(facts)?.ask).toBeUndefined();
  expect(judge({ ...facts, comments: ["cli.js"] })?.ask).toBe("proof");
});

it("keeps for a later round what an earlier one turned green, and has other proof tried again", () => {
  const later = (earlier) => judge({ ...NOTHING, ...SOURCE, earlier, trial: { kind: "no-test" } });
  const mended = judge({ ...NOTHING, ...SOURCE, ...TURNED });
  expect(later(mended)).toEqual(mended);
  expect(later(judge({ ...NOTHING, ...SOURCE, ...FAILS })).status).toBe("untested");
});
