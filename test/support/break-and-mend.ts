// A check that tests the checkout passes whatever the agent does, so an agent that breaks the code shows which it tests.
import { expect } from "vitest";
import { CLAIM, type InProcess, bash, perRun } from "./in-process.ts";

/** Its first run breaks the code, and its second mends it. */
export const breakThenMend = (breaks: string, mends: string) => perRun([bash(breaks), CLAIM], [bash(mends), CLAIM]);

/** For a project whose file `total` must say "good". */
export const TOTAL = {
  files: { total: "good\n" },
  script: breakThenMend("echo broken > total", "echo good and tidy > total"),
};

export async function expectCopyTested(user: InProcess, check: string, flags = "--worktree") {
  const { code, stderr } = await user.ralph("loop", ...flags.split(" "), "--max", "2", "--check", check, "Tidy up");
  expect(code, stderr).toBe(0);
  expect(user.model.runs(), stderr).toHaveLength(2);
  return stderr;
}
