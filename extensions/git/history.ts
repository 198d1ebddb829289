// Commits that are made from trees alone: no hook runs, no file is touched, and no identity is needed.
import { listTree, pathspec, setEntries } from "./entries.ts";
import { NOBODY, merge } from "./merge.ts";
import { splitList } from "./paths.ts";
import { type Git, checkedId } from "./run.ts";
import type { Repo } from "./repo.ts";
import { withTemporary } from "./temporary.ts";

export const treeOf = (git: Git, commit: string) => git.text(["rev-parse", `${checkedId(commit)}^{tree}`]);

export async function pathsThatDiffer(git: Git, from: string, to: string): Promise<string[]> {
  if (from === to) return [];
  return splitList(
    await git.bytes(["diff-tree", "-r", "-z", "--name-only", "--no-renames", checkedId(from), checkedId(to)]),
  );
}

/** The tree of `base`, once `change` has been made to an index that holds it. */
export function treeAfter(
  { user, place }: Repo,
  base: string | undefined,
  change: (index: string) => Promise<unknown>,
) {
  return withTemporary(place.privateDir, async (index) => {
    await user.bytes(["read-tree", base ? checkedId(base) : "--empty"], { index });
    await change(index);
    return user.text(["write-tree"], { index });
  });
}

/** `base`, with `paths` as they are in `source`. */
export async function treeWith(repo: Repo, base: string | undefined, source: string, paths: readonly string[]) {
  if (base && paths.length === 0) return treeOf(repo.user, base);
  const entries = await listTree(repo.user, source, paths);
  return treeAfter(repo, base, (index) => setEntries(repo.user, paths, entries, index));
}

/** Made as the user where git knows them. */
export async function commitTree(
  git: Git,
  tree: string,
  parent: string,
  message: string,
  env = {},
  flags: string[] = [],
) {
  const isKnown = (await git.attempt(["var", "GIT_COMMITTER_IDENT"])).exitCode === 0;
  const args = ["commit-tree", ...flags, "-p", checkedId(parent), checkedId(tree)];
  return git.text(args, { input: message, env, config: isKnown ? [] : NOBODY });
}

export async function hasConflictMarkers(git: Git, tree: string, paths: readonly string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const search = [
    "grep",
    "-l",
    "-z",
    "-E",
    "^(<{7}|>{7}) [0-9a-f]{40,}",
    checkedId(tree),
    "--",
    ...paths.map(pathspec),
  ];
  return splitList((await git.attempt(search)).stdout).map((found) => found.slice(tree.length + 1));
}

interface Replay {
  /** The commits after `from`, up to `to`. */
  from: string;
  to: string;
  onto: string;
  /** The tree that the last commit must have. */
  result: string;
  /** Paths that stay as `onto` has them. */
  leftOut?: readonly string[];
  /** A commit in which one of these holds conflict markers is joined to the next. */
  conflicted?: readonly string[];
  /** Each commit is dated as it was written, so that a second replay gives the same ids unless they are signed. */
  keepsDates?: boolean;
}

/** Like a rebase that cannot stop: a commit that conflicts is joined to the next, and an empty one is dropped. */
export async function replay(
  repo: Repo,
  { from, to, onto, result, leftOut = [], conflicted = [], keepsDates }: Replay,
): Promise<string> {
  const { user } = repo;
  let [tip, tipTree] = [onto, await treeOf(user, onto)];
  if (tipTree === result) return onto;
  const format = "--format=%H%n%P%n%T%n%an%n%ae%n%aI%n%B";
  const log = ["log", "-z", "--first-parent", "--reverse", "--no-show-signature", "--encoding=UTF-8", format];
  const commits = (await user.text([...log, `${checkedId(from)}..${checkedId(to)}`, "--"])).split("\0").filter(Boolean);
  const signs = (await user.attempt(["config", "--bool", "commit.gpgSign"])).stdout.toString().trim() === "true";
  let [base, messages] = [await treeWith(repo, from, onto, leftOut), [] as string[]];
  for (const [at, entry] of commits.entries()) {
    const [id = "", parents, ownTree, name, email, date, ...body] = entry.split("\n");
    messages.push(body.join("\n").trim());
    const theirs = await treeWith(repo, id, onto, leftOut);
    let tree = result;
    if (at < commits.length - 1) {
      const { merged, conflicts } = await merge(repo, base, tipTree, theirs);
      if (conflicts.length > 0 || (await hasConflictMarkers(user, merged, conflicted)).length > 0) continue;
      tree = merged;
    }
    const author = {
      GIT_AUTHOR_NAME: name,
      GIT_AUTHOR_EMAIL: email,
      GIT_AUTHOR_DATE: date,
      ...(keepsDates && { GIT_COMMITTER_DATE: date }),
    };
    if (parents === tip && ownTree === tree) tip = id;
    else if (tree !== tipTree)
      tip = await commitTree(user, tree, tip, `${messages.join("\n\n")}\n`, author, signs ? ["-S"] : []);
    [tipTree, base, messages] = [tree, theirs, []];
  }
  return tip;
}
