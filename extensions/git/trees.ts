import {
  type FileChange,
  MAX_PARSED_BYTES,
  type SnapshotId,
  type SnapshotReader,
  pathsOf,
} from "../core/journal/snapshot.ts";
import { clip } from "../text/text.ts";
import { listTree, pathspec } from "./entries.ts";
import { covers, isLoopsOwn, splitList } from "./paths.ts";
import type { Repo } from "./repo.ts";
import { checkedId, gitFailure } from "./run.ts";
import { SUBMODULE } from "./snapshot/put-back.ts";
import { asOnDisk, hiddenIn, withHidden } from "./snapshot/sparse.ts";
import { hasGone, unsavedIn } from "./snapshot/unsaved.ts";

/** Well inside Windows' limit of 32,767 characters for a command line. */
const MAX_ARGUMENT_CHARACTERS = 16_000;
const DIFF_OPTIONS = ["-r", "--no-renames", "--no-ext-diff", "--no-textconv", "--no-color", "--ignore-submodules=none"];
const DIFF = ["diff-tree", ...DIFF_OPTIONS];
export const LIST_OPTIONS = [...DIFF_OPTIONS, "-z", "--raw", "--numstat"];

/** With this setting git takes a larger file for binary, and so never loads it to compare lines. */
export const SIZE_LIMIT = `core.bigFileThreshold=${MAX_PARSED_BYTES}`;

export interface Difference extends FileChange {
  oldId: string;
  id: string;
}

/** Reads the output of a diff with `LIST_OPTIONS`. */
export function parseDifferences(output: Buffer): Difference[] {
  const fields = splitList(output);
  // Two fields of --raw for each file, then one of --numstat for each.
  const total = fields.length / 3;
  return fields.slice(total * 2).map((counts, at) => {
    const [added = 0, removed = 0] = counts.split("\t", 2).map((lines) => Number(lines) || 0);
    const [oldId = "", id = "", letter] = fields[at * 2]!.split(" ").slice(-3);
    const status = letter === "A" ? "added" : letter === "D" ? "deleted" : "modified";
    return { path: fields[at * 2 + 1]!, status, added, removed, oldId, id };
  });
}

async function differences({ latestDiff, exact }: Repo, from: string, to: string): Promise<FileChange[]> {
  if (from === to) return [];
  const known = latestDiff?.from === from && latestDiff.to === to ? latestDiff.output : undefined;
  const output =
    known ??
    (await exact.bytes(["diff-tree", ...LIST_OPTIONS, checkedId(from), checkedId(to)], { config: [SIZE_LIMIT] }));
  return parseDifferences(output).map(({ path, status, added, removed }) => ({ path, status, added, removed }));
}

/** The two trees to compare, all that differs between them, and which of that is a change. */
async function compare(repo: Repo, from: SnapshotId, to: SnapshotId) {
  let found = await differences(repo, from, to);
  const having = (wanted: FileChange["status"]) => pathsOf(found.filter(({ status }) => status === wanted));
  const trees = [
    await withHidden(repo, from, having("added"), to),
    await withHidden(repo, to, having("deleted"), from),
  ] as const;
  if (trees[0] !== from || trees[1] !== to) found = await differences(repo, ...trees);
  // A file that was there all along, but is saved on one side only, was neither added nor deleted.
  const [before, after] = [unsavedIn(repo.place, from), unsavedIn(repo.place, to)];
  const wasThere = ({ path, status }: FileChange) =>
    (status === "added" ? covers(before, path) : status === "deleted" && after.has(path)) &&
    !hasGone(repo.place, path, status === "added" ? from : to, repo.latestSnapshot);
  return { trees, found, changes: found.filter((change) => !wasThere(change) && !isLoopsOwn(change.path)) };
}

export function treeReader(repo: Repo): SnapshotReader {
  const { exact } = repo;
  async function blobOf(snapshot: SnapshotId, path: string): Promise<string | undefined> {
    const entry =
      (await listTree(exact, snapshot, [path])).get(path) ??
      (await asOnDisk(repo, hiddenIn(repo, snapshot, [path]), new Map())).get(path);
    return entry && entry.mode !== SUBMODULE ? checkedId(entry.id) : undefined;
  }
  return {
    changes: async (from, to) => (await compare(repo, from, to)).changes,
    async read(snapshot, path) {
      const id = await blobOf(snapshot, path);
      return id === undefined ? undefined : exact.bytes(["cat-file", "blob", id]);
    },
    async readToParse(snapshot, path) {
      const id = await blobOf(snapshot, path);
      if (id === undefined) return undefined;
      const result = await exact.chain(
        `size=$("$@" cat-file -s ${id}) && echo "$size" && { [ "$size" -gt ${MAX_PARSED_BYTES} ] || "$@" cat-file blob ${id}; }`,
      );
      if (result.exitCode !== 0) throw gitFailure(["cat-file"], result);
      const end = result.stdout.indexOf("\n");
      const fits = Number(result.stdout.toString("utf8", 0, end)) <= MAX_PARSED_BYTES;
      return { id, bytes: fits ? result.stdout.subarray(end + 1) : undefined };
    },
    list: async (snapshot) => [...(await listTree(exact, snapshot)).keys()],
    async holds(snapshot, paths) {
      if (paths.length === 0) return new Set();
      const [entries, hidden] = [await listTree(exact, snapshot, paths), hiddenIn(repo, snapshot, paths)];
      return new Set(paths.filter((path) => entries.has(path) || hidden.has(path)));
    },
  };
}

/** A unified diff of what `changes` lists. Past `maxBytes` it is cut, and ends with an ellipsis. */
export async function patch(
  repo: Repo,
  from: SnapshotId,
  to: SnapshotId,
  paths?: readonly string[],
  maxBytes = Infinity,
): Promise<string> {
  const { trees, found, changes } = await compare(repo, from, to);
  const asked = paths && new Set(paths.flatMap((path) => [path, `${path}/`]));
  const shown = changes.filter(({ path }) => !asked || covers(asked, path));
  if (shown.length === 0) return "";
  let output = Buffer.of();
  for (const batch of shown.length === found.length ? [[]] : batches(shown.map(({ path }) => pathspec(path)))) {
    const part = await repo.exact.bytes([...DIFF, "-p", ...trees, "--", ...batch], {
      config: [SIZE_LIMIT],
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
