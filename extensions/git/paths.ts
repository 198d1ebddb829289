import { type Stats, readdirSync } from "node:fs";
import { join } from "node:path";
import { UNVERSIONED } from "../core/project/own-paths.ts";
import { decodeName, encodeName, lstatIfThere } from "../system/file-names.ts";
import { filesBelow } from "../system/walk.ts";
import { holdsNoWork } from "../text/file-kinds.ts";

const MAX_WALKED = 20_000;

/** Git's `-z` form: each item ends with a NUL. */
export function splitList(bytes: Buffer): string[] {
  return decodeName(bytes).split("\0").slice(0, -1);
}

export function joinList(items: readonly string[]): Buffer {
  return encodeName(items.map((item) => `${item}\0`).join(""));
}

/** The files in `folder` at these names, or below them. */
export function filesAt(folder: string, names: readonly string[]): string[] {
  return names.flatMap((name) => {
    const stats = lstatIfThere(join(folder, name));
    if (!stats?.isDirectory()) return stats ? [name] : [];
    const children = readdirSync(join(folder, name)).sort();
    return filesAt(
      folder,
      children.map((child) => `${name}/${child}`),
    );
  });
}

/** A file this young can change again and keep its date: FAT counts in steps of two seconds. */
export const SETTLING_MS = 2000;

/** Differs whenever the file was written or replaced. */
export function stamp(stats: Stats | undefined): string {
  return stats ? `${stats.ino} ${stats.size} ${stats.mode} ${stats.mtimeMs} ${stats.ctimeMs}` : "";
}

/** "a/b/c" gives "a" and "a/b". */
export function parentsOf(path: string): string[] {
  const parents: string[] = [];
  for (let at = path.indexOf("/"); at !== -1; at = path.indexOf("/", at + 1)) parents.push(path.slice(0, at));
  return parents;
}

/** Whether `listed` names the path, or a folder above it. Folders are listed with a last slash, as git does. */
export function covers(listed: ReadonlySet<string>, path: string): boolean {
  return listed.has(path) || parentsOf(path).some((parent) => listed.has(`${parent}/`));
}

export const isEnvFile = (path: string) => /(?:^|\/)\.env[^/]*$/.test(path);

export function isInsideTree(path: string): boolean {
  const parts = path.split(process.platform === "win32" ? /[\\/]/ : "/");
  return parts.every((part) => part !== "" && part !== "." && part !== ".." && part !== ".git");
}

const RECORD = new RegExp(`(?:^|/)(?:${UNVERSIONED.join("|").replaceAll(".", "\\.")})(?:/|$)`);

/** Of any project in the tree. */
export function isLoopsOwn(path: string): boolean {
  return RECORD.test(path);
}

export const RECORD_IGNORE_RULES = UNVERSIONED.map((record) => `**/${record}`);

/** `filesBelow`, for what may be work. `repositories` are the folders below `start` that hold a `.git`. */
export function workBelow(root: string, start: string, limit = MAX_WALKED) {
  const { files, skipped } = filesBelow(root, start, ({ name, path }) => holdsNoWork(name) || isLoopsOwn(path), limit);
  const isListed = (path: string) => !isLoopsOwn(path) && !/(?:^|\/)\.git\/?$/.test(path);
  const repositories = [...files, ...skipped]
    .flatMap((path) => /^(.+)\/\.git\/?$/s.exec(path)?.[1] ?? [])
    .filter((folder) => `${folder}/` !== start);
  return { files: files.filter(isListed), skipped: skipped.filter(isListed), repositories };
}
