import { withFlags } from "../config/options.ts";
import type { LoopEvent } from "../core/events.ts";
import type { Settings } from "../core/settings.ts";
import { readInbox } from "../state/inbox.ts";
import type { Run } from "./run.ts";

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
  for (const { letter, remove } of readInbox(run.project)) {
    if (letter.type === "note" || letter.type === "notes-cleared") run.emit(letter);
    else if (letter.loopId === run.record.id) {
      if (letter.type === "stop") run.control.stop("Stopped on request.");
      else run.emit(settingsEvent(run.settings, letter.flags));
    }
    remove();
  }
}

/** Rests while `goesOn`, or until the loop is told to end. It polls, since file watchers miss events on network disks. */
export async function restWhile(run: Run, goesOn: () => boolean): Promise<void> {
  while (goesOn() && !run.control.requestedEnding) {
    await run.control.rest(LOOK_EVERY_MS);
    readMail(run);
  }
}
