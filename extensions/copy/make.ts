// The one way to make a copy of the project: for a loop, for a worker, or to try something in.
import { mkdirSync } from "node:fs";
import { likelyPlace, withGitFolders } from "../git/place.ts";
import type { Repo } from "../git/repo.ts";
import { checkedId, gitIn } from "../git/run.ts";
import { markLike } from "../git/tracked.ts";
import { type Copy, projectIn, saveWorktree } from "../state/worktrees.ts";
import { policyAround } from "../system/sandbox/policy.ts";
import { walk } from "../system/walk.ts";
import { someOf } from "../text/text.ts";
import { copyInto } from "./files.ts";
import { linkSurroundings } from "./redirect/surroundings.ts";
import { confine } from "./sandbox/confine.ts";
import type { Survey } from "./survey.ts";
import { refuseUncopyable } from "./windows.ts";

/** git-crypt looks for its keys in each worktree's own git folder. */
const FILTER_KEYS = "git-crypt";

/** Git misreads a worktree that is still being added, so they are added one at a time. */
let lastAdded: Promise<unknown> = Promise.resolve();

interface Standing {
  /** What HEAD and the index of the copy are. Its files are those on disk, whatever this holds. */
  commit: string;
  /** A new branch. Without one, HEAD is detached. */
  branch?: string;
}

/**
 * `source` is the checkout or another copy. The record comes first, so that whatever a crash leaves can be found.
 * Returns warnings, and throws a Refusal for files that cannot be copied.
 */
export async function makeCopy(source: Repo, copy: Copy, files: Survey, { commit, branch }: Standing) {
  const { root: from, gitDir } = source.place;
  const { root } = copy;
  refuseUncopyable(from, [...files.sources, ...files.copies]);
  saveWorktree(from, Object.assign(copy, { lookedAt: undefined }));
  mkdirSync(root, { recursive: true, mode: 0o700 });
  const position = branch ? ["--no-track", "-b", branch] : ["--detach"];
  const add = ["worktree", "add", "--quiet", "--no-checkout", ...position, root, checkedId(commit)];
  // A relative path would not lead to the copy once the project has moved.
  const added = lastAdded.then(() => source.user.bytes(add, { config: ["worktree.useRelativePaths=false"] }));
  lastAdded = added.catch(() => {});
  await added;

  await copyInto(gitDir, withGitFolders(likelyPlace(root)).gitDir, walk(gitDir, FILTER_KEYS));
  // Newer than any build output, which may hold the checkout's path, and none newer than another.
  const sources = await copyInto(from, root, files.sources, { date: new Date() });
  const others = await copyInto(from, root, files.copies, { redirects: true, asTheyAre: files.needed });
  mkdirSync(projectIn(copy), { recursive: true });
  linkSurroundings(from, root);

  const git = gitIn(root, { config: source.noHooks });
  await git.bytes(["read-tree", "--no-recurse-submodules", commit]);
  await markLike(git, files.tracked);
  await git.exec(["update-index", "-q", "--refresh"]);
  const terms = policyAround(from)?.terms;
  if (terms) await confine(copy, { ...terms, checkouts: [...terms.checkouts, from] });
  const unreadable = [...sources.unreadable, ...others.unreadable];
  return unreadable.length > 0 ? [`Not copied, being unreadable: ${someOf(unreadable)}.`] : [];
}

/** Call it after any setup. Whatever changes in the copy from here on is somebody's work. */
export function markReady(project: string, copy: Copy): void {
  // A file's date has fractions of a millisecond.
  saveWorktree(project, Object.assign(copy, { readyAt: Date.now() + 1 }));
}
