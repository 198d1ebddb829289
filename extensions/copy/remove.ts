// The one way that a copy goes: a last look, and then its files, git's entry and its record. Each step can be done again.
import { rmdirSync } from "node:fs";
import { basename, dirname } from "node:path";
import { gitIn } from "../git/run.ts";
import { type Copy, forgetCopy, isLinked, saveWorktree } from "../state/worktrees.ts";
import { orUndefined } from "../system/errors.ts";
import { relativeTo } from "../system/given-path.ts";
import { closeNamespace } from "../system/sandbox/namespace.ts";
import { walk } from "../system/walk.ts";
import { findWorkTree } from "../system/work-tree.ts";
import { names, oneLine } from "../text/text.ts";
import { keepCommits, keptCommits } from "./commits.ts";
import { deleteAll } from "./files.ts";
import { OWN_FOLDER, folderOf } from "./redirect/surroundings.ts";
import { nameOfCopy, rescue } from "./rescue.ts";
import { unsavedInCopy, workSince } from "./unsaved.ts";

interface KeptAnyway {
  /** The files of a snapshot that has just been kept. */
  files?: readonly string[];
  commit?: string;
}

/** Keeps all that would go with the copy, in `project` and its repository. Returns sentences that say what and where. */
export async function lastLook(project: string, copy: Copy, keptAnyway: KeptAnyway = {}): Promise<string[]> {
  if (copy.isScratch) return [];
  const checkout = findWorkTree(project)!.root;
  const [{ files, editedPackages }, ofGit] = await Promise.all([
    unsavedInCopy(checkout, copy, keptAnyway.files),
    isLinked(copy) ? lookAtGit(project, copy, keptAnyway.commit) : [],
  ]);
  return [
    ...(await rescue(project, copy, copy.root, files)),
    ...(await lookBeside(project, copy)),
    ...packagesSentence(copy, editedPackages),
    ...ofGit,
    ...(await keptCommits(checkout, copy)),
  ];
}

/** A file that was written to `../` lands in a folder that goes with the copy. */
async function lookBeside(project: string, copy: Copy): Promise<string[]> {
  const folder = folderOf(copy.root);
  const own = relativeTo(folder, copy.root);
  const around = walk(folder, "", { fits: (path) => path !== own && path !== OWN_FOLDER });
  const made = around.filter(({ stats }) => stats.isFile() && stats.ctimeMs > workSince(copy));
  return rescue(project, copy, folder, made, "-beside");
}

async function lookAtGit(project: string, copy: Copy & { branch?: string }, keptAnyway?: string): Promise<string[]> {
  const [, [branch]] = await Promise.all([
    keepCommits(copy, keptAnyway ? [keptAnyway] : []),
    gitIn(copy.root).lines(["symbolic-ref", "-q", "--short", "HEAD"]),
  ]);
  // A submodule that was set up in the copy has its commits here.
  const { gitDir } = findWorkTree(copy.root)!;
  return [
    ...(branch && branch !== copy.branch ? [`The branch ${oneLine(branch)} of ${nameOfCopy(copy)} stays.`] : []),
    ...(await rescue(project, copy, gitDir, walk(gitDir, "modules"), "-submodules")),
  ];
}

export function packagesSentence(copy: Copy, edited: readonly string[]): string[] {
  if (edited.length === 0) return [];
  return [
    `Installed packages were edited in ${nameOfCopy(copy)}. Its checks ran with these edits, which your checkout lacks: ${names(edited)}.`,
  ];
}

/** Call `lastLook` first. `beforeForgetting` runs when only the record is left. */
export async function removeCopy(project: string, copy: Copy, beforeForgetting?: () => Promise<void>): Promise<void> {
  const { id, loop, root } = copy;
  // After a crash from here on, a second look takes only what is newer.
  saveWorktree(project, Object.assign(copy, { readyAt: undefined, lookedAt: Date.now() }));
  closeNamespace(root);
  // The folder above is the copy's too. The names guard against a damaged record.
  const folder = folderOf(root);
  const above = dirname(folder);
  const isShared = basename(above) === `${loop}-workers`;
  if (basename(folder) === id || isShared) deleteAll(above, basename(folder));
  if (isShared) orUndefined(() => rmdirSync(above));
  await gitIn(findWorkTree(project)!.root).exec(["worktree", "remove", "--force", "--force", root]);
  await beforeForgetting?.();
  forgetCopy(project, copy);
}
