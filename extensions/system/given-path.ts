// A path that the user gives means the file behind it.
import { readlinkSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, parse, relative, resolve, sep } from "node:path";
import { orUndefined } from "./errors.ts";
import { findWorkTree } from "./work-tree.ts";

/** As on Linux. Past it, the links form a circle. */
const MAX_LINKS = 40;
export const SEPARATOR = process.platform === "win32" ? /[\\/]/ : "/";

/**
 * Each whole path that `given` takes on as its links are followed. The last has no link in it, and need not exist.
 * Neither Pi nor a config file expands `~`, so that is done here.
 */
export function spellingsOf(from: string, given: string): string[] {
  const path = given.split(SEPARATOR)[0] === "~" ? homedir() + given.slice(1) : given;
  const spellings: string[] = [];
  let at = isAbsolute(path) ? "" : fileBehind("", resolve(from));
  let ahead: string[] = [];
  const turnTo = (next: string) => {
    const { root } = parse(next);
    if (root) at = resolve(root);
    ahead = [...next.slice(root.length).split(SEPARATOR), ...ahead];
  };
  turnTo(path);
  for (let links = 0; ahead.length > 0;) {
    const name = ahead.shift()!;
    const next = name === ".." ? dirname(at) : join(at, name);
    const target = links < MAX_LINKS ? linkTarget(next) : undefined;
    if (target === undefined) at = next;
    else {
      links++;
      // After a link, ".." is the folder above its target, which no path through the link can spell.
      if (!ahead.includes("..")) spellings.push(join(next, ...ahead));
      turnTo(target);
    }
  }
  return [...spellings, at];
}

export function fileBehind(from: string, given: string): string {
  return spellingsOf(from, given).at(-1)!;
}

export const isSameFile = (from: string, a: string, b: string) => fileBehind(from, a) === fileBehind(from, b);

export function linkTarget(path: string): string | undefined {
  return orUndefined(() => readlinkSync(path));
}

/** With forward slashes; "." for the folder itself. */
export function relativeTo(folder: string, path: string): string {
  return relative(folder, path).replaceAll(sep, "/") || ".";
}

/** True for the folder itself too. */
export function isWithin(folder: string, path: string): boolean {
  const fold = (text: string) => (process.platform === "darwin" ? text.toLowerCase() : text);
  const way = relativeTo(fold(folder), fold(path));
  return !isAbsolute(way) && way.split("/")[0] !== "..";
}

/** Relative to the project if it lies there, and else as it is. */
export function shownPath(path: string, project: string): string {
  return isAbsolute(path) && isWithin(project, path) ? relativeTo(project, path) : path;
}

/** One spelling for a path, as it is written: relative to the project. */
export function projectPath(project: string, ...parts: string[]): string {
  return relativeTo(project, resolve(project, ...parts));
}

/**
 * One name for a file, relative to the project: its own, where the work tree holds it, so that snapshots know it by that
 * name. Else that of the link which leads out.
 */
export function nameInProject(project: string, given: string): string {
  const home = fileBehind(project, ".");
  const root = findWorkTree(home)?.root ?? home;
  const spellings = spellingsOf(home, given);
  return relativeTo(home, spellings.findLast((path) => isWithin(root, path)) ?? spellings.at(-1)!);
}
