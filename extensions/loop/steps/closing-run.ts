import { closingCommand } from "../../core/journal/job.ts";
import type { Ending } from "../../core/journal/outcome.ts";
import type { Loop } from "../loop.ts";

/** A task loop that nothing checks shows how the project's own tests stand at its end. That changes no outcome. */
export async function withClosingRun(loop: Loop, ending: Ending): Promise<Ending> {
  const command = closingCommand(loop.job);
  if (!command || loop.control.interruption || ending.outcome === "error") return ending;
  if (loop.record.iterations.length === 0) return ending;
  const closingRun = await loop.command(command);
  return closingRun.ending === "aborted" ? ending : { ...ending, closingRun };
}
