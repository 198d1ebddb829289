import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { messageOf } from "../../core/input/refusal.ts";
import { errorCode } from "../../system/errors.ts";
import { decodeName, lstatIfThere, onDisk } from "../../system/file-names.ts";
import { covers, isInsideTree, isLoopsOwn, parentsOf } from "../paths.ts";
import type { Place } from "../place.ts";
import { withTemporary } from "../temporary.ts";
import { isReachable } from "./also-save.ts";
import { type PrivateModes, withinMode } from "./private-modes.ts";

export const [FILE, EXECUTABLE, SYMLINK, SUBMODULE] = ["100644", "100755", "120000", "160000"];

/** One file of a snapshot. */
export interface Entry {
  mode: string;
  id: string;
  /** Outside git: the content is known by its hash alone. */
  noCopy?: boolean;
}

export interface Written {
  restored: string[];
  /** Not as in the target, and not touched: what is there now is in no snapshot, read-only, or in the way. */
  leftAlone: string[];
}

interface Sides {
  target: ReadonlyMap<string, Entry>;
  present: ReadonlyMap<string, Entry>;
  /** What existed at the time of `target` without being saved in it. */
  unsavedInTarget: ReadonlySet<string>;
  privateModes: PrivateModes;
  /** Writes these files of `target` under `folder`. */
  stage(paths: readonly string[], folder: string): Promise<void>;
}

/** Every file is written in full elsewhere before the first is moved into place, so a full disk changes nothing. */
export async function putBack(place: Place, paths: readonly string[], sides: Sides): Promise<Written> {
  const { root } = place;
  const { remove, write, leftAlone } = plan(root, [...new Set(paths)], sides);
  if (remove.length + write.length === 0) return { restored: [], leftAlone };
  const restored: string[] = [];
  const change = (path: string, act: () => void) => (isAllowed(path, act) ? restored : leftAlone).push(path);
  sides.privateModes.note([...remove, ...write]);
  const modes = sides.privateModes.known();
  await withTemporary(place.privateDir, async (staging) => {
    fs.mkdirSync(staging, { mode: 0o700 });
    if (write.length > 0) await sides.stage(write, staging);
    for (const path of remove) change(path, () => fs.unlinkSync(onDisk(root, path)));
    for (const path of write) change(path, () => moveIntoPlace(staging, root, path, modes));
  });
  removeEmptyParents(place, remove);
  return { restored: restored.sort(), leftAlone: leftAlone.sort() };
}

/** What a file holds, or where a link leads. Without a `mode`, a program stays one. */
export interface FileContent {
  bytes: Uint8Array;
  mode?: string;
}

/** A put-back of content that no snapshot holds; undefined removes the file. The caller has saved what is there. */
export function writeBack(
  place: Place,
  files: ReadonlyMap<string, FileContent | undefined>,
  privateModes: PrivateModes,
) {
  const sideOf = (id: string, paths: string[]) => new Map(paths.map((path) => [path, { mode: FILE, id }]));
  const paths = [...files.keys()];
  const wanted = paths.filter((path) => files.get(path));
  return putBack(place, paths, {
    target: sideOf("wanted", wanted),
    present: sideOf("saved", paths),
    unsavedInTarget: new Set(),
    privateModes,
    async stage(staged, folder) {
      for (const path of staged) {
        const replaced = lstatIfThere(onDisk(place.root, path));
        const { bytes, mode = replaced?.isFile() && replaced.mode & 0o100 ? EXECUTABLE : FILE } = files.get(path)!;
        stageFile(folder, path, { bytes, mode });
      }
    },
  });
}

export function stageFile(folder: string, path: string, { bytes, mode }: FileContent): void {
  fs.mkdirSync(onDisk(folder, parentsOf(path).at(-1) ?? "."), { recursive: true });
  if (mode === SYMLINK) fs.symlinkSync(Buffer.from(bytes), onDisk(folder, path));
  else fs.writeFileSync(onDisk(folder, path), bytes, { mode: mode === EXECUTABLE ? 0o777 : 0o666 });
}

function plan(root: string, paths: readonly string[], { target, present, unsavedInTarget }: Sides) {
  const remove = new Set<string>();
  const wanted: string[] = [];
  const leftAlone: string[] = [];
  const isSubmodule = (path: string) => target.get(path)?.mode === SUBMODULE || present.get(path)?.mode === SUBMODULE;
  for (const path of paths) {
    if (!isInsideTree(path)) throw new Error(`${JSON.stringify(path)} is not a path inside the work tree.`);
    const [then, now] = [target.get(path), present.get(path)];
    if (then && then.id === now?.id && then.mode === now.mode) continue;
    if (isLoopsOwn(path) || then?.noCopy || now?.noCopy || [...parentsOf(path), path].some(isSubmodule))
      leftAlone.push(path);
    else if (!now && isReachable(root, path) && !lstatIfThere(onDisk(root, path))?.isDirectory()) leftAlone.push(path);
    else if (then) wanted.push(path);
    else if (now && covers(unsavedInTarget, path)) leftAlone.push(path);
    else if (now && isReachable(root, path)) remove.add(path);
  }
  const write: string[] = [];
  for (const path of wanted) (isFree(root, path, remove) ? write : leftAlone).push(path);
  return { remove: [...remove], write, leftAlone: leftAlone.sort() };
}

/** Whether a file can go to `path` once `removed` are gone, with no link followed and nothing else lost. */
function isFree(root: string, path: string, removed: ReadonlySet<string>): boolean {
  for (const parent of parentsOf(path)) {
    const stats = lstatIfThere(onDisk(root, parent));
    if (!stats?.isDirectory()) return !stats || removed.has(parent);
  }
  const willBeEmpty = (folder: string): boolean =>
    childrenOf(root, folder).every((child) => removed.has(child) || (isFolder(root, child) && willBeEmpty(child)));
  return !isFolder(root, path) || willBeEmpty(path);
}

function isFolder(root: string, path: string): boolean {
  return lstatIfThere(onDisk(root, path))?.isDirectory() ?? false;
}

function childrenOf(root: string, folder: string): string[] {
  return fs.readdirSync(onDisk(root, folder), "buffer").map((name) => `${folder}/${decodeName(name)}`);
}

/** Fails, and loses nothing, if a file has appeared in it meanwhile. */
function removeEmptyTree(root: string, folder: string): void {
  for (const child of childrenOf(root, folder)) if (isFolder(root, child)) removeEmptyTree(root, child);
  fs.rmdirSync(onDisk(root, folder));
}

function moveIntoPlace(staging: string, root: string, path: string, modes: ReadonlyMap<string, number>): void {
  const [from, to] = [onDisk(staging, path), onDisk(root, path)];
  const folder = parentsOf(path).at(-1) ?? ".";
  fs.mkdirSync(onDisk(root, folder), { recursive: true });
  for (const parent of parentsOf(path).filter((name) => modes.has(`${name}/`))) {
    const { mode } = fs.lstatSync(onDisk(root, parent));
    const closed = withinMode(mode, modes.get(`${parent}/`));
    if (closed !== withinMode(mode)) fs.chmodSync(onDisk(root, parent), closed);
  }
  const [staged, replaced] = [fs.lstatSync(from), lstatIfThere(to)];
  if (replaced?.isDirectory()) removeEmptyTree(root, path);
  const mode = replaced?.isFile() ? withinMode(replaced.mode, modes.get(path)) : modes.get(path);
  if (mode !== undefined && staged.isFile()) fs.chmodSync(from, mergedMode(mode, staged.mode));
  try {
    fs.renameSync(from, to);
  } catch (error) {
    // A linked worktree may be on another disk than its git folder.
    if (errorCode(error) !== "EXDEV") throw error;
    const beside = onDisk(root, `${folder}/.ralph-${randomUUID()}`);
    try {
      if (staged.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(from, "buffer"), beside);
      else fs.copyFileSync(from, beside);
      fs.renameSync(beside, to);
    } finally {
      fs.rmSync(beside, { force: true });
    }
  }
}

/** A snapshot knows only whether a file can be run. A private file must stay private. */
function mergedMode(replaced: number, staged: number): number {
  if ((replaced & 0o100) === (staged & 0o100)) return replaced & 0o777;
  return (replaced & 0o666) | (staged & 0o100 ? (replaced & 0o444) >> 2 : 0);
}

function removeEmptyParents({ root, prefix }: Place, removed: readonly string[]): void {
  const deepestFirst = [...new Set(removed.flatMap(parentsOf))].sort((a, b) => b.length - a.length);
  for (const folder of deepestFirst) {
    try {
      if (!prefix.startsWith(`${folder}/`) && isReachable(root, folder)) fs.rmdirSync(onDisk(root, folder));
    } catch {
      // Still in use.
    }
  }
}

/** A read-only folder keeps only its own files from going back. */
function isAllowed(path: string, change: () => void): boolean {
  try {
    change();
    return true;
  } catch (error) {
    if (["EACCES", "EPERM", "EROFS"].includes(errorCode(error) ?? "")) return false;
    throw new Error(`${path}: ${messageOf(error)}`, { cause: error });
  }
}
