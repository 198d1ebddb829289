import { appendFileSync, closeSync, fstatSync, ftruncateSync, mkdirSync, openSync, readSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { Refusal, messageOf } from "../core/input/refusal.ts";
import { JOURNAL_VERSION, type JournalEntry, type LoopEvent } from "../core/journal/events.ts";
import { type LoopRecord, applyEntry, isUnfinished, startRecord } from "../core/journal/record.ts";
import { RECORDS } from "../core/project/own-paths.ts";
import { attempt, diskReason } from "../system/errors.ts";
import { listFolder, readBytes } from "../system/files.ts";
import { asEntry } from "./journal-entry.ts";

const NEWLINE = 0x0a;
const fileOf = (id: string) => `${RECORDS.journal}/${id}.jsonl`;

/** Oldest first. */
export function loopIds(project: string): string[] {
  const names = listFolder(join(project, RECORDS.journal));
  // Sorted again, since "1-2.jsonl" comes before "1.jsonl".
  return names.flatMap((name) => /^(\d[\d-]*)\.jsonl$/.exec(name)?.[1] ?? []).sort();
}

/** The UTC time, as in 20261225-071442-123. It sorts last even if the clock was set back. */
export function newLoopId(project: string, now: Date): string {
  const id = now.toISOString().replace(/[-:Z]/g, "").replace(/[T.]/g, "-");
  const last = loopIds(project).at(-1);
  if (!last || id > last) return id;
  return `${last.slice(0, id.length)}-${String(Number(last.slice(id.length + 1)) + 1).padStart(4, "0")}`;
}

export function lastWritten(project: string, id: string): Date {
  return statSync(join(project, fileOf(id))).mtime;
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
  const bytes = readBytes(join(project, fileOf(id)), Infinity) ?? Buffer.alloc(0);
  const lines = bytes.toString("utf8", 0, wholeLength(bytes)).split("\n");
  const entries: JournalEntry[] = [];
  for (const [index, line] of lines.entries()) {
    if (line.trim() === "") continue;
    try {
      // Trimming takes off a BOM too.
      const value: unknown = JSON.parse(line.trim());
      const isFirst = entries.length === 0;
      if (isFirst) refuseNewer(value, id);
      const entry = asEntry(value);
      if (isFirst !== (entry?.type === "start"))
        throw new Error(isFirst ? "it should start the loop" : "the loop has already started");
      if (entry) entries.push(entry);
    } catch (error) {
      if (error instanceof Refusal) throw error;
      throw new Refusal(
        `${fileOf(id)}:${index + 1}: this line is damaged (${messageOf(error)}). Mend or remove it; a new loop can start regardless.`,
      );
    }
  }
  return entries;
}

function refuseNewer(firstLine: unknown, id: string): void {
  const version = (firstLine as { version?: unknown } | null)?.version;
  if (typeof version !== "number" || version <= JOURNAL_VERSION) return;
  throw new Refusal(
    `${fileOf(id)} has format version ${version}, and this release reads ${JOURNAL_VERSION}. Upgrade pi-ralph-umpire.`,
  );
}

/** Leaves out a last line that a crash tore, or that is being written now. One that lacks only its newline is whole. */
function wholeLength(bytes: Buffer): number {
  const lastLine = bytes.lastIndexOf(NEWLINE) + 1;
  return attempt(() => JSON.parse(bytes.toString("utf8", lastLine).trim())) === undefined ? lastLine : bytes.length;
}

export function readLastLoop(project: string): LoopRecord | undefined {
  for (const id of loopIds(project).reverse()) {
    const record = readLoop(project, id);
    if (record) return record;
  }
  return undefined;
}

/** The last loop, unless it has nothing left to do. */
export function unfinishedLoop(project: string): LoopRecord | undefined {
  const record = readLastLoop(project);
  return record && isUnfinished(record) ? record : undefined;
}

/** As `unfinishedLoop`, but a Refusal says why there is none. */
export function resumable(project: string): LoopRecord {
  const record = readLastLoop(project);
  if (!record) throw new Refusal("There is no loop to resume.");
  if (!isUnfinished(record))
    throw new Refusal(`The last loop is ${record.ending?.outcome}, so there is nothing to resume.`);
  return record;
}

/** Half a line must not end up in the middle once the disk has room again. */
function appendWhole(descriptor: number, data: string | Buffer): void {
  const { size } = fstatSync(descriptor);
  try {
    appendFileSync(descriptor, data);
  } catch (error) {
    if (fstatSync(descriptor).size > size) ftruncateSync(descriptor, size);
    throw error;
  }
}

/** Appends to one loop's journal. Every method but `close` throws when the disk refuses. */
export class JournalWriter {
  private readonly path: string;
  private descriptor: number;

  constructor(project: string, id: string) {
    this.path = join(project, fileOf(id));
    this.descriptor = this.open();
    this.endLastLine();
  }

  append(event: LoopEvent): JournalEntry {
    const entry = { at: new Date().toISOString(), ...event };
    try {
      if (!this.isInPlace()) this.bringBack();
      appendWhole(this.descriptor, `${JSON.stringify(entry)}\n`);
    } catch (error) {
      throw new Error(`Cannot write ${this.path}: ${diskReason(error)}`, { cause: error });
    }
    return entry;
  }

  close(): void {
    closeSync(this.descriptor);
  }

  private open(): number {
    mkdirSync(dirname(this.path), { recursive: true });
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
    this.close();
    this.descriptor = replacement;
    const found = this.content();
    if (ours.subarray(0, found.length).equals(found)) appendWhole(replacement, ours.subarray(found.length));
    else this.endLastLine();
  }
}
