// What is in a copy and nowhere else.
import { readlinkSync } from "node:fs";
import { join } from "node:path";
import { pathsOf } from "../core/journal/snapshot.ts";
import { covers, isLoopsOwn } from "../git/paths.ts";
import { gitIn } from "../git/run.ts";
import { usersStatus } from "../git/status.ts";
import { isMarked, trackedIn } from "../git/tracked.ts";
import { type Copy, isLinked } from "../state/worktrees.ts";
import { orUndefined } from "../system/errors.ts";
import { lstatIfThere, onDisk } from "../system/file-names.ts";
import { readPart } from "../system/files.ts";
import { type Found, walk } from "../system/walk.ts";
import { sortPackageFiles } from "./packages.ts";

const PART_BYTES = 1024 * 1024;
/** Any git command may rewrite the index, so that is no sign of work. */
const IN_REPOSITORY = /^((?:.*?\/)?\.git)\/(?!index$)/s;

/** A file that has changed after this may be somebody's work. In a copy that a crash left half made, any may. */
export const workSince = ({ readyAt, lookedAt }: Copy) => readyAt ?? lookedAt ?? 0;

interface Unsaved {
  /** Without what an install has written. */
  files: Found[];
  /** Those of them that are edits to installed packages. */
  editedPackages: string[];
}

/**
 * The files made or changed since the copy was ready, less those that its last commit holds, or that `checkout` has too.
 * `saved` are those of a snapshot that has just been kept.
 */
export async function unsavedInCopy(checkout: string, copy: Copy, saved: readonly string[] = []): Promise<Unsaved> {
  const { root } = copy;
  const since = workSince(copy);
  const isWhole = isLinked(copy);
  const fits = (path: string) => !isLoopsOwn(path) && !(isWhole && path === ".git");
  const all = walk(root, "", { fits });
  const changed = all.filter(({ stats }) => stats.ctimeMs > since && (stats.isFile() || stats.isSymbolicLink()));
  const held = isWhole && changed.length > 0 ? await heldByGit(root, saved) : new Set<string>();
  // A file that was redirected as it was copied has kept its date. A write would have set both of its dates alike.
  const isAsCopied = ({ path, stats }: Found) =>
    since === 0 &&
    stats.ctimeMs !== stats.mtimeMs &&
    Math.abs((lstatIfThere(onDisk(checkout, path))?.mtimeMs ?? 0) - stats.mtimeMs) < 2;
  const own = changed.filter((file) => !held.has(file.path) && !isAsCopied(file) && !isSameIn(checkout, root, file));
  const { edited, installed } = sortPackageFiles({ checkout, root, changed, own });

  // Part of a git folder is of no use.
  const repositories = new Set(own.flatMap(({ path }) => IN_REPOSITORY.exec(path)?.[1]?.concat("/") ?? []));
  const files = [
    ...own.filter(({ path }) => !/(?:^|\/)\.git\//.test(path)),
    ...(repositories.size > 0 ? all.filter(({ path }) => covers(repositories, path)) : []),
  ];
  return { files: files.filter(({ path }) => !installed.has(path)), editedPackages: edited };
}

async function heldByGit(root: string, saved: readonly string[]): Promise<Set<string>> {
  const git = gitIn(root);
  // With a damaged index, git holds nothing that we know of.
  const [tracked, status] = await Promise.all([
    trackedIn(git),
    usersStatus(git, "--untracked-files=no", "--ignore-submodules=all"),
  ]).catch(() => [[], []]);
  const uncommitted = new Set(pathsOf(status));
  const committed = tracked.filter((file) => !isMarked(file) && !uncommitted.has(file.path));
  // No restore writes inside a submodule.
  const submodules = new Set(tracked.flatMap(({ path, isSubmodule }) => (isSubmodule ? `${path}/` : [])));
  return new Set([...pathsOf(committed), ...saved.filter((path) => !covers(submodules, path))]);
}

export function isSameIn(checkout: string, root: string, { path, stats }: Found): boolean {
  const [theirs, ours] = [onDisk(checkout, path), onDisk(root, path)];
  const compare = () => {
    const other = lstatIfThere(theirs);
    if (stats.isSymbolicLink()) return readlinkSync(theirs) === readlinkSync(ours);
    if (!other?.isFile() || other.size !== stats.size) return false;
    for (let at = 0; at < stats.size; at += PART_BYTES) {
      const partIn = (folder: string) => readPart(join(folder, path), at, Math.min(PART_BYTES, stats.size - at));
      if (!partIn(checkout).equals(partIn(root))) return false;
    }
    return true;
  };
  return orUndefined(compare) ?? false;
}
