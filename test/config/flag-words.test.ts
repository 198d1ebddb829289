import { execFileSync } from "node:child_process";
import { expect, it } from "vitest";
import { flagWords } from "../../extensions/config/flag-words.ts";
import { parseLoopArguments, parseLoopLine } from "../../extensions/config/loop-line.ts";

const FLAGS = [
  { tasks: true, review: true, background: true },
  { tasks: "my plans/計画.md", review: "other", maxIterations: 30, maxCost: 0.5 },
  { review: false, strikes: false, qa: { enabled: false } },
  { maxTime: 5_430_000, timeout: 1500, maxWait: 0, maxTokens: 1_500_000 },
  { checks: ["npm test", `grep -q "it's" $HOME/a`, 'echo "a"', "-x"], protect: ["src/**"] },
];

it("writes a line as a person would", () => {
  const flags = { tasks: "tasks.md", checks: ["npm test"], maxTime: 28_800_000, review: true };
  expect(flagWords(flags, false)).toBe('--tasks=tasks.md --check "npm test" --review --max-time 8h');
});

it.each(FLAGS)("Pi reads %j back", (flags) => {
  expect(parseLoopLine(flagWords(flags, false)).flags).toEqual(flags);
});

it.each(FLAGS)("a shell reads %j back", (flags) => {
  const words = execFileSync("sh", ["-c", `printf '%s\\n' ${flagWords(flags, true)}`], { encoding: "utf8" });
  expect(parseLoopArguments(words.trimEnd().split("\n")).flags).toEqual(flags);
});
