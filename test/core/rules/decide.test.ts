import picomatch from "picomatch";
import { describe, expect, test } from "vitest";
import { decide } from "../../../extensions/core/rules/decide.ts";
import { check, judgedAs, loopOf, tally } from "../sample-records.ts";

const ending = (loop) => decide(loop.record, 0);
const started = (line, job) => loopOf(line, job).baseline();
const idle = { worked: false, progress: false };
const struck = (count, sameFailure = false) => ({ ...idle, strike: { reason: "no file changed", sameFailure, count } });
const claim = { claimed: true };
const green = { green: true };
const CLAIMED = "The agent claimed completion; t passes.";
const RESET = { type: "reset", runId: 2, error: "" };
const UNDO = { type: "saved", save: { byHand: true, paths: [] } };
const proven = { ...green, ...judgedAs("verified") };
const task = (verified, key = "a") => ({
  task: { key, verdict: "done" },
  tasks: tally(1, 1),
  ...judgedAs(verified ? "verified" : "untested"),
});

test.each([
  ["a claim, with nothing to check it", "", [claim], false, "The agent claimed completion; no command confirmed it."],
  ["a claim and a check that proves it", "--check t", [{ ...claim, ...proven }], true, CLAIMED],
  [
    "a claim and a check that passed anyway",
    "--check t",
    [{ ...claim, ...green, ...judgedAs("untested") }],
    false,
    CLAIMED,
  ],
  ["--until, with no claim", "--until u --check t", [proven], true, "t passes; u passes."],
  ["--until, on the last iteration", "--until u --max 2", [{}, proven], true, "u passes."],
  ["--until, though the agent is blocked", "--until u", [{ ...proven, blocked: "" }], true, "u passes."],
  ["a verified task", "--tasks", [task(true)], true, "1 of 1 task done."],
  [
    "a verified task and another",
    "--tasks --check t",
    [task(true), { ...task(false, "b"), ...green }],
    false,
    "1 of 1 task done; t passes.",
  ],
  ["a task that was done again with no proof", "--tasks", [task(true), task(false)], false, "1 of 1 task done."],
  [
    "a second round that was cut off",
    "--check t",
    [
      { ...claim, ...green, ...judgedAs("untested") },
      { followsUp: 1, discarded: true, cutShort: "interrupted" },
    ],
    false,
    CLAIMED,
  ],
])("complete: %s", (_, line, results, verified, reason) => {
  expect(ending(started(line).play(...results))).toEqual({ outcome: "complete", verified, reason });
});

test.each([
  ["the first to pass --until", "--until u --attempts 5", [{}, green], 2, "u passes."],
  ["the best one's claim", "--check t --attempts 2", [{ ...claim, ...green }, {}], 1, "Attempt 1 is the best of 2."],
])("attempts complete with %s, and are verified once it is in place", (_, line, results, number, reason) => {
  const loop = started(line).play(...results);
  expect(ending(loop)).toEqual({ outcome: "complete", verified: false, reason });
  loop.add({ type: "winner", number, ...judgedAs("verified") });
  expect(ending(loop)).toEqual({ outcome: "complete", verified: true, reason });
});

test.each([
  ["a refused claim", "--check t", [claim]],
  ["a passing check with no claim", "--check t", [green]],
  ["a claim from the iteration before", "--check t", [claim, green]],
  ["--until with a red check", "--until u --check t", [{ checks: [check("t", false), check("u", true)] }]],
  ["a check that did not run", "--until u --check t", [{ checks: [check("t", true)] }]],
  ["a skipped test", "--until u", [{ ...green, objections: ["skipped"] }]],
  ["an interrupted claim", "", [{ ...claim, cutShort: "interrupted" }]],
  ["an open task", "--tasks --until u", [{ ...green, ...claim, tasks: tally(1, 2) }]],
  ["a claim among attempts", "--check t --attempts 3", [{ ...claim, ...green }]],
  ["a claim in a ratchet", "--score s", [claim]],
  ["a discarded trial that passed --until", "--score s --until u", [{ ...green, discarded: true }]],
  ["a review that never changes a file", "", [idle, idle, idle]],
  ["one quiet iteration", "", [{}, idle]],
  ["a quiet iteration that timed out", "", [{}, idle, { ...idle, cutShort: "timeout" }]],
  ["quiet iterations with --no-strikes", "--no-strikes", [{}, idle, idle]],
  ["quiet iterations on the way to a goal", "--check t", [{}, idle, idle]],
])("the loop goes on after %s", (_, line, results) => expect(ending(started(line).play(...results))).toBeUndefined());

test.each(
  [
    ["--max 2", [idle, idle], "finished", "Ran all 2 iterations."],
    ["", [{}, idle, idle], "finished", "The work has settled: two iterations in a row changed no file."],
    ["--attempts 2", [{}, {}], "finished", "Made 2 attempts."],
    ["--attempts 2 --score s", [{ score: 1 }, { score: 2, ...claim }], "finished", "Attempt 2 is the best of 2."],
    ["--score s --max 2", [{}, { discarded: true }], "finished", "1 of 2 iterations improved the score."],
    ["--attempts 1 --check t", [{}], "limit", "No attempt passed, so the starting files are in place.", "--max 2"],
    ["--score s --until u --max 1", [{}], "limit", "The cap of 1 iteration came before the goal.", "--max 2"],
    [
      "--until u --max 600",
      Array(600).fill({}),
      "limit",
      "The cap of 600 iterations came before the goal.",
      "--max 1000",
    ],
    ["--until u --max 1000", Array(1000).fill({}), "limit", "The cap of 1000 iterations came before the goal."],
    ["", [{ blocked: "Which key?" }], "blocked", "The agent needs a person: Which key?"],
    ["--max 1", [{ blocked: "" }], "blocked", "The agent needs a person: it gave no reason.", "--max 2"],
    [
      "--tasks",
      [{ tasks: { ...tally(0, 1, "blocked"), reason: "No task can start." } }],
      "blocked",
      "No task can start.",
    ],
  ].map(([line, results, outcome, reason, resumeWith]) => ({ line, results, outcome, reason, resumeWith })),
)("$outcome: $reason", ({ line, results, ...expected }) =>
  expect(ending(started(line).play(...results))).toEqual(expected),
);

describe("before any iteration", () => {
  test("a job that is done needs none", () => {
    expect(ending(loopOf("--until u").baseline(green))?.reason).toBe("Nothing to do: u passes.");
    expect(ending(loopOf("--check t").baseline(green))).toBeUndefined();
  });

  test.each(["--until u", "--tasks"])("%s is not complete when its baseline was cut off", (line) => {
    expect(ending(loopOf(line))).toBeUndefined();
  });

  test("a passing check does not stand in for a plan", () => {
    const loop = loopOf("--check t", { plan: { kind: "spec" } }).baseline(green);
    expect(ending(loop)).toBeUndefined();
    expect(ending(loop.play(green))?.outcome).toBe("complete");
  });
});

describe("after a resume", () => {
  test("a completion that a crash kept from being written still holds", () => {
    expect(ending(started("--until u").play(green).add({ type: "resume" }))?.outcome).toBe("complete");
  });

  test("a completion that was undone does not", () => {
    expect(ending(started("--until u").play(green).add(UNDO).add({ type: "resume" }))).toBeUndefined();
  });

  test("an old call for help does not end the loop again", () => {
    const loop = started("").play({ blocked: "Why?" });
    loop.add({ type: "end", ending: ending(loop) }).add({ type: "resume" });
    expect([ending(loop), ending(loop.baseline())]).toEqual([undefined, undefined]);
  });
});

describe("stuck", () => {
  const afterReset = () => started("--check t --max 50").add(RESET);

  test("takes three strikes after a reset, and a resume starts a new ladder", () => {
    const loop = started("--check t").play(struck(1), struck(2), struck(3));
    expect(ending(loop)).toBeUndefined();
    expect(ending(loop.add(RESET).play(struck(1), struck(2)))).toBeUndefined();
    const reason = "Three more strikes after a hard reset: no file changed.";
    expect(ending(loop.play(struck(3)))).toEqual({ outcome: "stuck", reason });
    loop.add({ type: "end", ending: ending(loop) }).add({ type: "resume" });
    expect(ending(loop.baseline())).toBeUndefined();
  });

  test("strikes outlast a crash", () => {
    const loop = afterReset().play(struck(1), struck(2)).add({ type: "resume" }).baseline();
    expect(ending(loop.play(struck(3)))?.outcome).toBe("stuck");
  });

  test.each([
    ["progress", [struck(1), {}, struck(1), struck(2), struck(3)]],
    ["the same failure", [struck(1), struck(2), struck(3, true)]],
    ["an /unstrike", [struck(1), struck(2), struck(1)]],
  ])("is put off by %s", (_, results) => expect(ending(afterReset().play(...results))).toBeUndefined());
});

describe("a file that is put back", () => {
  const tamper = (path) => ({ putBack: [{ path }] });
  const thrice = (path, job) => ending(started("--check t", job).play(...Array(3).fill(tamper(path))));

  test("blocks the loop the third time", () => {
    expect(ending(started("--check t").play(tamper("a"), tamper("b"), tamper("a")))).toBeUndefined();
    expect(ending(started("--check t --attempts 4").play(tamper("a"), tamper("a"), tamper("a")))).toBeUndefined();
    expect(thrice("my tests/é.js")).toEqual({
      outcome: "blocked",
      reason: "my tests/é.js was put back 3 times. If the job has to change it, allow that with --unprotect.",
      resumeWith: '--unprotect "my tests/é.js"',
    });
  });

  test("is named relative to the project", () => {
    expect(thrice("app/web/a.js", { prefix: "app/web/" }).resumeWith).toBe('--unprotect "a.js"');
    expect(thrice("lib/a.js", { prefix: "app/web/" }).resumeWith).toBe('--unprotect "../../lib/a.js"');
  });

  test("is named by a pattern that no shell expands", () => {
    const path = 'test/$(x)`y`"[id]😀.js';
    const [, pattern] = /^--unprotect "([\w?./]+)"$/.exec(thrice(path).resumeWith);
    expect(picomatch.isMatch(path, pattern)).toBe(true);
  });
});

test("a budget ends the loop unless the work is complete, and its hint raises every spent limit", () => {
  const spent = (line) => started(line).add({ type: "usage", tokens: 100, costUsd: 2 });
  expect(ending(spent("--until u --max-cost 1").play(green))?.outcome).toBe("complete");
  expect(ending(spent("--max 1 --max-cost 1 --max-tokens 50").play({ cutShort: "budget" }))).toEqual({
    outcome: "limit",
    reason: "The cost budget of $1.00 ran out.",
    resumeWith: "--max-cost 4 --max-tokens 200 --max 2",
  });
});
