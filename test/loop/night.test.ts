import { expect, it } from "vitest";
import { inProcess } from "../support/in-process.ts";
import { NIGHT_FILES, expectNight, nightScript } from "../support/night.ts";

it("a night goes on through a long limit, an outage, a filtered reply, a stuck task and a question", async () => {
  const script = nightScript("~180 min", { status: 200, error: "Provider finish_reason: content_filter" });
  const user = inProcess({ files: NIGHT_FILES, script });
  await expectNight(user);
  expect(Math.floor(user.clock.passed() / 3_600_000)).toBe(3);
});
