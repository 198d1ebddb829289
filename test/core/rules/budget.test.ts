import fc from "fast-check";
import { expect, test } from "vitest";
import { parseLoopLine } from "../../../extensions/config/loop-line.ts";
import { spentBudget } from "../../../extensions/core/rules/budget.ts";
import { loopOf } from "../sample-records.ts";

test.each([
  ["--max-cost 2", "The cost budget of $2.00 ran out.", "--max-cost 4"],
  ["--max-tokens 50k", "The budget of 50k tokens ran out.", "--max-tokens 100k"],
  ["--max-time 1m", "The time budget of 1m ran out.", "--max-time 2m"],
])("%s runs out when it is reached", (line, reason, resumeWith) => {
  const half = { type: "usage", tokens: 25_000, costUsd: 1 };
  const loop = loopOf(line).add(half);
  expect(spentBudget(loop.record, 59_999)).toBeUndefined();
  expect(spentBudget(loop.add(half).record, 60_000)).toEqual({ outcome: "limit", reason, resumeWith });
});

test("the hint is a line that resume takes, and that lifts every budget", () => {
  const holds = (costUsd, tokens, now) => {
    const loop = loopOf("--max-cost 0.000000001 --max-tokens 1 --max-time 1ms").add({ type: "usage", tokens, costUsd });
    const { flags } = parseLoopLine(spentBudget(loop.record, now).resumeWith);
    expect(spentBudget(loop.add({ type: "settings", settings: flags }).record, now)).toBeUndefined();
  };
  const cost = fc.double({ min: 1e-9, max: 1e6, noNaN: true });
  const time = fc.integer({ min: 1, max: 23 * 86_400_000 });
  fc.assert(fc.property(cost, fc.integer({ min: 1 }), time, holds), { seed: 1, numRuns: 500 });
});
