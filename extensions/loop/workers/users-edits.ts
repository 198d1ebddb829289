import type { Look } from "../../core/journal/record.ts";
import { oneLine, wholeCommand } from "../../core/text/text.ts";
import type { Loop } from "../loop.ts";
import type { Mode } from "../modes/mode.ts";
import { takeBaseline } from "../steps/baseline.ts";

/** No agent works in the coordinator's tree, so whatever has changed there is the user's. True if anything has. */
export async function takeInUsersEdits(loop: Loop, mode: Mode, since: Look): Promise<boolean> {
  const { tree, control, journal } = loop;
  const { snapshot } = await tree.capture();
  if (snapshot === since.snapshot || loop.record.onOtherBranch || control.interruption) return false;
  const passing = loop.record.standing.checks.flatMap(({ command, passed }) => (passed ? command : []));
  await takeBaseline(loop, mode, since);
  for (const { command, passed } of loop.record.standing.checks)
    if (!passed && passing.includes(command))
      journal.warn(
        `${oneLine(wholeCommand(command), 200)} fails since your edit. Tasks that began before it cannot land until it passes.`,
      );
  return true;
}
