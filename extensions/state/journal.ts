import { appendFileSync, closeSync, fstatSync, ftruncateSync, openSync, readSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { Refusal } from "../core/input/refusal.ts";
import { applyEntry } from "../core/journal/apply.ts";
import type { JournalEntry, LoopEvent } from "../core/journal/events.ts";
import { type LoopRecord, isUnfinished, startRecord } from "../core/journal/record.ts";
import { writing } from "../system/errors.ts";
import { readBytes } from "../system/files.ts";
import { makeFolder } from "../system/folders.ts";
import { withWaitingLetters } from "./inbox.ts";
import { LiveCopy, reconcile, reconciledIds } from "./journal-copy.ts";
import { idsIn, journalFolders, journalIn } from "./journal-folders.ts";
import { NEWLINE, entriesIn, startsWith, wholeLength } from "./journal-lines.ts";

function fileOf(project: string, id: string): string {
  const { records, copies } = journalFolders(project);
  return copies ? reconcile({ records, copies }, id) : journalIn(records, id);
}

/** Oldest first. */
export function loopIds(project: string): string[] {
  const { records, copies } = journalFolders(project);
  return (copies ? reconciledIds({ records, copies }) : idsIn(records)).sort();
}

/** The UTC time, as in 20261225-071442-123. It sorts last even if the clock was set back. */
export function newLoopId(project: string, now: Date): string {
  const id = now.toISOString().replace(/[-:Z]/g, "").replace(/[T.]/g, "-");
  const last = loopIds(project).at(-1);
  if (!last || id > last) return id;
  return `${last.slice(0, id.length)}-${String(Number(last.slice(id.length + 1)) + 1).padStart(4, "0")}`;
}

export function lastWritten(project: string, id: string): Date {
  return statSync(fileOf(project, id)).mtime;
}

/** Undefined when not even its first line was written whole. Throws a Refusal for a damaged or newer journal. */
export function readLoop(project: string, id: string): LoopRecord | undefined {
  const [start, ...rest] = readEntries(project, id);
  if (start?.type !== "start") return undefined;
  const record = startRecord({ ...start, id });
  for (const entry of rest) applyEntry(record, entry);
  return record;
}

/** Every whole line of a known type, oldest first. Throws as `readLoop` does. */
export function readEntries(project: string, id: string): JournalEntry[] {
  return entriesIn(readBytes(fileOf(project, id), Infinity) ?? Buffer.alloc(0), id);
}

export function readLastLoop(
  project: string,
  fits: (record: LoopRecord) => boolean = () => true,
): LoopRecord | undefined {
  for (const id of loopIds(project).reverse()) {
    const record = readLoop(project, id);
    if (record && fits(record)) return record;
  }
  return undefined;
}

/** The last that ran in this very folder. Those of worktrees that are gone are only kept here. */
export const lastOwnLoop = (project: string) => readLastLoop(project, ({ branch }) => !branch.end);

/** The last loop, unless it has nothing left to do. */
export function unfinishedLoop(project: string): LoopRecord | undefined {
  const record = lastOwnLoop(project);
  return record && hasWorkLeft(project, record) ? record : undefined;
}

const hasWorkLeft = (project: string, record: LoopRecord) =>
  isUnfinished({ ...record, talk: withWaitingLetters(project, record.talk) });

/** The loop that a note or a new task is for. A finished one is, until another has come after it or it has led to one. */
export function loopToChange(project: string): LoopRecord | undefined {
  const record = lastOwnLoop(project);
  const isLatest = record?.mode !== "plan" && record?.id === loopIds(project).at(-1);
  return record && (isLatest || hasWorkLeft(project, record)) ? record : undefined;
}

export const nothingToResume = ({ ending }: LoopRecord) =>
  new Refusal(`The last loop is ${ending?.outcome}, so there is nothing to resume.`);

/** As `unfinishedLoop`, but a Refusal says why there is none. Whether a task loop has work left, only its list can tell. */
export function resumable(project: string): LoopRecord {
  const record = lastOwnLoop(project);
  if (!record) throw new Refusal("There is no loop to resume.");
  if (hasWorkLeft(project, record) || (record.mode === "tasks" && loopToChange(project))) return record;
  throw nothingToResume(record);
}

/** Half a line must not end up in the middle once the disk has room again. Gives the size before. */
function appendWhole(descriptor: number, data: string | Buffer): number {
  const { size } = fstatSync(descriptor);
  try {
    appendFileSync(descriptor, data);
    return size;
  } catch (error) {
    if (fstatSync(descriptor).size > size) ftruncateSync(descriptor, size);
    throw error;
  }
}

/** Appends to one loop's journal. Every method but `close` throws when the disk refuses. */
export class JournalWriter {
  private readonly path: string;
  private readonly copy?: LiveCopy;
  private descriptor: number;

  constructor(project: string, id: string) {
    const { records, copies } = journalFolders(project, { toWrite: true });
    this.path = journalIn(records, id);
    if (copies) this.copy = new LiveCopy({ records, copies }, id);
    try {
      this.descriptor = this.open();
      this.endLastLine();
    } catch (error) {
      this.copy?.close();
      throw error;
    }
  }

  append(event: LoopEvent): JournalEntry {
    const entry = { at: new Date().toISOString(), ...event };
    writing(this.path, () => {
      if (!this.isInPlace()) this.bringBack();
      const line = `${JSON.stringify(entry)}\n`;
      const sizeBefore = appendWhole(this.descriptor, line);
      this.copy?.append(line, sizeBefore);
    });
    return entry;
  }

  close(): void {
    closeSync(this.descriptor);
    this.copy?.close();
  }

  private open(): number {
    makeFolder(dirname(this.path));
    return openSync(this.path, "a+");
  }

  private content(): Buffer {
    const bytes = Buffer.alloc(fstatSync(this.descriptor).size);
    readSync(this.descriptor, bytes, 0, bytes.length, 0);
    return bytes;
  }

  private endLastLine(): void {
    const bytes = this.content();
    const whole = wholeLength(bytes);
    if (whole < bytes.length) ftruncateSync(this.descriptor, whole);
    else if (whole > 0 && bytes.at(-1) !== NEWLINE) appendFileSync(this.descriptor, "\n");
  }

  private isInPlace(): boolean {
    const open = fstatSync(this.descriptor);
    return open.nlink > 0 && open.ino === statSync(this.path, { throwIfNoEntry: false })?.ino;
  }

  /** A script has deleted the journal, moved it or put an older copy there, but the open descriptor still reads it. */
  private bringBack(): void {
    const ours = this.content();
    const replacement = this.open();
    closeSync(this.descriptor);
    this.descriptor = replacement;
    const found = this.content();
    if (startsWith(ours, found)) appendWhole(replacement, ours.subarray(found.length));
    else this.endLastLine();
  }
}
