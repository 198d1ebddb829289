import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { delimiter, dirname, join, relative, resolve, sep } from "node:path";
import { confinedTopOf } from "./sandbox/policy.ts";

export interface WorkTree {
  root: string;
  /** The folder that was asked about, relative to `root`: "" or "sub/dir/". */
  prefix: string;
  gitDir: string;
  /** What linked worktrees share. */
  commonDir: string;
}

/**
 * The work tree around a folder, read from the files that gitrepository-layout describes, since starting git takes as long
 * as a whole `ralph status`. It does not know whether git ignores the folder, or would open the repository.
 */
export function findWorkTree(folder: string): WorkTree | undefined {
  if (!existsSync(folder)) return undefined;
  const start = realpathSync.native(folder);
  const nearest = confinedTopOf(start) ?? start;
  for (const root of [nearest, ...foldersAbove(nearest)]) {
    const gitDir = gitDirOf(root);
    if (!gitDir) continue;
    const prefix = root === start ? "" : `${relative(root, start).replaceAll(sep, "/")}/`;
    return { root, prefix, gitDir, commonDir: resolve(gitDir, firstLine(join(gitDir, "commondir")) ?? ".") };
  }
  return undefined;
}

/** Nearest first, as far as git would search. */
export function foldersAbove(folder: string): string[] {
  const ceilings = (process.env.GIT_CEILING_DIRECTORIES ?? "").split(delimiter).filter(existsSync);
  const stops = new Set(ceilings.map((ceiling) => realpathSync.native(ceiling)));
  const above: string[] = [];
  for (let at = folder; dirname(at) !== at && !stops.has(dirname(at)); at = dirname(at)) above.push(dirname(at));
  return above;
}

function gitDirOf(root: string): string | undefined {
  const pointer = firstLine(join(root, ".git"))?.replace(/^gitdir: /, "");
  const gitDir = resolve(root, pointer ?? ".git");
  return existsSync(join(gitDir, "HEAD")) ? gitDir : undefined;
}

function firstLine(file: string): string | undefined {
  return existsSync(file) && statSync(file).isFile() ? readFileSync(file, "utf8").trimEnd() : undefined;
}
