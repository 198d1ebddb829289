// Lists what is below a folder: by name alone, which is quick, or with sizes and dates. No link is followed.
import { type Dirent, type Stats, readdirSync, statSync } from "node:fs";
import { NOTHING_THERE, orUndefined, tolerating } from "./errors.ts";
import { decodeName, lstatIfThere, onDisk } from "./file-names.ts";

export interface Found {
  path: string;
  stats: Stats;
}

export const bytesOf = (files: readonly Found[]) => files.reduce((sum, { stats }) => sum + stats.size, 0);

interface FolderEntry {
  name: string;
  path: string;
  isFolder: boolean;
}

/** `folder` is "" for `root` itself, and may end with a slash. Throws when it cannot be read. */
export function entriesOf(root: string, folder: string): FolderEntry[] {
  const [at, above] = [onDisk(root, folder), folder.replace(/[^/]$/, "$&/")];
  let entries: Dirent[] = readdirSync(at, { withFileTypes: true });
  // Node puts this sign for bytes that are not UTF-8. Names as bytes are slower to get.
  if (entries.some(({ name }) => name.includes("\ufffd")))
    entries = readdirSync(at, { withFileTypes: true, encoding: "latin1" }).map((entry) =>
      Object.assign(entry, { name: decodeName(Buffer.from(entry.name, "latin1")) }),
    );
  return entries.map((entry) => ({ name: entry.name, path: above + entry.name, isFolder: entry.isDirectory() }));
}

/**
 * The files below `start` ("" or "a/b/"), nearest first, and the folders that were not entered, with a last slash: those
 * that `skips` names, that cannot be read, or whose entries would pass the limit.
 */
export function filesBelow(root: string, start: string, skips?: (folder: FolderEntry) => boolean, limit = Infinity) {
  const found = { files: [] as string[], skipped: [] as string[] };
  const queue = [start];
  let room = limit;
  for (const folder of queue) {
    const entries = room > 0 && tolerating([...NOTHING_THERE, "EACCES", "EPERM"], () => entriesOf(root, folder));
    if (!entries || (entries.length > room && folder !== start)) {
      found.skipped.push(folder);
      continue;
    }
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1)).slice(0, room)) {
      if (!entry.isFolder) found.files.push(entry.path);
      else (skips?.(entry) ? found.skipped : queue).push(`${entry.path}/`);
    }
    room -= entries.length;
  }
  return found;
}

interface Walk {
  /** What does not fit is left out, with all that is in it. */
  fits?(path: string): boolean;
  /** It gives up once past this. */
  maxBytes?: number;
  /** If `top` is a link, it stands for what it leads to. */
  followsTop?: boolean;
}

/** `top` and all that is in it. Each folder comes before its content. */
export function walk(root: string, top: string, { fits, maxBytes = Infinity, followsTop }: Walk = {}): Found[] {
  const found: Found[] = [];
  let bytes = 0;
  for (const ahead = [top]; ahead.length > 0 && bytes <= maxBytes;) {
    const path = ahead.pop()!;
    if (fits && !fits(path)) continue;
    const file = onDisk(root, path);
    // The user's tools go on working, so a file may be gone by now.
    const stats = orUndefined(() => (followsTop && path === top ? statSync(file) : lstatIfThere(file)));
    if (!stats) continue;
    found.push({ path, stats });
    bytes += stats.size;
    if (stats.isDirectory()) for (const entry of orUndefined(() => entriesOf(root, path)) ?? []) ahead.push(entry.path);
  }
  return found;
}
