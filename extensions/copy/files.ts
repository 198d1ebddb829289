// Copies and deletes files in bulk. Nothing is written or deleted through a link.
import * as fs from "node:fs";
import { copyFile } from "node:fs/promises";
import { setImmediate as letOthersRun } from "node:timers/promises";
import { NOTHING_THERE, errorCode, orUndefined, tolerating } from "../system/errors.ts";
import { lstatIfThere, onDisk } from "../system/file-names.ts";
import { isWindows } from "../system/process/programs.ts";
import { type Found, entriesOf } from "../system/walk.ts";
import { linkInCopy, redirectFiles } from "./redirect/copied.ts";

/** Without EXCL the new file is truncated first, and ext4 then writes it out at once, which takes twice as long. */
const NEW_FILE = fs.constants.COPYFILE_FICLONE | fs.constants.COPYFILE_EXCL;
/** Below this size, handing a file to another thread costs more than copying it. */
const SMALL_BYTES = 1_000_000;
const FILES_PER_TURN = 500;
const OWNERS_RIGHTS = 0o700;

interface Copying {
  /** Whatever names `from` is made to name `to`. */
  redirects?: boolean;
  /** But not in these files. */
  asTheyAre?: readonly string[];
  /** In place of each file's own. */
  date?: Date;
  /** Otherwise a file that is there already stays. */
  replaces?: boolean;
}

interface NotCopied {
  unreadable: string[];
  /** Links and files in `to` that stand where a folder is needed. */
  inTheWay: string[];
}

/** `to` must exist. Not `fs.cp`, which is slower and follows links in `to`. */
export async function copyInto(from: string, to: string, files: readonly Found[], how: Copying = {}) {
  const result: NotCopied = { unreadable: [], inTheWay: [] };
  const folders = new Map([["", true]]);
  const makeFolder = (path: string, mode = 0o777): boolean => {
    if (!folders.has(path)) {
      const isReached = makeFolder(parentOf(path));
      const isFolder = isReached && ensureFolder(onDisk(to, path), mode);
      if (isReached && !isFolder) result.inTheWay.push(path);
      folders.set(path, isFolder);
    }
    return folders.get(path)!;
  };
  const copied: Found[] = [];
  for (const [at, file] of files.entries()) {
    const { path, stats } = file;
    if (at % FILES_PER_TURN === 0) await letOthersRun();
    try {
      if (stats.isDirectory()) makeFolder(path, stats.mode | OWNERS_RIGHTS);
      else if (makeFolder(parentOf(path))) {
        await copyOne(from, to, file, how);
        if (!how.asTheyAre?.includes(path)) copied.push(file);
      }
    } catch (error) {
      if (errorCode(error) === "EACCES") result.unreadable.push(path);
      // The file has gone meanwhile, or its copy is there.
      else if (errorCode(error) !== "ENOENT" && errorCode(error) !== "EEXIST") throw error;
    }
  }
  if (how.redirects) redirectFiles(to, copied, [{ from, to }]);
  return result;
}

/** Whether a file and its copy still agree. A copy keeps its original's date, to about a millisecond. */
export function looksAlike(one: fs.Stats, other: fs.Stats): boolean {
  return one.size === other.size && (!one.isFile() || Math.abs(one.mtimeMs - other.mtimeMs) <= 2);
}

const parentOf = (path: string) => path.slice(0, Math.max(0, path.lastIndexOf("/")));

function ensureFolder(folder: string | Buffer, mode: number): boolean {
  const there = lstatIfThere(folder);
  if (!there) fs.mkdirSync(folder, mode & 0o777);
  return there?.isDirectory() ?? true;
}

async function copyOne(from: string, to: string, { path, stats }: Found, how: Copying): Promise<void> {
  const [source, copy] = [onDisk(from, path), onDisk(to, path)];
  if (!stats.isFile() && !stats.isSymbolicLink()) return;
  // What is there may be a link, or one of several names of a file, as pnpm makes them.
  if (how.replaces && lstatIfThere(copy)) fs.unlinkSync(copy);
  if (stats.isSymbolicLink()) {
    const target = fs.readlinkSync(source, "buffer");
    // Windows has two kinds of link, and Node would guess from a target that may not have been copied yet.
    const kind = isWindows && orUndefined(() => fs.statSync(source))?.isDirectory() ? "dir" : "file";
    return fs.symlinkSync(how.redirects ? linkInCopy(from, to, path, target.toString()) : target, copy, kind);
  }
  if (stats.size < SMALL_BYTES) fs.copyFileSync(source, copy, NEW_FILE);
  else await copyFile(source, copy, NEW_FILE);
  fs.utimesSync(copy, how.date ?? stats.atimeMs / 1000, how.date ?? stats.mtimeMs / 1000);
}

/** Not `fs.rm`, which takes twice as long, and stops at a read-only folder such as those of Go's module cache. */
export function deleteAll(root: string, path: string): void {
  const stats = lstatIfThere(onDisk(root, path));
  if (stats?.isDirectory()) deleteFolder(root, path);
  else if (stats) fs.unlinkSync(onDisk(root, path));
}

function deleteFolder(root: string, folder: string, triesLeft = 3): void {
  try {
    for (const { path, isFolder } of entriesOf(root, folder)) {
      if (isFolder) deleteFolder(root, path);
      else fs.unlinkSync(onDisk(root, path));
    }
    fs.rmdirSync(onDisk(root, folder));
  } catch (error) {
    if (!lstatIfThere(onDisk(root, folder))) return;
    // An error from further down has had its tries.
    if (triesLeft === 0 || !errorCode(error)) throw new Error((error as Error).message, { cause: error });
    tolerating([...NOTHING_THERE, "EPERM"], () => fs.chmodSync(onDisk(root, folder), OWNERS_RIGHTS));
    deleteFolder(root, folder, triesLeft - 1);
  }
}
