import { type Stats, lstatSync, readdirSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, parse, sep } from "node:path";
import picomatch from "picomatch";
import { orUndefined } from "../system/errors.ts";
import { SEPARATOR, fileBehind } from "../system/given-path.ts";
import { isWindows } from "../system/process/programs.ts";

const MAX_MATCHES = 5000;

export const GLOB = /[*?[]|[+@!]\(/;

/** Undefined for whatever cannot be seen, be it missing, forbidden or an impossible name. */
export function entryAt(path: string): Stats | undefined {
  return orUndefined(() => lstatSync(path, { throwIfNoEntry: false }));
}

export function isFolder(path: string): boolean {
  return entryAt(realPath(path))?.isDirectory() ?? false;
}

/** Leaves `..` in place, since its meaning depends on the links before it. */
export function absolute(word: string, cwd: string): string {
  const path = isWindows ? word.replace(/^\/(?:mnt\/|cygdrive\/)?([a-z])(?:\/|$)/i, "$1:/") : word;
  return isAbsolute(path) ? path : `${cwd}${sep}${path}`;
}

/** Where the system would arrive. Unlike realpath, it takes paths that do not exist yet and links that dangle. */
export function realPath(path: string, { followLast = true } = {}): string {
  const name = followLast ? "" : path.split(SEPARATOR).at(-1)!;
  return join(asStored(fileBehind("", path.slice(0, path.length - name.length))), name);
}

/** With the letter case that the disk has, on systems that accept any. */
function asStored(path: string): string {
  if (process.platform === "linux" || dirname(path) === path) return path;
  return orUndefined(() => realpathSync.native(path)) ?? join(asStored(dirname(path)), basename(path));
}

/** The absolute paths that a word names. As in Bash, a pattern that matches nothing stands for itself. */
export function expandGlob(word: string, cwd: string): string[] {
  const path = absolute(word, cwd);
  if (!GLOB.test(word) || entryAt(path)) return [path];
  const { root } = parse(path);
  let found = [root];
  for (const segment of path.slice(root.length).split(SEPARATOR)) {
    found = found.flatMap((folder) =>
      namesIn(folder, segment).map((name) => (folder === root ? root + name : folder + sep + name)),
    );
    if (found.length > MAX_MATCHES) return [path];
  }
  found = found.filter(entryAt);
  return found.length > 0 ? found : [path];
}

function namesIn(folder: string, segment: string): string[] {
  if (!GLOB.test(segment) || entryAt(folder + sep + segment)) return [segment];
  const fits = picomatch(segment, { dot: true, nonegate: true, posix: true });
  const names = orUndefined(() => readdirSync(folder)) ?? [];
  return names.filter((name) => fits(name) && (segment.startsWith(".") || !name.startsWith(".")));
}
