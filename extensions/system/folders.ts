// A folder that the user moves or removes under a running loop must not come back, holding a stray log.
import { existsSync, mkdirSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { lstatIfThere } from "./file-names.ts";

const anchors = new Set<{ folder: string }>();

/** Until the returned function is called, `makeFolder` does not make this folder again. */
export function anchor(folder: string): () => void {
  const entry = { folder };
  anchors.add(entry);
  return () => anchors.delete(entry);
}

/** With the folders above it. */
export function makeFolder(path: string): void {
  for (const { folder } of anchors)
    if (`${path}${sep}`.startsWith(`${folder}${sep}`) && !existsSync(folder))
      throw Object.assign(new Error(`${folder} was moved or removed.`), { code: "ENOENT" });
  mkdirSync(path, { recursive: true });
}

/** Makes `wanted`, or where that is taken `wanted-2` and so on. It is relative to `base`, and so is the result. */
export function makeNewFolder(base: string, wanted: string, mode?: number): string {
  for (let number = 1; ; number++) {
    const name = number === 1 ? wanted : `${wanted}-${number}`;
    if (!lstatIfThere(join(base, name)) && mkdirSync(join(base, name), { recursive: true, mode })) return name;
  }
}

/** Nearest first, up to the root of the disk. */
export const parentFolders = (path: string): string[] =>
  dirname(path) === path ? [] : [dirname(path), ...parentFolders(dirname(path))];

/** Whether it lies in a copy, or in the folders that stand for those above the checkout. */
export const isAmongCopies = (path: string) => /[\\/]pi-ralph-umpire[\\/]worktrees[\\/]/.test(path);
