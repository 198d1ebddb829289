import { setTimeout as sleep } from "node:timers/promises";
import { applyEntry } from "../../core/journal/apply.ts";
import { EXIT_CODES } from "../../core/journal/outcome.ts";
import { type LoopRecord, startRecord } from "../../core/journal/record.ts";
import { accountOf } from "../../report/account.ts";
import { noticeFor } from "../../report/text/notices.ts";
import { summaryLines } from "../../report/text/summary.ts";
import { lastWritten, readEntries } from "../../state/journal.ts";
import { runsIn } from "../finding/open-loops.ts";
import { exitCodeOf } from "../headless.ts";
import type { Host } from "../subcommand.ts";

const LOOK_EVERY_MS = 200;

/** Prints what the loop has said and says, to its ending. Returns its exit code. Ctrl+C leaves the loop running. */
export async function follow(host: Host, id: string): Promise<number> {
  const { project, prefix, signal } = host;
  let record: LoopRecord | undefined;
  for (let [shown, seenAt] = [0, 0]; !signal.aborted;) {
    // Asked first, so that the last lines are read after it.
    const isRunning = runsIn(project) === id;
    const isFresh = lastWritten(project, id).getTime() >= seenAt - LOOK_EVERY_MS;
    seenAt = Date.now();
    for (const entry of isFresh || !isRunning ? readEntries(project, id).slice(shown) : []) {
      if (entry.type === "start") record = startRecord({ ...entry, id });
      else applyEntry(record!, entry);
      const notice = noticeFor(entry, record!, prefix);
      if (notice) host.print(notice.text);
      shown++;
    }
    if (!isRunning) {
      const account = accountOf(record!, { prefix, loop: host.loopName });
      host.print(summaryLines(account, { withWarnings: false, width: process.stdout.columns }).join("\n"));
      return exitCodeOf(record!, (text) => host.warn(text));
    }
    await sleep(LOOK_EVERY_MS, undefined, { signal }).catch(() => {});
  }
  return EXIT_CODES.stopped;
}
