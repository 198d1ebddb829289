import type { JournalEntry } from "../../core/journal/events.ts";
import type { Step, TaskName } from "../../core/journal/iteration.ts";
import type { Task } from "../../core/project/task.ts";
import type { Account } from "../account.ts";
import type { Audience } from "../account/steps.ts";
import type { Room } from "./markup.ts";

/** The start and the end of a log. `end` is empty when `start` is all of it. */
export interface LogText {
  /** Where it is now, relative to the project. */
  path: string;
  start: string;
  skippedBytes: number;
  end: string;
}

/** Two snapshots, and what differs between them. */
export type Span = Omit<Step, "number">;

/** What the journal only points to. Nothing here throws: undefined means gone or unreadable. */
interface Sources {
  /** All that a task changed, or with none the whole loop. */
  span(task?: TaskName): Promise<Span | undefined>;
  /** A unified diff. Past `maxBytes` it is cut, and ends with an ellipsis. */
  patch(span: Span, paths: string[], maxBytes: number): Promise<string | undefined>;
  log(path: string, startBytes: number, endBytes: number): LogText | undefined;
  /** A PNG. Past `maxBytes` there is only its path. */
  screenshot(path: string, maxBytes: number): { path: string; png?: Buffer } | undefined;
}

/** The loop that a report is about. */
export interface Subject {
  account: Account;
  /** With a `loop` once a later one has started. */
  reader: Audience & { at: number };
  entries: readonly JournalEntry[];
  /** The task list as it is now. Empty where it cannot be read. */
  listed: readonly Task[];
  sources: Sources;
  projectName: string;
  /** Whether a changed path is bookkeeping, such as progress.txt, rather than work. */
  isStateFile(path: string): boolean;
}

/** A page while it is being made. */
export interface Draft extends Subject {
  room: Room;
}
