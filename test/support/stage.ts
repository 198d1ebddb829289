// All that an end-to-end test needs:
//
//     describe.each(PI_LINES)("on the %s Pi", (line) => {
//       it("repeats the job", async () => {
//         const { headless, model } = await stage({ line, script: perRun([bash("touch a"), "Made it."], CLAIM) });
//         expect((await headless("/loop go")).code).toBe(0);
//         expect(model.runs()).toHaveLength(2);
//       });
//     });
import { onTestFinished } from "vitest";
import { type Stage, type StageOptions, openStage } from "./open-stage.ts";

export { EXTENSION, PACKAGE_ROOT, PI_LINES, type PiLine, RALPH_BIN } from "./hosts.ts";
export type { ModelRequest, Reply } from "./model.ts";
export type { Stage, StageOptions } from "./open-stage.ts";
export { CLAIM, HANG, bash, call, perRun, write } from "./replies.ts";
export { gate } from "./waiting.ts";

/** A stage that is closed after the test. */
export async function stage(options?: StageOptions): Promise<Stage> {
  const opened = await openStage(options);
  onTestFinished(opened.close);
  return opened;
}
