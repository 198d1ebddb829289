// Reading a tree's entries, and writing an index's.
import { ESCAPED_BYTE } from "../system/file-names.ts";
import { isInsideTree, joinList } from "./paths.ts";
import type { Repo } from "./repo.ts";
import { type Git, checkedId } from "./run.ts";
import type { Entry } from "./snapshot/put-back.ts";
import { withTemporary } from "./temporary.ts";

export const ADD = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];

/** By path. A file that is not there is missing, or undefined. */
export type Entries = ReadonlyMap<string, Entry | undefined>;

/** The files of a tree or commit. `atLeast` may spare git from listing the others. */
export async function listTree(git: Git, tree: string, atLeast: readonly string[] = []): Promise<Map<string, Entry>> {
  const narrow =
    atLeast.length <= 50 &&
    atLeast.every((path) => path.length < 300 && isInsideTree(path) && !ESCAPED_BYTE.test(path));
  const listing = ["ls-tree", "-r", "-z", checkedId(tree), "--", ...(narrow ? atLeast.map(pathspec) : [])];
  const entries = new Map<string, Entry>();
  for (const line of await git.list(listing)) {
    const tab = line.indexOf("\t");
    entries.set(line.slice(tab + 1), { mode: line.slice(0, 6), id: line.slice(line.indexOf(" ", 7) + 1, tab) });
  }
  return entries;
}

/** `flag` is one of git-update-index's, such as --skip-worktree. */
export async function updateEntries(git: Git, flag: string, paths: readonly string[], index?: string): Promise<void> {
  if (paths.length > 0) await git.bytes(["update-index", flag, "-z", "--stdin"], { index, input: joinList(paths) });
}

export const dropEntries = (git: Git, paths: readonly string[], index?: string) =>
  updateEntries(git, "--force-remove", paths, index);

/** The arguments that write all the files of an index below `folder`. */
export const checkOutInto = (folder: string) => [
  "checkout-index",
  "--all",
  `--prefix=${folder.replaceAll("\\", "/")}/`,
];

/** Makes `paths` in an index what they are in `tree`, dropping those that it lacks. */
export async function setEntries(git: Git, paths: readonly string[], tree: Entries, index?: string): Promise<void> {
  const gone = paths.filter((path) => !tree.get(path));
  await dropEntries(git, gone, index);
  const lines = paths
    .filter((path) => tree.get(path))
    .map((path) => `${tree.get(path)!.mode} ${tree.get(path)!.id}\t${path}`);
  if (lines.length > 0) await git.bytes(["update-index", "-z", "--index-info"], { index, input: joinList(lines) });
}

/** A snapshot like `base`, with `paths` as `setEntries` makes them. */
export function snapshotWith({ exact, place }: Repo, base: string, paths: string[], tree: Entries) {
  return withTemporary(place.privateDir, async (index) => {
    await exact.bytes(["read-tree", base], { index });
    await setEntries(exact, paths, tree, index);
    return exact.text(["write-tree"], { index });
  });
}

/** A byte that is not UTF-8 cannot be passed as an argument, so a wildcard stands in for it. */
export function pathspec(path: string): string {
  if (!ESCAPED_BYTE.test(path)) return `:(literal)${path}`;
  return `:(glob)${path.replace(/[*?[\\]/g, "\\$&").replace(new RegExp(ESCAPED_BYTE, "gu"), "?")}`;
}
