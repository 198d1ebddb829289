import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import type { LoopRecord } from "../core/journal/record.ts";
import { isSuccess, summaryBody, summaryLines } from "../report/summary.ts";
import { SUMMARY_TYPE, type Summary, type WithEntryRenderer } from "./summary-view.ts";

/** A summary that stays in the session and is never sent to the model. */
export function showSummary(
  pi: WithEntryRenderer,
  ctx: ExtensionContext,
  record: LoopRecord,
  { inTerminal, loop }: { inTerminal: boolean; loop?: string },
): void {
  const summary: Summary = {
    lines: summaryLines(record, "/ralph", { withWarnings: true, loop }),
    body: summaryBody(record, "/ralph", { withWarnings: true, loop }),
    success: isSuccess(record.ending),
    verified: record.ending?.verified ?? false,
  };
  // Sent to a busy Pi 0.73.1, a message would steer the user's own run.
  const asMessage = !pi.registerEntryRenderer && ctx.isIdle();
  if (asMessage) pi.sendMessage({ customType: SUMMARY_TYPE, content: [], display: true, details: summary });
  else pi.appendEntry(SUMMARY_TYPE, summary);
  const level = summary.success ? "info" : record.ending?.outcome === "error" ? "error" : "warning";
  if (!inTerminal || !(asMessage || pi.registerEntryRenderer)) ctx.ui.notify(summary.lines.join("\n"), level);
}
