// An account as `status` prints it. `width` is that of the window, if known.
import { count, oneLine } from "../../text/text.ts";
import type { Account } from "../account.ts";
import { failingAlready } from "../account/first-checks.ts";
import { tasksDone } from "../account/tasks.ts";
import { aligned, inColumns } from "./lines.ts";
import { morningScreen, nextSteps } from "./summary.ts";
import { laneLines } from "./widget.ts";

export function statusLines(account: Account, width?: number): string[] {
  const { record, running, headline, reason, remarks, spent, now } = account;
  const wait = running && record.provider.waiting;
  const cutOff = running ? 0 : now.filter(({ lane }) => lane > 0).length;
  const { tokens } = spent;
  return [
    headline,
    ...morningScreen(account, record.ending ? reason : "").flatMap((line) =>
      inColumns(line.kind === "prose" ? { ...line, kind: "item", label: "", subject: "" } : line, width),
    ),
    ...(running ? laneLines(account).map((line) => line.map(({ text }) => text).join(" · ")) : []),
    ...(running ? failingAlready(record) : []),
    cutOff > 0 && `${count(cutOff, "worker was", "workers were")} cut off. A resume goes on from that work.`,
    wait && oneLine(`Waiting for the provider${wait.shown ? ` until ${wait.shown}` : ""}: ${wait.cause}`, 300),
    ...remarks.unheard,
    ...remarks.trust,
    ...remarks.refusedCommit,
    tokens?.limit && record.tokens > 0 && `${tokens.used} of ${tokens.limit} tokens`,
  ].filter((line) => typeof line === "string");
}

export function otherLoopLines(others: readonly Account[]): string[] {
  const rows = others.map(({ record, title, tally }) => [
    `  ${record.job.worktree?.branch ?? record.id}`,
    tally ? `${title} · ${tasksDone(tally)}` : title,
  ]);
  return rows.length > 0 ? ["Other loops, for --loop:", ...aligned(rows)] : [];
}

/** In a narrow window each command gets a line, so that none is cut in two. */
export function nextLines(account: Account, width = Infinity): string {
  const line = `Next: ${nextSteps(account)}`;
  return line.length > width ? `Next: ${nextSteps(account, "\n      ")}` : line;
}
