// One scripted night: 12 tasks, with a usage limit, an outage, a filtered reply, a stuck task and a question.
import { expect } from "vitest";
import { status } from "./loops.ts";
import { CLAIM, bash } from "./replies.ts";
import type { Request } from "./requests.ts";

const IDS = Array.from({ length: 12 }, (_, at) => `T${at + 1}`);
const userStories = IDS.map((id) => ({
  id,
  title: `Part ${id}`,
  passes: false,
  verification: { command: `ls | grep -q ^${id}$` },
}));

export const NIGHT_FILES = { "prd.json": JSON.stringify({ userStories }, null, 2) };

export function nightScript(limitEndsIn: string, filtered: object) {
  const troubles: Record<string, object[]> = {
    T3: [{ status: 429, error: `You have hit your usage limit. Try again in ${limitEndsIn}.` }],
    T5: [{ status: 503 }],
    T6: [filtered],
  };
  return ({ text, step }: Request) => {
    const id = /## Your task\n\n(T\d+):/.exec(text)![1]!;
    const trouble = troubles[id]?.shift();
    if (trouble) return trouble;
    if (id === "T8") return "The sample file is encrypted.";
    if (id === "T2" && !text.includes("Answer: The blue one"))
      return step === 0 ? bash("touch T2-half") : "Which token?\n<promise>BLOCKED</promise>";
    return step === 0 ? bash(`touch ${id}`) : CLAIM;
  };
}

interface User {
  ralph(...words: string[]): Promise<{ code: number | null; stdout: string; stderr: string }>;
  exists(path: string): boolean;
}

/** Every other task ends done and verified, and one answer and a resume finish the parked one. */
export async function expectNight(user: User): Promise<void> {
  const night = await user.ralph("loop", "--tasks", "--max", "30");
  expect(night.code, night.stderr).toBe(5);
  expect(night.stderr).toMatch(/Part T8 +failed: .*encrypted[^]*Verified +T1 +Part T1 +ls .* failed before/);
  expect(night.stderr).toContain("10 verified");
  expect((await status(user)).tasks).toMatchObject({ done: 10, questions: [{ id: "T2", question: "Which token?" }] });
  expect(user.exists("T2-half")).toBe(false);

  await user.ralph("note", "--task", "T2", "The blue one");
  await user.ralph("skip", "T8");
  const morning = await user.ralph("resume");
  expect([morning.code, user.exists("T2-half")], morning.stderr).toEqual([0, true]);
  expect(morning.stderr).toMatch(/✓ Complete .* 11 verified/);
}
