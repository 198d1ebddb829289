// What an index says of its files, and the marks that keep git from looking at some.
import { pathsOf } from "../core/journal/snapshot.ts";
import { lstatIfThere, onDisk } from "../system/file-names.ts";
import { updateEntries } from "./entries.ts";
import type { Repo } from "./repo.ts";
import type { Git } from "./run.ts";
import { SUBMODULE } from "./snapshot/put-back.ts";

export interface Tracked {
  path: string;
  isSubmodule: boolean;
  /** Set by hand, or by a sparse checkout. */
  skipWorktree: boolean;
  assumeUnchanged: boolean;
}

export async function trackedIn(git: Git): Promise<Tracked[]> {
  return (await git.list(["ls-files", "-z", "-v", "--stage"])).map((line) => ({
    path: line.slice(line.indexOf("\t") + 1),
    isSubmodule: line.startsWith(SUBMODULE, 2),
    skipWorktree: /^s/i.test(line),
    assumeUnchanged: /^[a-z]/.test(line),
  }));
}

export const isMarked = ({ skipWorktree, assumeUnchanged }: Tracked) => skipWorktree || assumeUnchanged;

/** Gives the index of `git` the marks that `tracked` have, so that no commit there takes an edit that the user hides. */
export async function markLike(git: Git, tracked: readonly Tracked[]): Promise<void> {
  if (!tracked.some(isMarked)) return;
  const present = new Set(pathsOf(await trackedIn(git)));
  const flags = { skipWorktree: "--skip-worktree", assumeUnchanged: "--assume-unchanged" };
  for (const mark of ["skipWorktree", "assumeUnchanged"] as const) {
    const paths = pathsOf(tracked.filter((file) => file[mark] && present.has(file.path)));
    await updateEntries(git, flags[mark], paths);
  }
}

/** The files on disk that a mark keeps out of the status. */
export async function overlookedFiles({ user, place }: Repo): Promise<string[]> {
  const marked = pathsOf((await trackedIn(user)).filter(isMarked));
  return marked.filter((path) => lstatIfThere(onDisk(place.root, path)));
}
