import { lstatIfThere, onDisk } from "../../system/file-names.ts";
import { load } from "../../system/load.ts";
import { covers, isInsideTree, isLoopsOwn, parentsOf, workBelow } from "../paths.ts";

/** Picks, from what would be left out (folders end with a slash), the files that must be saved all the same. */
export type AlsoSaved = (leftOut: ReadonlySet<string>) => string[];

/** A glob enters a left-out folder only when it names that folder: `tests/**` must not save tests/__pycache__. */
export async function alsoSaved(root: string, patterns: readonly string[] = []): Promise<AlsoSaved> {
  if (patterns.length === 0) return () => [];
  const { default: picomatch } = await load(() => import("picomatch"));
  const names = patterns.map((pattern) => pattern.replace(/^\.\/|\/$/g, "")).filter(isInsideTree);
  // A link to a folder is saved with the files that are named through it.
  const links = names.flatMap(parentsOf).filter((parent) => lstatIfThere(onDisk(root, parent))?.isSymbolicLink());
  names.push(...new Set(links));
  const matchesGlob = picomatch(names, { dot: true, nonegate: true });
  const matches = (path: string) =>
    matchesGlob(path) || names.some((name) => path === name || path.startsWith(`${name}/`));
  const starts = new Set([...names, ...names.map((name) => picomatch.scan(name).base).filter(Boolean)]);

  return (leftOut) => {
    const found = [...leftOut].filter((path) => !path.endsWith("/"));
    for (const start of starts) {
      if (!covers(leftOut, `${start}/`) || !isReachable(root, start)) continue;
      found.push(...(lstatIfThere(onDisk(root, start))?.isDirectory() ? workBelow(root, `${start}/`).files : [start]));
    }
    return [...new Set(found)].filter((path) => matches(path) && !isLoopsOwn(path));
  };
}

/** The first symbolic link on the way to `path`, which may be `path` itself. */
export function linkOnTheWay(root: string, path: string): string | undefined {
  return [...parentsOf(path), path].find((name) => lstatIfThere(onDisk(root, name))?.isSymbolicLink());
}

/** Exists, and not by way of a symbolic link. */
export function isReachable(root: string, path: string): boolean {
  const statsOf = (name: string) => lstatIfThere(onDisk(root, name));
  return parentsOf(path).every((parent) => statsOf(parent)?.isDirectory()) && statsOf(path) !== undefined;
}
