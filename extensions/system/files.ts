import { randomUUID } from "node:crypto";
import {
  type Stats,
  chmodSync,
  chownSync,
  existsSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { diskReason } from "./disk-errors.ts";
import { decodeText } from "./text-file.ts";

/** Far above any real prompt, plan or config. */
export const MAX_FILE_BYTES = 10 * 1024 * 1024;

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** Undefined when nothing is at `path`. Throws, naming the file, when it is too big or no ordinary file. */
export function readBytes(path: string, maxBytes = MAX_FILE_BYTES): Buffer | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return undefined;
    if (!stats.isFile()) throw new Error(`${path} is not a file.`);
    if (stats.size > maxBytes)
      throw new Error(`${path} is over the limit of ${Math.round(maxBytes / 1024 / 1024)} MB.`);
    return readFileSync(path);
  } catch (error) {
    if (errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

/** `readBytes`, decoded from whatever encoding the file was saved in. */
export function readText(path: string): string | undefined {
  const bytes = readBytes(path);
  return bytes && decodeText(bytes).text;
}

/** A reader sees the old content or the new, never a part. Keeps symlinks and modes, and creates the folder. */
export function writeWhole(path: string, content: string | Uint8Array): void {
  mkdirSync(dirname(path), { recursive: true });
  const target = existsSync(path) ? realpathSync(path) : path;
  const replaced = statSync(target, { throwIfNoEntry: false });
  const draft = join(dirname(target), `.${randomUUID()}.tmp`);
  try {
    // Not write-file-atomic 7: it takes a short write for success, and so cuts the file off when the disk fills up.
    writeFileSync(draft, content, { flag: "wx", flush: true, mode: replaced?.mode });
    if (replaced) copyPermissions(replaced, draft);
    renameSync(draft, target);
  } catch (error) {
    rmSync(draft, { force: true });
    throw new Error(`Cannot write ${path}: ${diskReason(error)}`, { cause: error });
  }
}

function copyPermissions({ uid, gid, mode }: Stats, path: string): void {
  for (const copy of [() => chownSync(path, uid, gid), () => chmodSync(path, mode)]) {
    try {
      copy();
    } catch (error) {
      // Only root may give a file away, and some file systems have neither owners nor modes.
      if (!["EPERM", "EINVAL", "ENOSYS", "ENOTSUP"].includes(errorCode(error) ?? "")) throw error;
    }
  }
}
