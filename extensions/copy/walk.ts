// Lists files with what a copy must know of them. No link is followed.
import { type Dirent, type Stats, readdirSync, statSync } from "node:fs";
import { decodeName, lstatIfThere, onDisk } from "../git/paths.ts";
import { attempt } from "../system/errors.ts";

export interface Found {
  path: string;
  stats: Stats;
}

export const bytesOf = (files: readonly Found[]) => files.reduce((sum, { stats }) => sum + stats.size, 0);

/** `folder` is "" for `root` itself. */
export function entriesOf(root: string, folder: string): { path: string; isFolder: boolean }[] {
  const at = onDisk(root, folder);
  let entries: Dirent[] = readdirSync(at, { withFileTypes: true });
  // Node puts this sign for bytes that are not UTF-8. Names as bytes are slower to get.
  if (entries.some(({ name }) => name.includes("\ufffd")))
    entries = readdirSync(at, { withFileTypes: true, encoding: "latin1" }).map((entry) =>
      Object.assign(entry, { name: decodeName(Buffer.from(entry.name, "latin1")) }),
    );
  return entries.map((entry) => ({
    path: folder ? `${folder}/${entry.name}` : entry.name,
    isFolder: entry.isDirectory(),
  }));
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
    const stats = attempt(() => (followsTop && path === top ? statSync(file) : lstatIfThere(file)));
    if (!stats) continue;
    found.push({ path, stats });
    bytes += stats.size;
    if (stats.isDirectory()) for (const entry of attempt(() => entriesOf(root, path)) ?? []) ahead.push(entry.path);
  }
  return found;
}
