import { withFlags } from "../config/options.ts";
import type { LoopEvent } from "../core/journal/events.ts";
import type { Settings } from "../core/journal/settings.ts";
import { readInbox } from "../state/inbox.ts";
import { filesAreMoving } from "../tree/lock.ts";
import type { Run } from "./run.ts";
import { demandWritableRecords } from "../state/writable.ts";

const LOOK_EVERY_MS = 100;

export function settingsEvent(settings: Settings, flags: Partial<Settings>): LoopEvent {
  const merged = withFlags(settings, flags);
  return {
    type: "settings",
    settings: Object.fromEntries(Object.keys(flags).map((key) => [key, merged[key as keyof Settings]])),
  };
}

/** Moves what other commands have sent into the journal. */
export function readMail(run: Run): void {
  // The open journal would still take lines, but no stop, pause or note could reach the loop.
  demandWritableRecords(run.project);
  for (const { letter, remove } of readInbox(run.project)) {
    if (letter.type === "note" || letter.type === "notes-cleared") run.emit(letter);
    else if (letter.loopId === run.record.id) {
      if (letter.type === "stop") run.control.stop("Stopped on request.");
      else run.emit(settingsEvent(run.settings, letter.flags));
    }
    remove();
  }
}

/** A stop that the loop did not live to read must not end its resume. */
export function dropUnreadStops(project: string): void {
  for (const { letter, remove } of readInbox(project)) if (letter.type === "stop") remove();
}

/**
 * Rests while `goesOn` or an undo is moving files, or until the loop is told to end.
 * It polls, since file watchers miss events on network disks.
 */
export async function restWhile(run: Run, goesOn: () => boolean): Promise<void> {
  while ((goesOn() || filesAreMoving(run.workspace.place)) && !run.control.requestedEnding) {
    await run.control.rest(LOOK_EVERY_MS);
    readMail(run);
  }
}
