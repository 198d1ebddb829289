import { Refusal } from "../core/input/refusal.ts";
import { AGENT_FILES } from "../core/project/qa.ts";
import type { Task } from "../core/project/task.ts";
import type { Edit } from "../text/edits.ts";
import { type Span, lineNumber } from "../text/lines.ts";

export const AGENT_LIST = AGENT_FILES.tasks;
export const SCOREBOARD = AGENT_FILES.scoreboard;

export type MarkedState = "open" | "done" | "failed";

export interface MarkDetails {
  now: Date;
  reason?: string;
  /** Those of the task as it was handed over. Reopening it unticks these, and leaves earlier ticks. */
  openSteps?: string[];
}

/** A task with what is known of its place in the file. */
export interface TaskEntry {
  task: Task;
  /** The heading above it; empty in JSON. */
  section: string;
  /** Something says that it is done, even if its state does not: one of two state fields, or a "Completed" heading. */
  looksDone: boolean;
  /** How many of its boxes are ticked, where a task can have several. */
  ticks?: number;
}

/** Which parts of a task to put back. Its terms are its id, verification, required fields, tags and dependencies. */
export interface Repair {
  state: boolean;
  terms: boolean;
}

export interface NewTask {
  title: string;
  details: string;
  /** By default the next. */
  id?: Task["id"];
}

/** One version of a list, in any format. Methods change nothing: they return edits for `withEdits`. */
export interface TaskDocument<E extends TaskEntry = TaskEntry> {
  entries: E[];
  warnings: string[];
  goal?: string;
  /** The tag of Task Master's that these tasks are under. */
  tag?: string;
  /** The name of this list within its file. */
  part?: string;
  /** The file's other lists, by name. `read` throws as a parser does. */
  otherParts?: Map<string, { source: string; read(): TaskDocument }>;
  /** Open boxes that are part of no task. */
  unread?: { line: number; words: string }[];
  /** Nothing is in it but what a template came with. */
  untouched: boolean;
  /** Bullets with no box under a "Completed" heading, each with the edit that makes it a ticked task. */
  doneNotes: { text: string; tick: Edit }[];
  /** `stored` is false when the dialect cannot say this state; the edits then leave the task open. */
  mark(entry: E, state: MarkedState, details: MarkDetails): { edits: Edit[]; stored: boolean };
  /** `old` is the same task in an earlier version of the file. */
  restore(entry: E, old: E, repair: Repair): Edit[];
  /** Brings back a task of an earlier version, beside its nearest neighbours that are still here. */
  reinsert(old: E, previous: E | undefined, next: E | undefined): Edit[];
  /** Adds a task of another version under its own headings, and brings those that are missing here. */
  underItsHeadings?(old: E): Edit[] | undefined;
  /** Ways to add an open task at the end, the most fitting first. Only reading the result shows whether one works. */
  additions(task: NewTask): Edit[];
  /** Takes a task out of the text. */
  drop?(entry: E): Edit;
}

/** What a task is known by: its id, or else its title. */
export function identity(task: Pick<Task, "id" | "title">): string {
  return task.id === null ? task.title : String(task.id);
}

/** Returns a function that gives each task of one list its key: its identity, numbered when that is taken. */
export function keyMaker(prefix = ""): (task: Pick<Task, "id" | "title">) => string {
  const taken = new Set<string>();
  const repeats = new Map<string, number>();
  return (task) => {
    const name = prefix + identity(task);
    let key = name;
    while (taken.has(key)) {
      repeats.set(name, (repeats.get(name) ?? 1) + 1);
      key = `${name} #${repeats.get(name)}`;
    }
    taken.add(key);
    return key;
  };
}

/** The id after the highest of those that are written like the last: `US-009` is followed by `US-010`. */
export function nextId(ids: readonly Task["id"][]): Task["id"] {
  const given = ids.filter((id) => id !== null);
  if (given.length === 0) return null;
  if (given.every((id) => typeof id === "number")) return Math.floor(given.reduce((a, b) => Math.max(a, b))) + 1;
  const parts = given
    .map((id) => /^(?<stem>\D*|.*[-_. ])(?<digits>\d{1,9})[a-z]?$/.exec(String(id))?.groups)
    .filter((part) => part !== undefined);
  const { stem = "T", digits = "" } = parts.at(-1) ?? {};
  const highest = parts.reduce((most, part) => (part.stem === stem ? Math.max(most, Number(part.digits)) : most), 0);
  return stem + String(highest + 1).padStart(digits.length, "0");
}

/** A fault at this offset of a list's text. */
export function refusalAt(file: string, text: string, offset: number, cause: string): Refusal {
  return new Refusal(`${file}:${lineNumber(text, offset)}: ${cause}`);
}

/** A list in the middle of a merge holds both sides' tasks. Markers in the `quoted` spans are only examples. */
export function refuseConflictMarkers(text: string, file: string, quoted: Span[] = []): void {
  let next = 0;
  for (const { index } of text.matchAll(/^(?:<{7}|>{7}|\|{7})(?: |$)/gm)) {
    while ((quoted[next]?.end ?? Infinity) <= index) next++;
    if ((quoted[next]?.start ?? Infinity) > index)
      throw refusalAt(file, text, index, "a merge conflict begins here. Resolve it first.");
  }
}
