// The user's side of a loop's worktree, as commits.
import { ADD } from "../git/entries.ts";
import { commitTree, treeAfter, treeOf } from "../git/history.ts";
import { joinList } from "../git/paths.ts";
import type { Repo } from "../git/repo.ts";

export const FIRST_COMMIT = "Your uncommitted files\n\nralph merge and ralph pr leave this commit out.\n";

/** `base` with these files as they are on disk. It is `base` itself if that changes nothing. */
async function withFiles(repo: Repo, base: string, paths: readonly string[]): Promise<string> {
  if (paths.length === 0) return base;
  const tree = await treeAfter(repo, base, (index) => repo.user.bytes(ADD, { index, input: joinList(paths) }));
  return tree === (await treeOf(repo.user, base)) ? base : commitTree(repo.user, tree, base, FIRST_COMMIT);
}

/** `uncommitted` are the user's files that the worktree starts with, whether or not git tracks them. */
export async function firstCommits(repo: Repo, base: string, uncommitted: readonly string[]) {
  const first = await withFiles(repo, base, uncommitted);
  return { first, start: first };
}
