// Commits that are made from trees alone: no hook runs, no file is touched, and no identity is needed.
import { type Entries, ADD, listTree, pathspec, setEntries } from "../entries.ts";
import { joinList, splitList } from "../paths.ts";
import type { Repo } from "../repo.ts";
import { type Git, checkedId } from "../run.ts";
import { withTemporary } from "../temporary.ts";

export const NOBODY = ["user.name=ralph", "user.email=ralph@invalid"];

export const treeOf = (git: Git, commit: string) => git.text(["rev-parse", `${checkedId(commit)}^{tree}`]);
export const emptyTree = (git: Git) => git.text(["mktree"], { input: "" });

export async function pathsThatDiffer(git: Git, from: string, to: string): Promise<string[]> {
  if (from === to) return [];
  return git.list(["diff-tree", "-r", "-z", "--name-only", "--no-renames", checkedId(from), checkedId(to)]);
}

/** The tree of `base`, once `change` has been made to an index that holds it. */
function treeAfter({ user, place }: Repo, base: string | undefined, change: (index: string) => Promise<unknown>) {
  return withTemporary(place.privateDir, async (index) => {
    await user.bytes(["read-tree", base ? checkedId(base) : "--empty"], { index });
    await change(index);
    // Otherwise a partial clone would fetch every file that it lacks.
    return user.text(["write-tree", "--missing-ok"], { index });
  });
}

/** `base`, with `paths` as `setEntries` makes them. */
export function treeWithEntries(repo: Repo, base: string | undefined, paths: readonly string[], entries: Entries) {
  return treeAfter(repo, base, (index) => setEntries(repo.user, paths, entries, index));
}

/** `base`, with `paths` as they are in `source`. */
export async function treeWith(repo: Repo, base: string | undefined, source: string, paths: readonly string[]) {
  if (base && paths.length === 0) return treeOf(repo.user, base);
  return treeWithEntries(repo, base, paths, await listTree(repo.user, source, paths));
}

/** `base`, with `paths` as they are on disk. */
export async function treeWithFiles(repo: Repo, base: string, paths: readonly string[]): Promise<string> {
  if (paths.length === 0) return treeOf(repo.user, base);
  return treeAfter(repo, base, (index) => repo.user.bytes(ADD, { index, input: joinList(paths) }));
}

interface Authorship {
  author?: Commit["author"];
  /** It is dated as it was written, so that making it again gives the same id. */
  keepsDate?: boolean;
  isSigned?: boolean;
}

/** Made as the user where git knows them. */
export async function commitTree(
  git: Git,
  tree: string,
  parents: readonly string[],
  message: string,
  { author, keepsDate, isSigned }: Authorship = {},
) {
  const isKnown = await git.succeeds(["var", "GIT_COMMITTER_IDENT"]);
  const env = author && {
    GIT_AUTHOR_NAME: author.name,
    GIT_AUTHOR_EMAIL: author.email,
    GIT_AUTHOR_DATE: author.date,
    ...(keepsDate && { GIT_COMMITTER_DATE: author.date }),
  };
  const flags = [...(isSigned ? ["-S"] : []), ...parents.flatMap((parent) => ["-p", checkedId(parent)])];
  const options = { input: `${message}\n`, env, config: isKnown ? [] : NOBODY };
  return git.text(["commit-tree", ...flags, checkedId(tree)], options);
}

/** The labels are those that `merge` gives, and the attribute conflict-marker-size may make the markers any length. */
export const CONFLICT_MARKER = "^(<+|>+) [0-9a-f]{40,}";

export async function hasConflictMarkers(git: Git, tree: string, paths: readonly string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const search = ["grep", "-l", "-z", "-E", CONFLICT_MARKER, checkedId(tree), "--", ...paths.map(pathspec)];
  return splitList((await git.exec(search)).stdout).map((found) => found.slice(tree.length + 1));
}

export interface Commit {
  id: string;
  parents: string[];
  tree: string;
  author: { name: string; email: string; date: string };
  message: string;
}

/** Those that `tips` have and `excluded` lack, each after its parents. An excluded id need not exist. */
export async function commitsIn(git: Git, tips: readonly string[], excluded: readonly string[]): Promise<Commit[]> {
  const format = "--format=%H%n%P%n%T%n%an%n%ae%n%aI%n%B%x00";
  const flags = ["--topo-order", "--reverse", "--no-commit-header", "--encoding=UTF-8", format];
  const input = [...tips.map(checkedId), ...excluded.map((id) => `^${checkedId(id)}`), ""].join("\n");
  const options = { input, env: { GIT_NO_LAZY_FETCH: "1" } };
  const listed = await git.text(["rev-list", ...flags, "--ignore-missing", "--stdin"], options);
  const entries = `${listed}\n`.split("\0\n").slice(0, -1);
  return entries.map((entry) => {
    const [id = "", parents = "", tree = "", name = "", email = "", date = "", ...lines] = entry.split("\n");
    const message = lines.join("\n").trim();
    return { id, parents: parents.split(" ").filter(Boolean), tree, author: { name, email, date }, message };
  });
}

/** The latest commit that both have. */
export async function mergeBase(git: Git, one: string, other: string): Promise<string | undefined> {
  return (await git.lines(["merge-base", checkedId(one), checkedId(other)]))[0];
}
