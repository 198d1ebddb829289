import type { Settled } from "../../core/journal/events.ts";
import { summaryOf } from "../../core/rules/summaries.ts";
import { oneLine } from "../../core/text/text.ts";
import { commitAgentsWork } from "../../tree/commit.ts";
import type { Loop } from "../loop.ts";

export function commitWork(
  { tree, record, control, settings, processes }: Loop,
  iteration: Settled,
): Promise<string | undefined> {
  const subject = oneLine(iteration.task?.title ?? (summaryOf(iteration) || `Iteration ${iteration.number}`), 72);
  const message = `${subject}\n\nIteration ${iteration.number} of the loop ${record.id}.`;
  const options = { signal: control.signal, timeoutMs: settings.checkTimeout, env: processes.env };
  return commitAgentsWork(tree, iteration, message, options);
}
