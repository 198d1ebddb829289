import type { FileChange, SnapshotId, SnapshotReader } from "../core/journal/snapshot.ts";
import { clip } from "../core/text/text.ts";
import { ESCAPED_BYTE, covers, isInsideTree, joinList, splitList } from "./paths.ts";
import { type Entry, SUBMODULE } from "./put-back.ts";
import { type Git, checkedId } from "./run.ts";
import type { Store } from "./store.ts";
import { unsavedIn } from "./unsaved.ts";

/** Well inside Windows' limit of 32,767 characters for a command line. */
const MAX_ARGUMENT_CHARACTERS = 16_000;
const DIFF = [
  "diff-tree",
  "-r",
  "--no-renames",
  "--no-ext-diff",
  "--no-textconv",
  "--no-color",
  "--ignore-submodules=none",
];
export const ADD = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
export const LIST_CHANGES = [...DIFF, "-z", "--raw", "--numstat"];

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
function pathspec(path: string): string {
  if (!ESCAPED_BYTE.test(path)) return `:(literal)${path}`;
  return `:(glob)${path.replace(/[*?[\\]/g, "\\$&").replace(new RegExp(ESCAPED_BYTE, "gu"), "?")}`;
}

async function differences(store: Store, from: SnapshotId, to: SnapshotId): Promise<FileChange[]> {
  if (from === to) return [];
  const { latestDiff } = store;
  const known = latestDiff?.from === from && latestDiff.to === to ? latestDiff.output : undefined;
  const fields = splitList(known ?? (await store.exact.bytes([...LIST_CHANGES, checkedId(from), checkedId(to)])));
  // Two fields of --raw for each file, then one of --numstat for each.
  const total = fields.length / 3;
  return fields.slice(total * 2).map((counts, at) => {
    const [added = 0, removed = 0] = counts.split("\t", 2).map((lines) => Number(lines) || 0);
    const letter = fields[at * 2]!.at(-1);
    return {
      path: fields[at * 2 + 1]!,
      status: letter === "A" ? "added" : letter === "D" ? "deleted" : "modified",
      added,
      removed,
    };
  });
}

/** A file that was there all along, but is saved on one side only, was neither added nor deleted. */
function realChanges(store: Store, from: SnapshotId, to: SnapshotId, found: FileChange[]): FileChange[] {
  const [before, after] = [unsavedIn(store.place, from), unsavedIn(store.place, to)];
  return found.filter(
    ({ path, status }) => !(status === "added" ? covers(before, path) : status === "deleted" && after.has(path)),
  );
}

export function treeReader(store: Store): SnapshotReader {
  return {
    changes: async (from, to) => realChanges(store, from, to, await differences(store, from, to)),
    async read(snapshot, path) {
      const entry = (await listTree(store.exact, snapshot, [path])).get(path);
      return entry && entry.mode !== SUBMODULE ? store.exact.bytes(["cat-file", "blob", entry.id]) : undefined;
    },
    async holds(snapshot, paths) {
      if (paths.length === 0) return new Set();
      const entries = await listTree(store.exact, snapshot, paths);
      return new Set(paths.filter((path) => entries.has(path)));
    },
  };
}

export async function patch(
  store: Store,
  from: SnapshotId,
  to: SnapshotId,
  paths?: readonly string[],
  maxBytes = Infinity,
): Promise<string> {
  const found = await differences(store, from, to);
  const asked = paths && new Set(paths.flatMap((path) => [path, `${path}/`]));
  const shown = realChanges(store, from, to, found).filter(({ path }) => !asked || covers(asked, path));
  if (shown.length === 0) return "";
  let output = Buffer.of();
  for (const batch of shown.length === found.length ? [[]] : batches(shown.map(({ path }) => pathspec(path)))) {
    const part = await store.exact.bytes([...DIFF, "-p", from, to, "--", ...batch], {
      maxBytes: maxBytes - output.length,
    });
    output = Buffer.concat([output, part]);
    if (output.length > maxBytes) break;
  }
  return clip(output.toString(), maxBytes);
}

function batches(words: readonly string[]): string[][] {
  const all: string[][] = [];
  let length = Infinity;
  for (const word of words) {
    if (length + word.length > MAX_ARGUMENT_CHARACTERS) {
      all.push([]);
      length = 0;
    }
    all.at(-1)!.push(word);
    length += word.length + 3;
  }
  return all;
}
