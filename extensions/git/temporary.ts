import { randomUUID } from "node:crypto";
import { constants, copyFileSync, mkdirSync, renameSync, rmSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { lstatIfThere } from "../system/file-names.ts";
import { listFolder } from "../system/files.ts";
import { makeFolder } from "../system/folders.ts";
import { DAY_MS } from "../text/units.ts";

/** Lends a path that no other process uses, so nothing that a killed one left there, a lock least of all, is in the way. */
export async function withTemporary<T>(privateDir: string, use: (path: string) => Promise<T>): Promise<T> {
  makeFolder(join(privateDir, "tmp"));
  const path = join(privateDir, "tmp", randomUUID());
  try {
    return await use(path);
  } finally {
    rmSync(path, { recursive: true, force: true });
  }
}

/** `file` appears whole, as `write` has made its draft. */
export function putInPlace(privateDir: string, file: string, write: (draft: string) => void): Promise<void> {
  return withTemporary(privateDir, async (draft) => {
    write(draft);
    mkdirSync(dirname(file), { recursive: true });
    renameSync(draft, file);
  });
}

export function removeLeftovers(privateDir: string): void {
  removeOlder(join(privateDir, "tmp"), DAY_MS);
}

export function removeOlder(folder: string, ageMs: number, spared: ReadonlySet<string> = new Set()): void {
  for (const name of listFolder(folder)) {
    const stats = spared.has(name) ? undefined : lstatIfThere(join(folder, name));
    if (stats && Date.now() - stats.ctimeMs > ageMs) rmSync(join(folder, name), { recursive: true, force: true });
  }
}

/** Git re-reads each file that is no older than the index. A copy with a newer date would hide an edit made in that second. */
export function copyIndex(from: string, to: string): void {
  const stats = lstatIfThere(from);
  if (!stats) return;
  // Without EXCL the new file is truncated first, and ext4 then writes it out at once: 3 ms of each gap.
  copyFileSync(from, to, constants.COPYFILE_EXCL);
  dateIndex(to, stats.mtimeMs);
}

export function dateIndex(index: string, timeMs: number): void {
  const seconds = Math.floor(timeMs / 1000);
  utimesSync(index, seconds, seconds);
}
