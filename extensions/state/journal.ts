import {
  appendFileSync,
  closeSync,
  fstatSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  readFileSync,
  readSync,
  statSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { JOURNAL_VERSION, type JournalEntry, type LoopEvent } from "../core/events.ts";
import { type LoopRecord, applyEntry, startRecord } from "../core/record.ts";
import { RECORDS } from "../core/records.ts";
import { Refusal, messageOf } from "../core/refusal.ts";
import { listFolder } from "../system/folders.ts";

const NEWLINE = 0x0a;
const fileOf = (id: string) => `${RECORDS.journal}/${id}.jsonl`;

/** Oldest first. */
export function loopIds(project: string): string[] {
  return listFolder(join(project, RECORDS.journal)).flatMap((name) => /^(\d[\d-]*)\.jsonl$/.exec(name)?.[1] ?? []);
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
  return replay(project, id).record;
}

/** Every whole line, oldest first. Throws as `readLoop` does. */
export function readEntries(project: string, id: string): JournalEntry[] {
  return replay(project, id).entries;
}

function replay(project: string, id: string): { record?: LoopRecord; entries: JournalEntry[] } {
  // What follows the last newline is a line that a crash tore, or one being written now.
  const lines = readFileSync(join(project, fileOf(id)), "utf8")
    .split("\n")
    .slice(0, -1);
  const entries: JournalEntry[] = [];
  let record: LoopRecord | undefined;
  lines.forEach((line, index) => {
    if (line.trim() === "") return;
    try {
      const entry = JSON.parse(line.trim()) as JournalEntry;
      entries.push(entry);
      if (record) return applyEntry(record, entry);
      if (entry.type === "start" && entry.version === JOURNAL_VERSION)
        return void (record = startRecord({ ...entry, id }));
      if (!("version" in entry) || !(entry.version > JOURNAL_VERSION)) throw new Error("it should start the loop");
      throw new Refusal(
        `${fileOf(id)} has format version ${entry.version}, and this release reads ${JOURNAL_VERSION}. Upgrade pi-ralph-umpire.`,
      );
    } catch (error) {
      if (error instanceof Refusal) throw error;
      throw new Refusal(
        `${fileOf(id)}:${index + 1}: this line is damaged (${messageOf(error)}). Mend or remove it; a new loop can start regardless.`,
      );
    }
  });
  return { record, entries };
}

export function readLastLoop(project: string): LoopRecord | undefined {
  for (const id of loopIds(project).reverse()) {
    const record = readLoop(project, id);
    if (record) return record;
  }
  return undefined;
}

/** Appends to one loop's journal. Every method but `close` throws when the disk refuses. */
export class JournalWriter {
  private readonly path: string;
  private descriptor: number;

  constructor(project: string, id: string) {
    this.path = join(project, fileOf(id));
    this.descriptor = this.open();
    const bytes = this.content();
    const whole = bytes.lastIndexOf(NEWLINE) + 1;
    if (whole < bytes.length) ftruncateSync(this.descriptor, whole);
  }

  append(event: LoopEvent): JournalEntry {
    const entry = { at: new Date().toISOString(), ...event };
    const { nlink, size } = fstatSync(this.descriptor);
    if (nlink === 0) this.bringBack();
    try {
      appendFileSync(this.descriptor, `${JSON.stringify(entry)}\n`);
    } catch (error) {
      // Half a line must not end up in the middle once the disk has room again.
      ftruncateSync(this.descriptor, size);
      throw new Error(`Cannot write ${this.path}: ${messageOf(error)}`, { cause: error });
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

  /** A script has deleted the journal, but the open descriptor still reads it. */
  private bringBack(): void {
    const bytes = this.content();
    const replacement = this.open();
    this.close();
    this.descriptor = replacement;
    if (fstatSync(replacement).size === 0) appendFileSync(replacement, bytes);
  }
}
