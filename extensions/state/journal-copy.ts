// Keeps .ralph/journal/ in step with the journals in the git folder. A journal that only the former has is carried over:
// one of release 0.1.0, or of a loop that began outside git. Every other change to a copy is set aside.
import { createHash } from "node:crypto";
import { dirname, join } from "node:path";
import * as fs from "node:fs";
import { errorCode, orUndefined } from "../system/errors.ts";
import { listFolder, replaceFile } from "../system/files.ts";
import { makeFolder } from "../system/folders.ts";
import { acquireLock, lockHolder } from "../system/lock.ts";
import { type JournalFolders, idsIn, journalIn } from "./journal-folders.ts";
import { entriesIn, startsWith, wholeLines } from "./journal-lines.ts";

type Folders = Required<JournalFolders>;

const writersOf = ({ records }: Folders) => join(records, ".writers");
/** Exists while the last lines came from the copy. A loop that began before `git init` may still be adding to that. */
const carriedMark = ({ records }: Folders, id: string) => join(records, ".carried", id);

const isBeingWritten = (folders: Folders, id: string) => lockHolder(join(writersOf(folders), id)) !== undefined;
/** Then no loop from before `git init` can be running here, so whatever is new in a copy is an agent's. */
const hasWriter = (folders: Folders) => listFolder(writersOf(folders)).some((id) => isBeingWritten(folders, id));

/** Carries over or rebuilds each journal that only one folder has. Gives the ids of all. */
export function reconciledIds(folders: Folders): string[] {
  const [recorded, copied] = [new Set(idsIn(folders.records)), new Set(unlessDiskFails(() => idsIn(folders.copies)))];
  return [...new Set([...recorded, ...copied])].filter(
    (id) => (recorded.has(id) && copied.has(id)) || fs.existsSync(reconcile(folders, id)),
  );
}

/** Gives the file to read. A disk that takes no writes does not keep a journal from being read. */
export function reconcile(folders: Folders, id: string): string {
  const [record, copy] = [journalIn(folders.records, id), journalIn(folders.copies, id)];
  let toRead = record;
  unlessDiskFails(() => {
    const [recordStats, copyStats] = [statsOf(record), statsOf(copy)];
    if (!copyStats?.isFile()) return recordStats && replace(copy, record);
    if (recordStats?.size === copyStats.size && Math.abs(recordStats.mtimeMs - copyStats.mtimeMs) < 0.01) return;
    if (isBeingWritten(folders, id)) return;

    // The copy first: the record is written ahead of it, and must not seem to lag.
    const copied = wholeLines(fs.readFileSync(copy));
    const recorded = recordStats && wholeLines(fs.readFileSync(record));
    if (recorded?.equals(copied)) return;
    const goesOn = recorded && startsWith(copied, recorded) && fs.existsSync(carriedMark(folders, id));
    if (!hasWriter(folders) && (!recorded || goesOn || isRefused(recorded, id))) {
      if (recorded) setAside(folders, id, copied, recorded);
      toRead = copy;
      write(carriedMark(folders, id), "");
      replace(record, copy, copied);
      toRead = record;
    } else {
      setAside(folders, id, recorded, copied);
      if (recorded) replace(copy, record);
      else fs.rmSync(copy);
    }
  });
  return toRead;
}

/** The user is told to mend the copy of such a journal. */
function isRefused(recorded: Buffer, id: string): boolean {
  return orUndefined(() => entriesIn(recorded, id)) === undefined;
}

function setAside({ records }: Folders, id: string, kept: Buffer | undefined, replaced: Buffer): void {
  if (kept && startsWith(kept, replaced)) return;
  write(
    join(records, ".set-aside", `${id}.${createHash("sha1").update(replaced).digest("hex").slice(0, 8)}`),
    replaced,
  );
}

/** The copy of a journal that this process writes. No fault of a copy ends a loop: the next reader mends it. */
export class LiveCopy {
  private readonly record: string;
  private readonly copy: string;
  private readonly release?: () => void;
  /** The copy as this process left it. */
  private left?: fs.Stats;

  /** Throws when the journal is only in the copy and cannot be carried over. */
  constructor(
    private readonly folders: Folders,
    private readonly id: string,
  ) {
    [this.record, this.copy] = [journalIn(folders.records, id), journalIn(folders.copies, id)];
    this.reconcileOthers();
    if (reconcile(folders, id) === this.copy) replace(this.record, this.copy);
    fs.rmSync(carriedMark(folders, id), { force: true });
    // An undo in a pause finds it held by the loop.
    const lock = acquireLock(join(writersOf(folders), id), null);
    if ("release" in lock) this.release = () => lock.release();
  }

  /** `line` has been added to the record, which was `sizeBefore` long. */
  append(line: string, sizeBefore: number): void {
    unlessDiskFails(() => {
      if (this.left?.size === sizeBefore && this.isAsLeft()) fs.appendFileSync(this.copy, line);
      else this.rebuild();
      this.left = statsOf(this.copy);
    });
  }

  close(): void {
    unlessDiskFails(() => {
      if (!this.isAsLeft()) this.rebuild();
      dateLike(this.copy, fs.statSync(this.record));
    });
    unlessDiskFails(() => this.reconcileOthers());
    unlessDiskFails(() => this.release?.());
  }

  private isAsLeft(): boolean {
    const now = statsOf(this.copy);
    return now !== undefined && (["ino", "size", "ctimeMs"] as const).every((key) => now[key] === this.left?.[key]);
  }

  /** A copy that only lags is added to, so that `tail -f` keeps following it. */
  private rebuild(): void {
    const stats = statsOf(this.copy);
    const copied = stats?.isFile() && stats.nlink === 1 ? fs.readFileSync(this.copy) : undefined;
    const recorded = fs.readFileSync(this.record);
    if (copied && startsWith(recorded, copied)) return fs.appendFileSync(this.copy, recorded.subarray(copied.length));
    if (copied) setAside(this.folders, this.id, recorded, wholeLines(copied));
    replace(this.copy, this.record, recorded);
  }

  private reconcileOthers(): void {
    for (const id of reconciledIds(this.folders)) if (id !== this.id) reconcile(this.folders, id);
  }
}

const statsOf = (file: string) => fs.lstatSync(file, { throwIfNoEntry: false });

/** The date says when the loop last ran, and with the size, that two files need not be compared. */
function dateLike(file: string, { atimeMs, mtimeMs }: fs.Stats): void {
  fs.utimesSync(file, atimeMs / 1000, mtimeMs / 1000);
}

function replace(file: string, source: string, content?: Buffer): void {
  const stats = fs.statSync(source);
  write(file, content ?? fs.readFileSync(source), stats);
}

/** Not `writeWhole`, which would follow a link that stands in the file's place. */
function write(file: string, content: string | Buffer, like?: fs.Stats): void {
  makeFolder(dirname(file));
  replaceFile(file, (draft) => {
    fs.writeFileSync(draft, content, { flag: "wx", mode: like && like.mode | 0o600 });
    if (like) dateLike(draft, like);
  });
}

function unlessDiskFails<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (errorCode(error)) return undefined;
    throw error;
  }
}
