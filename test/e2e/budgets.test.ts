import { describe, expect, it } from "vitest";
import { status } from "../support/loops.ts";
import { CLAIM, PI_LINES, bash, perRun, stage } from "../support/stage.ts";

/** At the stage's price, ten cents. */
const usage = { input: 100_000, output: 0 };
const endlessWork = ({ n }) => ({ ...bash(`touch ${n}.txt`), usage });

describe.each(PI_LINES)("budgets on the %s Pi", (line) => {
  it("stop an iteration at the reply that spends the money", async () => {
    const user = await stage({ line, script: endlessWork });
    const { code, stderr } = await user.headless("/loop --max-cost 0.25 job");
    expect(code, stderr).toBe(3);
    expect(stderr).toContain("The cost budget of $0.25 ran out");
    expect(user.model.requests).toHaveLength(3);
    expect((await status(user)).loop).toMatchObject({ outcome: "limit", tokens: 300_000, costUsd: 0.3, modelCalls: 3 });
  });

  it("warn of a model with no price", async () => {
    const { headless } = await stage({ line, price: { input: 0, output: 0 }, script: perRun(CLAIM) });
    expect((await headless("/loop --max-cost 5 job")).stderr).toContain("has no price in Pi");
  });
});
