import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { withFlags } from "../../config/options.ts";
import type { LoopEvent } from "../../core/journal/events.ts";
import type { Settings } from "../../core/journal/settings.ts";
import { RECORDS } from "../../core/project/own-paths.ts";
import { type Said, entryOf, isPaused, listAbout, readInbox, setPaused } from "../../state/inbox.ts";
import { demandWritableRecords } from "../../state/writable.ts";
import { writeWhole } from "../../system/files.ts";
import { oneLine } from "../../text/text.ts";
import { filesAreMoving, runningIn } from "../../tree/lock.ts";
import type { Lane } from "../lane.ts";

const LOOK_EVERY_MS = 100;
const CLEAN_UP_MS = 100;

export function settingsEvent(settings: Settings, flags: Partial<Settings>): LoopEvent {
  const merged = withFlags(settings, flags);
  return {
    type: "settings",
    settings: Object.fromEntries(Object.keys(flags).map((key) => [key, merged[key as keyof Settings]])),
  };
}

/** Moves what other commands have sent into the journal. */
export function readSteering(lane: Lane): void {
  // The open journal would still take lines, but no stop, pause or note could reach the loop.
  demandWritableRecords(lane.journal.home);
  for (const { letter, name, remove } of readInbox(lane.journal.home)) {
    if (!("loopId" in letter)) {
      if (!takeIn(lane, letter, name)) continue;
    } else if (letter.loopId === lane.record.id) {
      if (letter.type === "stop") lane.control.stop("Stopped on request.");
      else if (letter.type === "settings") lane.journal.emit(settingsEvent(lane.settings, letter.flags));
      else if (lane.record.provider.waiting) lane.journal.emit({ type: "try-now" });
    }
    remove();
  }
}

/** What was said to an earlier loop about a task holds for one on the same list. False if it must wait for such a loop. */
function takeIn({ journal, record: { id, job, talk } }: Lane, said: Said, name: string): boolean {
  if (talk.letters.has(name)) return true;
  const list = listAbout(said);
  const isOurs = said.loop === id || (list ? list === job.tasksFile : !said.loop);
  if (!isOurs && !said.loop) return false;
  if (isOurs) journal.emit(entryOf(said, name));
  else if (said.type === "note" || said.type === "task-added")
    journal.warn(`This was meant for an earlier loop, and no agent got it: ${oneLine(said.text)}`);
  return true;
}

/** What was left in the checkout for "the next loop", or about a task of its list, is for one that starts in a worktree too. */
export function fetchFromCheckout(lane: Lane): void {
  const checkout = lane.job.worktree?.checkout;
  if (!checkout || lane.record.firstStanding || runningIn(checkout)) return;
  for (const { letter, name, remove } of readInbox(checkout)) {
    if ("loopId" in letter) continue;
    const list = listAbout(letter);
    if ((list ? list === lane.job.tasksFile : !letter.loop) && takeIn(lane, letter, name)) remove();
  }
}

/** Stops the loop if going on would throw away something that the user typed. */
export function mustYield(lane: Lane): boolean {
  const reason = lane.agent.takenOver?.();
  if (reason) lane.control.stop(reason);
  return Boolean(reason);
}

/** A stop that the loop did not live to read must not end its resume. */
export function dropUnreadStops(project: string): void {
  for (const { letter, remove } of readInbox(project)) if (letter.type === "stop") remove();
}

/**
 * Rests while `goesOn` or an undo is moving files, or until the loop is told to end.
 * It polls, since file watchers miss events on network disks.
 */
async function restWhile(lane: Lane, goesOn: () => boolean): Promise<void> {
  while ((goesOn() || filesAreMoving(lane.tree.workspace.place)) && !lane.control.requestedEnding) {
    await lane.control.rest(LOOK_EVERY_MS);
    readSteering(lane);
  }
}

/** Meanwhile the user may chat, edit and undo. False when the loop was told to end instead of going on. */
export async function waitOutPause(lane: Lane): Promise<boolean> {
  const { journal } = lane;
  const chat = lane.agent.allowChat?.();
  const witness = join(journal.home, RECORDS.private, "paused");
  writeWhole(witness, "");
  journal.emit({ type: "pause" });
  lane.enter({ kind: "paused" });
  for (;;) {
    await restWhile(lane, () => isPaused(journal.home) || Boolean(chat?.isBusy()));
    // A clean-up takes a moment to get from one file to the other.
    await lane.control.rest(CLEAN_UP_MS);
    if (existsSync(witness) || lane.control.requestedEnding) break;
    writeWhole(witness, "");
    setPaused(journal.home, true);
    journal.warn(`${RECORDS.pause} was removed with all the loop's files, as git clean does, so the pause goes on.`);
  }
  rmSync(witness, { force: true });
  readSteering(lane);
  chat?.end();
  journal.reread();
  if (lane.control.requestedEnding) return false;
  journal.emit({ type: "unpause" });
  return true;
}
