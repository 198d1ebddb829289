import { describe, expect, it } from "vitest";
import { status } from "../support/loops.ts";
import { CLAIM, HANG, PI_LINES, bash, perRun, stage } from "../support/stage.ts";

/** At the stage's price, ten cents. */
const usage = { input: 100_000, output: 0 };
const endlessWork = ({ n }) => ({ ...bash(`touch ${n}.txt`), usage });

describe.each(PI_LINES)("budgets on the %s Pi", (line) => {
  it("stop an iteration at the reply that spends the money, and hold over a resume", async () => {
    const user = await stage({ line, script: endlessWork });
    const { code, stderr } = await user.headless("/loop --max-cost 0.25 job");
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
    const { headless, model } = await stage({ line, script });
    expect((await headless("/loop --max-tokens 150k hard")).stderr).toContain("Limit reached after 2 iterations");
    expect(model.requests).toHaveLength(2);
    expect((await headless("/loop --max-tokens 1k easy")).code).toBe(0);
  });

  it("end a run that is under way when the time is up", async () => {
    const { headless } = await stage({ line, script: () => HANG });
    const { code, stderr } = await headless("/loop --max-time 2s job");
    expect([code, stderr]).toEqual([3, expect.stringContaining("The time budget of 2s ran out")]);
  });
});

describe("budgets", () => {
  it("end a check that is under way when the time is up", async () => {
    const { headless, model } = await stage();
    expect((await headless("/loop --max-time 1s --check 'sleep 600' job")).code).toBe(3);
    expect(model.requests).toEqual([]);
  });

  it("warn of a model with no price", async () => {
    const { headless } = await stage({ price: { input: 0, output: 0 }, script: perRun(CLAIM) });
    expect((await headless("/loop --max-cost 5 job")).stderr).toContain("has no price in Pi");
  });
});
