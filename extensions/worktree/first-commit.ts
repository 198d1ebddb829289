// The user's side of a loop's worktree, as commits.
import { commitTree, treeOf, treeWith, treeWithFiles } from "../git/commit/history.ts";
import type { Repo } from "../git/repo.ts";
import type { Worktree } from "../state/worktrees.ts";
import { lstatIfThere, onDisk } from "../system/file-names.ts";

export const FIRST_SUBJECT = "Your uncommitted files";

/** `base`, with `files` as its tree. It is `base` itself if that changes nothing. */
export async function commitOnTop({ user }: Repo, base: string, files: string): Promise<string> {
  const message = `${FIRST_SUBJECT}\n\nralph merge and ralph pr leave this commit out.`;
  return files === (await treeOf(user, base)) ? base : commitTree(user, files, [base], message);
}

/** `uncommitted` are the user's files that the worktree starts with, whether or not git tracks them. */
export async function firstCommits(repo: Repo, base: string, uncommitted: readonly string[]) {
  const files = await treeWithFiles(repo, base, uncommitted);
  const first = await commitOnTop(repo, base, files);
  if (first === base) return { first, start: base };
  const added = new Set(await repo.user.list(["ls-files", "-z", "--cached"]));
  const neverAdded = uncommitted.filter((path) => !added.has(path) && lstatIfThere(onDisk(repo.place.root, path)));
  if (neverAdded.length === 0) return { first, start: first };
  return { first, start: await commitOnTop(repo, base, await treeWith(repo, files, base, neverAdded)) };
}

/** The user's files as the worktree got them: after each merge that failed, and last at its start. */
export function beginningsOf({
  first,
  start = first,
  moved,
}: Pick<Worktree, "first" | "start" | "moved">): Beginning[] {
  return [{ first, start }, ...(moved ? beginningsOf(moved.before) : [])];
}

type Beginning = Required<Pick<Worktree, "first" | "start">>;
