import { it } from "vitest";
import { NIGHT_FILES, expectNight, nightScript } from "../support/night.ts";
import { PI_LINES, stage } from "../support/stage.ts";

it.each(PI_LINES)("a night goes on through every kind of trouble on the %s Pi", async (line) => {
  const script = nightScript("2s", { finish: "content_filter" });
  await expectNight(await stage({ line, files: NIGHT_FILES, script, settings: { retry: { enabled: false } } }));
});
