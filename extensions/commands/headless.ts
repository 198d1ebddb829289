import type { JournalEntry } from "../core/journal/events.ts";
import { EXIT_CODES, EXIT_UNVERIFIED, stopped } from "../core/journal/outcome.ts";
import type { LoopRecord } from "../core/journal/record.ts";
import type { Control } from "../loop/control.ts";
import { accountOf } from "../report/account.ts";
import { noticeFor } from "../report/text/notices.ts";
import { summaryLines } from "../report/text/summary.ts";
import { plain } from "../text/text.ts";

/** One Ctrl+C reaches Pi twice, from the terminal and from `ralph`. A second interruption would end the closing hooks. */
const ECHO_MS = 300;

export const SIGNALS: NodeJS.Signals[] = ["SIGINT", "SIGTERM", "SIGHUP"];

export function printError(text: string): void {
  process.stderr.write(`${plain(text)}\n`);
}

export function printEntry(entry: JournalEntry, record: LoopRecord): void {
  const notice = noticeFor(entry, record, "ralph");
  if (notice) printError(notice.text);
}

/** Returns the exit code. */
export function printEnding(record: LoopRecord): number {
  printError(summaryLines(accountOf(record), { withWarnings: false, width: process.stderr.columns }).join("\n"));
  return exitCodeOf(record, printError);
}

export function exitCodeOf(record: LoopRecord, say: (text: string) => void): number {
  const { outcome = "error", verified, reviewed } = record.ending ?? {};
  if (EXIT_CODES[outcome] !== 0 || verified || !record.job.settings.requireVerified) return EXIT_CODES[outcome];
  const state = outcome === "finished" ? "only ran its course" : reviewed ? "rests on a review" : "is unverified";
  say(`Exit code ${EXIT_UNVERIFIED}: a verified completion is required, and this loop ${state}.`);
  return EXIT_UNVERIFIED;
}

/** Lets these signals end the loop in good order. Returns the function that gives them back. */
export function interruptOn(signals: NodeJS.Signals[], control: Control): () => void {
  let lastAt = -Infinity;
  const interrupt = (signal: NodeJS.Signals) => {
    if (performance.now() - lastAt < ECHO_MS) return;
    lastAt = performance.now();
    control.interrupt(stopped(signal === "SIGINT" ? "Interrupted by Ctrl+C." : `Ended by ${signal}.`));
  };
  for (const signal of signals) process.on(signal, interrupt);
  return () => signals.forEach((signal) => process.off(signal, interrupt));
}
