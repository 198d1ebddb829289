import type { Iteration, JournalEntry } from "../../core/journal/events.ts";
import type { LoopRecord } from "../../core/journal/record.ts";
import type { Room } from "./markup.ts";

/** The start and the end of a log. `end` is empty when `start` is all of it. */
export interface LogText {
  /** Where it is now, relative to the project. */
  path: string;
  start: string;
  skippedBytes: number;
  end: string;
}

/** What the journal only points to. Nothing here throws: undefined means gone or unreadable. */
interface Sources {
  /** A unified diff. Past `maxBytes` it is cut, and ends with an ellipsis. */
  patch(iteration: Iteration, paths: string[], maxBytes: number): Promise<string | undefined>;
  log(path: string, startBytes: number, endBytes: number): LogText | undefined;
  /** A PNG. Past `maxBytes` there is only its path. */
  screenshot(path: string, maxBytes: number): { path: string; png?: Buffer } | undefined;
}

/** The loop that a report is about. */
export interface Subject {
  record: LoopRecord;
  entries: readonly JournalEntry[];
  sources: Sources;
  projectName: string;
  /** How the user types a subcommand: "ralph" or "/ralph". */
  prefix: string;
  running: boolean;
  /** No later loop has started, so subcommands mean this one without `--loop`. */
  isLast: boolean;
  /** Its snapshots can still be read. */
  canUndo: boolean;
  /** Whether a changed path is bookkeeping, such as progress.txt, rather than work. */
  isStateFile(path: string): boolean;
  now: Date;
}

/** A page while it is being made. */
export interface Draft extends Subject {
  room: Room;
}

/** A subcommand such as "diff 3", as the user must type it to reach this loop. */
export function commandFor({ prefix, isLast, record }: Subject, words: string): string {
  const flag = isLast ? "" : ` --loop ${record.id}`;
  // All that follows a note's flags is its text.
  return words.startsWith("note ") ? `${prefix} note${flag}${words.slice("note".length)}` : `${prefix} ${words}${flag}`;
}
