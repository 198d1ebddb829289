import { describe, expect, it } from "vitest";
import { status } from "../support/loops.ts";
import { CLAIM, HANG, bash, inProcess } from "../support/in-process.ts";

/** At the scripted model's price, ten cents. */
const usage = { input: 100_000, output: 0 };
const endlessWork = ({ n }) => ({ ...bash(`touch ${n}.txt`), usage });

describe("budgets", () => {
  it("stop an iteration at the reply that spends the money, and hold over a resume", async () => {
    const user = inProcess({ script: endlessWork });
    const { code, stderr } = await user.loop("--max-cost 0.25 job");
    expect(code, stderr).toBe(3);
    expect(stderr).toContain("The cost budget of $0.25 ran out");
    expect(user.model.requests).toHaveLength(3);

    expect(await user.ralph("resume")).toMatchObject({ code: 2, stderr: expect.stringContaining("--max-cost") });
    expect((await user.ralph("resume", "--max-cost", "0.45")).code).toBe(3);
    expect(user.model.requests).toHaveLength(5);
    expect((await status(user)).loop).toMatchObject({ outcome: "limit", tokens: 500_000, costUsd: 0.5, modelCalls: 5 });
  });

  it("count tokens across iterations, and judge completion first", async () => {
    const script = ({ text }) => ({ text: text === "easy" ? CLAIM : "More to do.", usage });
    const { loop, model } = inProcess({ script });
    expect((await loop("--max-tokens 150k hard")).stderr).toContain("Limit reached after 2 iterations");
    expect(model.requests).toHaveLength(2);
    expect((await loop("--max-tokens 1k easy")).code).toBe(0);
  });

  it("end a run that is under way when the time is up", async () => {
    const { loop } = inProcess({ script: () => HANG });
    const { code, stderr } = await loop("--max-time 2s job");
    expect([code, stderr]).toEqual([3, expect.stringContaining("The time budget of 2s ran out")]);
  });

  it("end a check that is under way when the time is up", async () => {
    const { loop, model } = inProcess();
    expect((await loop("--max-time 1s --check 'sleep 600' job")).code).toBe(3);
    expect(model.requests).toEqual([]);
  });
});
