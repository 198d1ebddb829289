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
import { isCache } from "../text/file-kinds.ts";
import { names, oneLine } from "../text/text.ts";
import { keepCommits, keptCommits } from "./commits.ts";
import { deleteAll } from "./files.ts";
import { OWN_FOLDER, folderOf } from "./redirect/surroundings.ts";
import { MAX_KEPT_GB, type Rescued, rescue, rescueFolder } from "./rescue.ts";
import { unsavedInCopy, workSince } from "./unsaved.ts";

const NAMES_SHOWN = 20;

interface KeptAnyway {
  /** The files of a snapshot that has just been kept. */
  files?: readonly string[];
  commit?: string;
}

const nameOf = ({ worker }: Copy) => (worker ? `worker ${worker}'s copy` : "the worktree");

/** Keeps all that would go with the copy, in `project` and its repository. Returns sentences that say what and where. */
export async function lastLook(project: string, copy: Copy, keptAnyway: KeptAnyway = {}): Promise<string[]> {
  if (copy.isScratch) return [];
  const checkout = findWorkTree(project)!.root;
  const [{ files, editedPackages }, ofGit] = await Promise.all([
    unsavedInCopy(checkout, copy, keptAnyway.files),
    isLinked(copy) ? lookAtGit(project, copy, keptAnyway.commit) : [],
  ]);
  return [
    ...rescuedSentences(copy, await rescue(project, rescueFolder(copy), copy.root, files)),
    ...(await lookBeside(project, copy)),
    ...packagesSentence(copy, editedPackages),
    ...ofGit,
    ...(await keptCommits(checkout, copy, nameOf(copy))),
  ];
}

/** A file that was written to `../` lands in a folder that goes with the copy. */
async function lookBeside(project: string, copy: Copy): Promise<string[]> {
  const folder = folderOf(copy.root);
  const own = relativeTo(folder, copy.root);
  const around = walk(folder, "", { fits: (path) => path !== own && path !== OWN_FOLDER });
  const made = around.filter(({ stats }) => stats.isFile() && stats.ctimeMs > workSince(copy));
  return rescuedSentences(copy, await rescue(project, `${rescueFolder(copy)}-beside`, folder, made));
}

async function lookAtGit(project: string, copy: Copy & { branch?: string }, keptAnyway?: string): Promise<string[]> {
  const [, [branch]] = await Promise.all([
    keepCommits(copy, keptAnyway ? [keptAnyway] : []),
    gitIn(copy.root).lines(["symbolic-ref", "-q", "--short", "HEAD"]),
  ]);
  // A submodule that was set up in the copy has its commits here.
  const { gitDir } = findWorkTree(copy.root)!;
  const modules = await rescue(project, `${rescueFolder(copy)}-submodules`, gitDir, walk(gitDir, "modules"));
  return [
    ...(branch && branch !== copy.branch ? [`The branch ${oneLine(branch)} of ${nameOf(copy)} stays.`] : []),
    ...rescuedSentences(copy, modules),
  ];
}

/** Caches are kept like anything else, but nobody needs to hear of them. */
export function rescuedSentences(copy: Copy, { folder, kept, lost }: Rescued): string[] {
  const worthNaming = kept.filter((name) => !isCache(name));
  return [
    worthNaming.length > 0 &&
      `Files of ${nameOf(copy)} that git does not hold are kept in ${folder}/: ${names(worthNaming, NAMES_SHOWN)}.`,
    lost.length > 0 &&
      `Not kept from ${nameOf(copy)}, being past ${MAX_KEPT_GB} GB or unreadable: ${names(lost, NAMES_SHOWN)}.`,
  ].filter((sentence) => sentence !== false);
}

export function packagesSentence(copy: Copy, edited: readonly string[]): string[] {
  if (edited.length === 0) return [];
  return [
    `Installed packages were edited in ${nameOf(copy)}. Its checks ran with these edits, which your checkout lacks: ${names(edited)}.`,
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
