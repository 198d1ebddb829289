import { expect, test } from "vitest";
import { beats, rankedAttempts } from "../../../extensions/core/rules/ranking.ts";
import { check, iterationOf, settingsOf } from "../sample-records.ts";

const red = (command) => ({ checks: [check(command, false)] });
const lines = (added) => ({ changes: [{ path: "a", added, removed: 0 }] });

test.each([
  ["a higher score", "", { score: 2 }, { score: 1 }, true],
  ["an equal score", "", { score: 1 }, { score: 1 }, false],
  ["a score of 0, with --minimize", "--minimize", { score: 0 }, { score: 1 }, true],
  ["a higher score, with --minimize", "--minimize", { score: 2 }, { score: 1 }, false],
  ["no score", "", {}, {}, false],
  ["the first score", "", { score: -5 }, {}, true],
  ["a red check", "--check t", { score: 2, ...red("t") }, { score: 1 }, false],
  ["a skipped test", "", { score: 2, objections: ["skipped"] }, { score: 1 }, false],
  ["a lower score that mends the check", "--check t", { score: 1 }, { score: 2, ...red("t") }, true],
  ["a red --until", "--until u", { score: 2, ...red("u") }, { score: 1 }, true],
  ["a red --until that is a check too", "--until u --check u", { score: 2, ...red("u") }, { score: 1 }, false],
])("the ratchet on %s", (_, line, trial, inPlace, kept) => {
  expect(beats(iterationOf(trial), iterationOf(inPlace), settingsOf(line))).toBe(kept);
});

test.each([
  ["passing, before the score", "--check t --score s", [{ score: 9, ...red("t") }, { score: 1 }], 2],
  ["the score, before the diff", "--score s", [{ score: 1 }, { score: 2, ...lines(90) }], 2],
  ["the lowest score", "--score s --minimize", [{ score: 1 }, { score: -2 }, { score: 0 }], 2],
  ["the smaller diff, then the earlier", "--check t", [lines(9), lines(3), lines(3)], 2],
  ["work, before an empty diff", "--check t", [{ worked: false }, lines(3)], 2],
  ["any score, before none", "--check t --score s", [{}, { score: -1 }], 2],
  ["a pass whose score failed", "--until u --score s", [red("u"), {}], 2],
  ["nothing without a score or a check", "--score s", [{}], undefined],
  ["nothing that is red or was not judged", "--check t", [red("t"), { cutShort: "interrupted" }], undefined],
])("attempts are won by %s", (_, line, results, winner) => {
  const attempts = results.map((fields, index) => iterationOf({ ...fields, number: index + 1 }));
  expect(rankedAttempts(attempts, settingsOf(line))[0]?.number).toBe(winner);
});
