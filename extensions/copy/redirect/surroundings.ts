// Relative paths lead from a copy to where they lead from the checkout. Each folder above the checkout has a stand-in
// above the copy, which holds links to what is in the real one. For /home/me/shop the copy is FOLDER/_/_/_/shop.
import { existsSync, symlinkSync, unlinkSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { orUndefined } from "../../system/errors.ts";
import { entriesInside } from "../../system/files.ts";
import { isAmongCopies, parentFolders } from "../../system/folders.ts";
import { fileBehind, isWithin, linkTarget } from "../../system/given-path.ts";

/** In `folderOf` a copy. It holds caches, and what can be made again. */
export const OWN_FOLDER = "redirected";
/** Short, since sockets and `#!` lines limit the length of a path. */
const STAND_IN = "_";
/** Another repository above the project must not take the copy for its own. */
const REPOSITORIES = /^\.(?:git|hg|jj|svn)$/;
/** Tools add these up from every folder above, and would count one twice that is above the copy already. */
const ADDED_UP = /^(?:(?:AGENTS|CLAUDE)[\w.]*\.md|\.cargo)$/i;

/** Where a copy of `checkout` goes in a folder of its own. Tools name a project after its folder, so that name is kept. */
export function rootIn(folder: string, checkout: string): string {
  return join(folder, ...foldersAround(checkout).map(() => STAND_IN), basename(checkout));
}

/** The folder that `rootIn` was given. Keep a copy's own files there: those in between hold links to the user's. */
export function folderOf(root: string): string {
  return dirname(standInsAbove(root).at(-1) ?? root);
}

/** It can be done again, for what has come or moved since. */
export function linkSurroundings(checkout: string, root: string): void {
  const [real, standIns] = [foldersAround(checkout), standInsAbove(root)];
  const seenFromCopy = (path: string, isLink: boolean) => {
    const behind = isLink ? fileBehind("", path) : path;
    if (isWithin(checkout, behind)) return join(root, relative(checkout, behind));
    // Not through another copy, which a sandbox hides.
    const direct = isLink && isAmongCopies(path) ? resolve(dirname(path), linkTarget(path) ?? path) : path;
    return standIns[real.indexOf(behind)] ?? direct;
  };
  for (const [level, folder] of real.slice(0, standIns.length).entries()) {
    const isAboveBoth = isWithin(folder, root);
    for (const entry of entriesInside(folder)) {
      if (REPOSITORIES.test(entry.name) || (isAboveBoth && ADDED_UP.test(entry.name))) continue;
      // Cargo builds there for a workspace above the project.
      if (entry.name === "target" && existsSync(join(folder, "target", ".rustc_info.json"))) continue;
      setLink(join(standIns[level]!, entry.name), seenFromCopy(join(folder, entry.name), entry.isSymbolicLink()));
    }
  }
}

/** Whatever else is there stays. */
function setLink(link: string, target: string): void {
  const present = linkTarget(link);
  if (present === target) return;
  if (present !== undefined) unlinkSync(link);
  // Windows allows anyone a junction, and other systems ignore the word.
  orUndefined(() => symlinkSync(target, link, "junction"));
}

/** Nearest first. A checkout that is itself a copy has only its stand-ins. */
function foldersAround(checkout: string): string[] {
  const standIns = standInsAbove(checkout);
  if (isAmongCopies(checkout)) return standIns.length > 0 ? standIns : [dirname(checkout)];
  return parentFolders(checkout);
}

function standInsAbove(root: string): string[] {
  const parent = dirname(root);
  return basename(parent) === STAND_IN ? [parent, ...standInsAbove(parent)] : [];
}
