// The ignored files and links that a copy is given. They never go back, so they name the copy for good.
import { isUtf8 } from "node:buffer";
import { chmodSync, closeSync, openSync, readFileSync, readSync, unlinkSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, isAbsolute, join, posix, relative, resolve } from "node:path";
import { NOTHING_THERE, tolerating } from "../../system/errors.ts";
import { onDisk } from "../../system/file-names.ts";
import { fileBehind, isWithin } from "../../system/given-path.ts";
import type { Found } from "../../system/walk.ts";
import { inFolderOfKind } from "../../text/file-kinds.ts";
import { type Relocation, Spellings } from "./spellings.ts";

/** Room for the `build.ninja` of a large project. */
const MAX_TEXT_BYTES = 50_000_000;
const isInPackageFolder = inFolderOfKind("history", "packages", "pythonPackages", "store");
const isInstalled = (path: string) => isInPackageFolder(path) || /(?:^|\/)gems\//.test(path);
/** Packages are the same wherever they are installed, but for launchers, editable installs and what tools generate. */
const NAMES_ITS_PLACE = [
  /(?:^|\/)(?:\.bin|node_modules\/\.(?!pnpm\/|store\/|cache\/|bun\/|deno\/))/,
  /\.(?:pth|egg-link)$|\/direct_url\.json$|-packages\/[^/]*editable[^/]*\.py$|\.pnpm\/lock\.yaml$/,
];
const BUILD_RULES = /(?:^|\/)(?:Makefile|build\.ninja)$/;
const OBJECT = /\.(?:o|obj|lo)$/;
const LONG_AGO = new Date("1980-01-02");
const firstBytes = Buffer.allocUnsafe(8192);

export const mayNameItsPlace = (path: string) => !isInstalled(path) || NAMES_ITS_PLACE.some((kind) => kind.test(path));

/** Undefined for a file that is no text, or cannot be read. */
export function plainTextOf(file: string | Buffer, size: number): string | undefined {
  if (size === 0 || size > MAX_TEXT_BYTES) return undefined;
  const descriptor = tolerating([...NOTHING_THERE, "EACCES"], () => openSync(file, "r"));
  if (descriptor === undefined) return undefined;
  try {
    const first = firstBytes.subarray(0, readSync(descriptor, firstBytes, 0, firstBytes.length, 0));
    if (first.includes(0)) return undefined;
    const bytes = first.length < firstBytes.length ? first : readFileSync(descriptor);
    return isUtf8(bytes) ? bytes.toString() : undefined;
  } finally {
    closeSync(descriptor);
  }
}

/** Rewrites those of the files in `folder` that name what has moved. Each keeps its date, so a stale one stays stale. */
export function redirectFiles(folder: string, files: readonly Found[], moves: Relocation[]): void {
  const spellings = new Spellings(moves);
  const builds: string[] = [];
  for (const { path, stats } of files) {
    if (!stats.isFile() || !mayNameItsPlace(path)) continue;
    const file = onDisk(folder, path);
    const text = plainTextOf(file, stats.size);
    const moved = text && spellings.text(text);
    if (!moved || moved === text) continue;
    // It may be read-only.
    unlinkSync(file);
    writeFileSync(file, moved);
    chmodSync(file, stats.mode);
    utimesSync(file, stats.atimeMs / 1000, stats.mtimeMs / 1000);
    if (BUILD_RULES.test(path)) builds.push(posix.dirname(path));
  }
  // The old path may be compiled in, as that of test data or of a shared library.
  for (const { path, stats } of builds.length > 0 ? files : [])
    if (OBJECT.test(path) && stats.isFile() && builds.some((build) => build === "." || path.startsWith(`${build}/`)))
      tolerating(NOTHING_THERE, () => utimesSync(onDisk(folder, path), LONG_AGO, LONG_AGO));
}

/** A link within the checkout stays within the copy, and one that leads out still gets there. */
export function linkInCopy(from: string, to: string, path: string, target: string): string {
  const meant = resolve(from, dirname(path), target);
  const isInside = isWithin(from, meant);
  if (isInside && !isAbsolute(target) && isWithin(".", join(dirname(path), target))) return target;
  const behind = isInside ? meant : fileBehind(from, meant);
  return isWithin(from, behind) ? join(to, relative(from, behind)) : meant;
}
