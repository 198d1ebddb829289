import { isUtf8 } from "node:buffer";
import { type Stats, lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { UNVERSIONED } from "../core/project/own-paths.ts";
import { errorCode } from "../system/errors.ts";

// A name that is not UTF-8 travels as a string too: each of its high bytes becomes a lone surrogate, which JSON keeps.
const ESCAPE_BASE = 0xdc00;
export const ESCAPED_BYTE = /([\udc80-\udcff])/u;

export function decodeName(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  // Each part is decoded by itself, so that a folder is spelt the same in every path that holds it.
  return bytes.toString("latin1").replace(/[^\0\t/]+/g, (part) => {
    const partBytes = Buffer.from(part, "latin1");
    if (isUtf8(partBytes)) return partBytes.toString();
    return part.replace(/[\x80-\xff]/g, (byte) => String.fromCharCode(ESCAPE_BASE + byte.charCodeAt(0)));
  });
}

export function encodeName(name: string): Buffer {
  const parts = name.split(ESCAPED_BYTE);
  return Buffer.concat(
    parts.map((part, at) => (at % 2 ? Buffer.of(part.charCodeAt(0) - ESCAPE_BASE) : Buffer.from(part))),
  );
}

/** Git's `-z` form: each item ends with a NUL. */
export function splitList(bytes: Buffer): string[] {
  return decodeName(bytes).split("\0").slice(0, -1);
}

export function joinList(items: readonly string[]): Buffer {
  return encodeName(items.map((item) => `${item}\0`).join(""));
}

/** What `node:fs` needs to reach `path` under `root`. */
export function onDisk(root: string, path: string): string | Buffer {
  return ESCAPED_BYTE.test(path) ? encodeName(`${root}/${path}`) : `${root}/${path}`;
}

export function lstatIfThere(file: string | Buffer): Stats | undefined {
  try {
    return lstatSync(file, { throwIfNoEntry: false });
  } catch (error) {
    if (errorCode(error) === "ENOTDIR" || errorCode(error) === "ELOOP") return undefined;
    throw error;
  }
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
