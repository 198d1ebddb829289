import { setTimeout as sleep } from "node:timers/promises";
import { applyEntry } from "../../core/journal/apply.ts";
import { EXIT_CODES } from "../../core/journal/outcome.ts";
import { type LoopRecord, startRecord } from "../../core/journal/record.ts";
import { type Activity, accountOf } from "../../report/account.ts";
import { noticeFor } from "../../report/text/notices.ts";
import { summaryLines } from "../../report/text/summary.ts";
import { nowLine } from "../../report/text/widget.ts";
import { lastWritten, readEntries } from "../../state/journal.ts";
import { readPhases } from "../../state/now.ts";
import { runsIn } from "../finding/open-loops.ts";
import { exitCodeOf } from "../headless.ts";
import { type Host, isInPi } from "../subcommand.ts";

const LOOK_EVERY_MS = 200;
/** What goes on is told again after this long, and then each time that it has lasted twice as long. */
const AGAIN_AFTER_MS = 10_000;
const DOING_LENGTH = 200;

/** Lets through what is news about a lane. */
function newsFilter(): (activity: Activity) => boolean {
  const told = new Map<number, { what: string; againAt: number }>();
  return ({ lane, task, doing, sinceMs }) => {
    const what = `${task?.key} ${doing}`;
    const last = told.get(lane);
    if (!doing) return false;
    if (last?.what === what && sinceMs < last.againAt) return false;
    told.set(lane, { what, againAt: Math.max(AGAIN_AFTER_MS, 2 * sinceMs) });
    return true;
  };
}

/** Prints what the loop has said and says, to its ending. Returns its exit code. Ctrl+C leaves the loop running. */
export async function follow(host: Host, id: string): Promise<number> {
  const { project, prefix, signal } = host;
  const isNews = newsFilter();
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
    // Pi shows a command's answer only at its end, and has the widget for the present.
    const phases = isInPi(host) ? undefined : readPhases(project, id);
    const { now } = accountOf(record!, { prefix, running: true, phases });
    for (const line of now.filter(isNews).flatMap((activity) => nowLine(activity, DOING_LENGTH) ?? []))
      host.print(`  ${line}`);
    await sleep(LOOK_EVERY_MS, undefined, { signal }).catch(() => {});
  }
  return EXIT_CODES.stopped;
}
