// What the loop never puts in a commit.
import { emptyTree, pathsThatDiffer, treeWithFiles } from "../../git/commit/history.ts";
import { listTree } from "../../git/entries.ts";
import { covers, isLoopsOwn } from "../../git/paths.ts";
import { head } from "../../git/refs.ts";
import type { Repo } from "../../git/repo.ts";
import { checkedId } from "../../git/run.ts";
import { SUBMODULE } from "../../git/snapshot/put-back.ts";
import { decodeName, lstatIfThere, onDisk } from "../../system/file-names.ts";
import { someOf } from "../../text/text.ts";
import { Tree } from "../tree.ts";
import { borrowedIn } from "./borrowed.ts";
import { privateFilesOf } from "./files.ts";

/** Each path, with the reason. */
export type Withheld = Map<string, string>;

export const withReasons = (withheld: Withheld) =>
  someOf(
    [...withheld].map(([path, reason]) => `${path} (${reason})`),
    20,
  );

/**
 * Of the files that differ between two trees, the user's private ones and those that hold content of one. `users` is a
 * commit of the user's: what it holds is private no more.
 */
export async function withheldBetween(tree: Tree, from: string, to: string, users = from): Promise<Withheld> {
  const { user } = tree.repo!;
  const paths = await pathsThatDiffer(user, from, to);
  const entries = await listTree(user, to, paths);
  const repositories = paths.filter((path) => entries.get(path)?.mode === SUBMODULE);
  return new Map([...(await byContent(tree, from, to, users)), ...(await byName(tree, paths, repositories, users))]);
}

/** The same for uncommitted files, as they are on disk. In those of `edited`, the user has uncommitted work too. */
export async function withheldAmong(tree: Tree, paths: readonly string[], edited: string[] = []): Promise<Withheld> {
  const repo = tree.repo!;
  const parent = (await head(repo)) ?? (await emptyTree(repo.user));
  const folders = paths.filter((path) => lstatIfThere(onDisk(repo.place.root, path))?.isDirectory());
  const named = await byName(tree, paths, folders, parent);
  if ((await privateFilesOf(repo, tree.journal.record)).sources.length + edited.length === 0) return named;
  const others = paths.filter((path) => !named.has(path) && !folders.includes(path));
  const gone = edited.filter((path) => !lstatIfThere(onDisk(repo.place.root, path)));
  const files = await treeWithFiles(repo, parent, [...others, ...gone]);
  const renamed = await renamesOf(repo, gone, parent, files);
  return new Map([...named, ...renamed, ...(await byContent(tree, parent, files, parent))]);
}

/** The new names of files in which the user has uncommitted work. */
export async function renamesOf({ user }: Repo, edited: readonly string[], from: string, to: string) {
  const withheld: Withheld = new Map();
  if (edited.length === 0) return withheld;
  const flags = ["-r", "-z", "-M", "--name-status", "--diff-filter=R"];
  const listed = decodeName(await user.bytes(["diff-tree", ...flags, checkedId(from), checkedId(to)]));
  for (const [, old = "", path = ""] of listed.matchAll(/R\d+\0([^\0]+)\0([^\0]+)\0/gy))
    if (edited.includes(old)) withheld.set(path, `it holds your uncommitted changes to ${old}`);
  return withheld;
}

/** A link to a repository that is only in a worktree would lead nowhere. */
async function byName({ repo, journal }: Tree, paths: readonly string[], repositories: string[], users: string) {
  const { names } = await privateFilesOf(repo!, journal.record);
  const withheld: Withheld = new Map();
  for (const path of journal.record.job.worktree ? repositories : [])
    if (!(await isSubmodule(repo!, path))) withheld.set(path, "it is a repository of its own");
  for (const path of paths) if (covers(names, path)) withheld.set(path, "you never added it");
  for (const path of paths) if (isLoopsOwn(path)) withheld.set(path, "it is one of the loop's records");
  if (withheld.size > 0)
    for (const path of (await listTree(repo!.user, users, [...withheld.keys()])).keys()) withheld.delete(path);
  return withheld;
}

async function byContent({ repo, journal }: Tree, from: string, to: string, known: string): Promise<Withheld> {
  const { sources } = await privateFilesOf(repo!, journal.record);
  const borrowed = [...(await borrowedIn(repo!, sources, { from, to, known }))];
  return new Map(
    borrowed.flatMap(([path, source]) => (source === path ? [] : [[path, `it holds content of your ${source}`]])),
  );
}

/** Whether `.gitmodules` says where to fetch it. */
export async function isSubmodule({ user }: Repo, path: string): Promise<boolean> {
  const args = ["config", "--file=.gitmodules", "--fixed-value", "--get-regexp", "^submodule[.].*[.]path$", path];
  return user.succeeds(args);
}
