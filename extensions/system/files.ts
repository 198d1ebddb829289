import { randomUUID } from "node:crypto";
import {
  appendFileSync,
  chmodSync,
  chownSync,
  closeSync,
  existsSync,
  openSync,
  readFileSync,
  readSync,
  readdirSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { NOTHING_THERE, orUndefined, tolerating, writing } from "./errors.ts";
import { makeFolder } from "./folders.ts";
import { closedBehind, demandOpen } from "./sandbox/closed.ts";
import { decodeText } from "./text-file.ts";

/** Far above any real prompt, plan or config. */
export const MAX_FILE_BYTES = 10 * 1024 * 1024;
/** Only root may give a file away, and some file systems have neither owners nor modes. */
const NO_PERMISSIONS = ["EPERM", "EINVAL", "ENOSYS", "ENOTSUP"];

/** Undefined when nothing is at `path`. Throws, naming the file, when it is too big or no ordinary file. */
export function readBytes(path: string, maxBytes = MAX_FILE_BYTES): Buffer | undefined {
  // As inside the sandbox, such a link leads nowhere.
  if (closedBehind(path, "read")) return undefined;
  return tolerating(NOTHING_THERE, () => {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return undefined;
    if (!stats.isFile()) throw new Error(`${path} is not a file.`);
    if (stats.size > maxBytes)
      throw new Error(`${path} is over the limit of ${Math.round(maxBytes / 1024 / 1024)} MB.`);
    return readFileSync(path);
  });
}

/** Sorted names; none when there is no such folder. */
export function listFolder(path: string): string[] {
  // An error costs far more than a look, and a missing inbox is listed between any two iterations.
  const list = () => statSync(path, { throwIfNoEntry: false }) && readdirSync(path).sort();
  return tolerating(NOTHING_THERE, list) ?? [];
}

/** Sorted whole paths; none when the folder cannot be read, whatever the cause. */
export const pathsInside = (folder: string) =>
  (orUndefined(() => listFolder(folder)) ?? []).map((name) => join(folder, name));

/** The same with the kind of each, and unsorted. */
export const entriesInside = (folder: string) => orUndefined(() => readdirSync(folder, { withFileTypes: true })) ?? [];

/** `readBytes`, decoded from whatever encoding the file was saved in. */
export function readText(path: string): string | undefined {
  const bytes = readBytes(path);
  return bytes && decodeText(bytes).text;
}

export function readPart(file: string, position: number, length: number): Buffer {
  demandOpen(file, "read");
  const descriptor = openSync(file, "r");
  try {
    const bytes = Buffer.alloc(length);
    return bytes.subarray(0, readSync(descriptor, bytes, 0, length, position));
  } finally {
    closeSync(descriptor);
  }
}

/** A reader sees the old content or the new, never a part. Keeps symlinks and modes, and creates the folder. */
export function writeWhole(path: string, content: string | Uint8Array): void {
  demandOpen(path, "write");
  makeFolder(dirname(path));
  const target = existsSync(path) ? realpathSync(path) : path;
  const replaced = statSync(target, { throwIfNoEntry: false });
  const write = (draft: string) => {
    // Not write-file-atomic 7: it takes a short write for success, and so cuts the file off when the disk fills up.
    writeFileSync(draft, content, { flag: "wx", flush: true, mode: replaced?.mode });
    if (!replaced) return;
    tolerating(NO_PERMISSIONS, () => chownSync(draft, replaced.uid, replaced.gid));
    tolerating(NO_PERMISSIONS, () => chmodSync(draft, replaced.mode));
  };
  writing(path, () => replaceFile(target, write));
}

export function appendTo(path: string, content: string | Uint8Array): void {
  demandOpen(path, "write");
  appendFileSync(path, content);
}

/** Puts the draft that `write` makes in the place of `path`. Unlike `writeWhole`, it replaces a link that stands there. */
export function replaceFile(path: string, write: (draft: string) => void): void {
  const draft = join(dirname(path), `.${randomUUID()}.tmp`);
  try {
    write(draft);
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}

/** False when something of that name is there already. */
export function createFile(path: string, content: string | Uint8Array): boolean {
  const create = () => (writeFileSync(path, content, { flag: "wx", flush: true }), true);
  return tolerating(["EEXIST"], create) ?? false;
}
