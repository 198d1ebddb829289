import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import { isSuccess } from "../../core/journal/outcome.ts";
import type { LoopRecord } from "../../core/journal/record.ts";
import { accountOf } from "../../report/account.ts";
import { summaryBody, summaryLines } from "../../report/text/summary.ts";
import { inTerminal } from "../in-terminal.ts";
import { SUMMARY_TYPE, type Summary, type WithEntryRenderer } from "./summary-view.ts";

/** A summary that stays in the session and is never sent to the model. */
export function showSummary(pi: WithEntryRenderer, ctx: ExtensionContext, record: LoopRecord, loop?: string): void {
  const account = accountOf(record, { prefix: "/ralph", loop });
  const summary: Summary = {
    lines: summaryLines(account, { withWarnings: true }),
    body: summaryBody(account, { withWarnings: true }),
    success: isSuccess(record.ending),
    verified: record.ending?.verified ?? false,
  };
  // Sent to a busy Pi 0.73.1, a message would steer the user's own run.
  const asMessage = !pi.registerEntryRenderer && ctx.isIdle();
  if (asMessage) pi.sendMessage({ customType: SUMMARY_TYPE, content: [], display: true, details: summary });
  else pi.appendEntry(SUMMARY_TYPE, summary);
  const level = summary.success ? "info" : record.ending?.outcome === "error" ? "error" : "warning";
  if (!inTerminal(ctx) || !(asMessage || pi.registerEntryRenderer)) ctx.ui.notify(summary.lines.join("\n"), level);
}
