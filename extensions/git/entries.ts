// Reading a tree's entries, and writing an index's.
import { ESCAPED_BYTE } from "../system/file-names.ts";
import { isInsideTree, joinList, splitList } from "./paths.ts";
import type { Entry } from "./put-back.ts";
import { type Git, checkedId } from "./run.ts";

export const ADD = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];

/** The files of a tree or commit. `atLeast` may spare git from listing the others. */
export async function listTree(git: Git, tree: string, atLeast: readonly string[] = []): Promise<Map<string, Entry>> {
  const narrow =
    atLeast.length <= 50 &&
    atLeast.every((path) => path.length < 300 && isInsideTree(path) && !ESCAPED_BYTE.test(path));
  const output = await git.bytes([
    "ls-tree",
    "-r",
    "-z",
    checkedId(tree),
    "--",
    ...(narrow ? atLeast.map(pathspec) : []),
  ]);
  const entries = new Map<string, Entry>();
  for (const line of splitList(output)) {
    const tab = line.indexOf("\t");
    entries.set(line.slice(tab + 1), { mode: line.slice(0, 6), id: line.slice(line.indexOf(" ", 7) + 1, tab) });
  }
  return entries;
}

export async function dropEntries(git: Git, paths: readonly string[], index?: string): Promise<void> {
  if (paths.length > 0)
    await git.bytes(["update-index", "--force-remove", "-z", "--stdin"], { index, input: joinList(paths) });
}

/** Makes `paths` in an index what they are in `tree`, dropping those that it lacks. */
export async function setEntries(
  git: Git,
  paths: readonly string[],
  tree: ReadonlyMap<string, Entry>,
  index?: string,
): Promise<void> {
  await dropEntries(
    git,
    paths.filter((path) => !tree.has(path)),
    index,
  );
  const lines = paths
    .filter((path) => tree.has(path))
    .map((path) => `${tree.get(path)!.mode} ${tree.get(path)!.id}\t${path}`);
  if (lines.length > 0) await git.bytes(["update-index", "-z", "--index-info"], { index, input: joinList(lines) });
}

/** A byte that is not UTF-8 cannot be passed as an argument, so a wildcard stands in for it. */
export function pathspec(path: string): string {
  if (!ESCAPED_BYTE.test(path)) return `:(literal)${path}`;
  return `:(glob)${path.replace(/[*?[\\]/g, "\\$&").replace(new RegExp(ESCAPED_BYTE, "gu"), "?")}`;
}
