// The record of each copy of a checkout, from before it is made until after it is removed.
import { existsSync, rmSync, rmdirSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import type { WorktreeEnd } from "../core/journal/events.ts";
import type { SnapshotId } from "../core/journal/snapshot.ts";
import { orUndefined } from "../system/errors.ts";
import { createFile, listFolder, readBytes, readText, replaceFile, writeWhole } from "../system/files.ts";
import { isSameFile } from "../system/given-path.ts";
import { findWorkTree } from "../system/work-tree.ts";
import { isLoopId } from "./journal-folders.ts";

/** A git worktree outside the project that stands in for the checkout. */
export interface Copy {
  /** Names its record and its folder. A loop's own copy has the id of the loop. */
  id: string;
  /** The top of the worktree. */
  root: string;
  /** The project below that: "" or "sub/". */
  prefix: string;
  /** For any copy but a loop's own: the loop that it serves, and goes with. */
  loop?: string;
  worker?: number;
  /** Only stubbed code has run in it, so nothing of it is kept. */
  isScratch?: boolean;
  /** A file that has changed after this is somebody's work. Unset while the copy is being made or deleted. */
  readyAt?: number;
  /** In place of `readyAt` while it is being deleted: when the last look was taken. */
  lookedAt?: number;
  /** For a worker: the files as the loop last left them. */
  settled?: SnapshotId;
}

interface Standpoint {
  tip: string;
  snapshot?: SnapshotId;
}

/** A loop's own copy. */
export interface Worktree extends Copy {
  branch: string;
  /** The user's commit that the branch stands on, and the branch that it was on. */
  base: string;
  baseBranch?: string;
  /** `base` with the user's uncommitted files, as the copy got them. Files that they never added are on no branch. */
  first: string;
  /** Where the branch starts: `first` without the files that the user never added. Where it is unset, at `first`. */
  start?: string;
  background: boolean;
  /** The folder of its journal, relative to the git folder that worktrees share. */
  journals?: string;
  /** The files that any merge has left in conflict. */
  conflicted?: string[];
  /** A merge that did not land has moved the branch to `tip` and the files to `snapshot`, from where they stood `before`. */
  moved?: Standpoint & {
    before: Standpoint & Pick<Worktree, "base" | "baseBranch" | "first" | "start" | "conflicted" | "moved">;
  };
  /** Each commit that `pr` has pushed, or was about to. */
  pushed?: string[];
  /** Set while HEAD and the files are elsewhere: the commit that they go to in the end. */
  resetTo?: string;
  /** Beside `resetTo`: the snapshot that the files go to, and what they and HEAD may be by the loop's own doing. */
  away?: { snapshot: string; snapshots: string[]; commits: string[] };
  /** Set while it is being removed. */
  ending?: WorktreeEnd;
}

/** Undefined outside git. Beside each entry are its lock and Pi's note that the ending was shown. */
function worktreesFolder(project: string): string | undefined {
  const tree = findWorkTree(project);
  return tree && join(tree.gitDir, "ralph", "worktrees");
}

export const besideEntry = (project: string, id: string, kind: "json" | "lock" | "shown") =>
  join(worktreesFolder(project)!, `${id}.${kind}`);

export const projectIn = ({ root, prefix }: Copy) => join(root, prefix.slice(0, -1));

/** A copy that serves a loop may outlast the worktree that it was made from, so its record is in the shared git folder. */
const sharedFolder = (project: string) => join(findWorkTree(project)!.commonDir, "ralph", "worktrees");
const recordFile = (project: string, { id, loop }: Copy) =>
  loop ? join(sharedFolder(project), `${id}.json`) : besideEntry(project, id, "json");

function recordsIn<T extends Copy>(project: string, folder: string, loop?: string): T[] {
  // A loop's own copy has the loop's id, so `status` need not read the record of every worker.
  const mayFit = (name: string) => loop !== undefined || isLoopId(basename(name, ".json"));
  return listFolder(folder)
    .filter((name) => name.endsWith(".json") && mayFit(name))
    .flatMap((name) => orUndefined(() => JSON.parse(String(readBytes(join(folder, name)))) as T) ?? [])
    .filter((copy) => copy.loop === loop && ownOrRepair(project, copy));
}

/** The loops' own copies, oldest first. */
export function worktreesOf(project: string): Worktree[] {
  const folder = worktreesFolder(project);
  return folder ? recordsIn(project, folder) : [];
}

/** The copies that serve this loop, such as its workers'. */
export function copiesFor(project: string, loop: string): Copy[] {
  if (!findWorkTree(project)) return [];
  upgradeWorkersNote(project, loop);
  return recordsIn(project, sharedFolder(project), loop);
}

export function saveWorktree(project: string, copy: Copy): void {
  writeWhole(recordFile(project, copy), JSON.stringify(copy));
}

export function forgetCopy(project: string, copy: Copy): void {
  for (const file of [besideEntry(project, copy.id, "shown"), recordFile(project, copy)]) rmSync(file, { force: true });
}

/** A worktree and its git folder name each other in two files, as gitrepository-layout describes. */
const pointerIn = (file: string) => orUndefined(() => readText(file))?.replace(/^gitdir: |\r?\n$/g, "");

function leadsTo(gitDir: string, root: string): boolean {
  const pointer = pointerIn(join(gitDir, "gitdir"));
  return pointer !== undefined && isSameFile(gitDir, pointer, join(root, ".git"));
}

/** False before git has added it, and once someone has removed or broken it. */
export function isLinked({ root }: Copy): boolean {
  const pointer = pointerIn(join(root, ".git"));
  return (
    pointer !== undefined && existsSync(join(resolve(root, pointer), "HEAD")) && leadsTo(resolve(root, pointer), root)
  );
}

/**
 * A project that was copied has the records of the original, whose git folder the worktree still names. One that was moved
 * is named by none, and is written in. Not `git worktree repair`, which would take over the original's worktrees too.
 */
function ownOrRepair(project: string, { root }: Copy): boolean {
  const pointer = pointerIn(join(root, ".git"));
  if (pointer === undefined) return true;
  const named = resolve(root, pointer);
  const ours = join(findWorkTree(project)!.commonDir, "worktrees", basename(named));
  if (named === ours) return true;
  if (leadsTo(named, root)) return isSameFile(root, named, ours);
  if (!leadsTo(ours, root)) return true;
  orUndefined(() => replaceFile(join(root, ".git"), (draft) => createFile(draft, `gitdir: ${ours}\n`)));
  return true;
}

/** Earlier releases noted only the folder of a loop's workers. In it, each has a numbered folder, and there a file "ready". */
function upgradeWorkersNote(project: string, loop: string): void {
  const { gitDir, prefix } = findWorkTree(project)!;
  const note = join(gitDir, "ralph", `workers-${loop}`);
  const folder = readText(note);
  if (folder === undefined) return;
  const isSound = basename(folder) === `${loop}-workers`;
  for (const worker of isSound ? listFolder(folder).map(Number).filter(Boolean) : []) {
    const own = join(folder, String(worker));
    const name = listFolder(own).find((entry) => statSync(join(own, entry)).isDirectory()) ?? "unmade";
    const readyAt = statSync(join(own, "ready"), { throwIfNoEntry: false })?.ctimeMs;
    saveWorktree(project, { id: `${loop}-worker${worker}`, root: join(own, name), prefix, loop, worker, readyAt });
  }
  // Only if it is empty.
  if (isSound) orUndefined(() => rmdirSync(folder));
  rmSync(note);
}
